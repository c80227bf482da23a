package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// trainOffers writes the model "m", for which "small" adds x and "large" adds 2x.
func trainOffers(t *testing.T, sign float64, flags string) {
	t.Helper()
	t.Chdir(t.TempDir())
	random, log := rand.New(rand.NewPCG(1, 2)), []string{"x,action,reward"}
	for range 900 {
		x, action := 100*random.Float64(), random.IntN(3)
		log = append(log, fmt.Sprintf("%.2f,%s,%.2f", x, []string{"none", "small", "large"}[action], sign*(50+x*float64(action)+random.NormFloat64()/10)))
	}
	onLog(t, 0, strings.Join(log, "\n"), "train - --out m "+flags)
}

// customers has ten rows, whose x is 5, 15 and so on.
const customers = "x\n5\n15\n25\n35\n45\n55\n65\n75\n85\n95\n"

type predicted struct {
	Action      ballast.Action
	Probability float64
	Baseline    string
	Lifts       []float64
	Lows        []float64 `json:"lift_lows"`
	Highs       []float64 `json:"lift_highs"`
}

// predictJSON returns the rows, and the first letter of each one's action.
func predictJSON(t *testing.T, stdin, flags string) (rows []predicted, letters string) {
	t.Helper()
	stdout, _ := onLog(t, 0, stdin, "predict --model m --json "+flags)
	for line := range strings.Lines(stdout) {
		var row predicted
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		rows, letters = append(rows, row), letters+row.Action.ID[:1]
	}
	return rows, letters
}

func TestPredictSpendsOnThoseWhoGainMost(t *testing.T) {
	for sign, training := range map[float64]string{1: "", -1: "--minimize"} {
		trainOffers(t, sign, training)
		for flags, want := range map[string]string{
			"--max-share large=0.2":                                           "ssssssssll",
			"--max-share large=0.2 --max-share small=0.39":                    "nnnnnsssll",
			"--cost small=20 --cost large=80 --greedy":                        "nnssssllll",
			"--cost small=20 --cost large=80 --budget 100":                    "nnnnnsssss",
			"--cost small=20 --cost large=80 --budget 0":                      "nnnnnnnnnn",
			"--cost small=1 --cost large=3 --budget 8 --max-share small=0.2":  "nnnnnnssll",
			"--actions small,large --max-share small=0.7 --max-share large=1": "llllllllll",
		} {
			if _, got := predictJSON(t, customers, "- "+flags); got != want {
				t.Errorf("%s %s gives %s, want %s", training, flags, got, want)
			}
		}
		if _, got := predictJSON(t, strings.Repeat(`{"context":{"x":5}}`+"\n", 100), "- --cost small=20 --cost large=80 --seed 1"); strings.Count(got, "n") < 90 {
			t.Errorf("%s: exploring with costs gives %s", training, got)
		}
	}
}

func TestPredictKeepsToTheModelsOwnLimits(t *testing.T) {
	trainOffers(t, 1, "")
	bandit, err := ballast.LoadFile("m")
	if err != nil {
		t.Fatal(err)
	}
	if bandit.SetLimits(map[string]ballast.Limit{"large": {Count: 1}, "small": {Share: 0.2}}) != nil || ballast.SaveFile("m", bandit) != nil {
		t.Fatal("the limits were not saved")
	}
	for flags, want := range map[string]string{"": "nnnnnnnssl", "--max-share small=0.4": "nnnnnssssl"} {
		if _, got := predictJSON(t, customers, "- "+flags); got != want {
			t.Errorf("%q gives %s, want %s", flags, got, want)
		}
	}
}

func TestPredictGivesLiftsEvenOverABaselineThatIsNotOnOffer(t *testing.T) {
	trainOffers(t, 1, "")
	const row = `{"context":{"x":30},"actions":["small","large"]}`
	for flags, want := range map[string][]float64{"": {30, 60}, "--max-share large=0": {30, 60}, "--baseline large": {-30, 0}} {
		rows, _ := predictJSON(t, row, "- --scores "+flags)
		for i, lift := range rows[0].Lifts {
			if low, high := rows[0].Lows[i], rows[0].Highs[i]; math.Abs(lift-want[i]) > 0.5 || low > want[i] || high < want[i] || high-low > 5 {
				t.Errorf("%q: %+v", flags, rows[0])
			}
		}
	}
}

func TestPredictAllocatesOnShards(t *testing.T) {
	trainOffers(t, 1, "")
	const limits = " --max-share large=0.2 --max-share small=0.3"
	shards := []string{"x\n5\n15\n95\n", "x\n25\n35\n", "x\n45\n55\n65\n75\n85\n"}
	for i, shard := range shards {
		onLog(t, 0, shard, fmt.Sprintf("predict --model m - --stage summarize --seed %d --out s%d", i, i)+limits)
	}
	onLog(t, 0, "", "predict --stage merge s0 s1 --out s01")
	onLog(t, 0, "", "predict --stage prices s01 s2 --out prices")
	if prices, err := os.ReadFile("prices"); err != nil || !strings.Contains(string(prices), `"settled":true`) {
		t.Fatalf("%s, %v", prices, err)
	}
	for i, want := range []string{"nnl", "nn", "nsssl"} {
		if _, got := predictJSON(t, shards[i], fmt.Sprintf("- --state prices --seed %d", i)+limits); got != want {
			t.Errorf("shard %d gets %s, want %s", i, got, want)
		}
	}
	if _, stderr := onLog(t, 1, shards[2], "predict --model m - --state prices --seed 0"+limits); !strings.Contains(stderr, "have changed") {
		t.Error(stderr)
	}
}

func TestPredictNamesLimitsThatMakeNoSense(t *testing.T) {
	trainOffers(t, 1, "")
	for flags, want := range map[string]string{
		"--max-share Large=0.2":         `"Large" is none of the actions`,
		"--baseline nothing":            `"nothing" is none of the actions`,
		"--max-share large=20":          "from 0 to 1",
		"--max-share 0.2":               "an action's id, = and a number",
		"--cost large=NaN":              "from 0 to",
		"--cost large=1 --cost large=2": "twice",
		"--budget 5":                    "give --cost",
		"--max-share large=1 --slots 2": "--slots does not go with",
	} {
		if _, stderr := onLog(t, 2, customers, "predict --model m - "+flags); !strings.Contains(stderr, want) {
			t.Errorf("%s: %s", flags, stderr)
		}
	}
	stdout, stderr := onLog(t, 1, customers, "predict --model m - --actions small,large --max-share small=0.5 --cost large=2 --budget 9")
	if stdout != "" || !strings.Contains(stderr, `the limit of "small", which is 5 of the 10 rows, together with the budget of 9`) {
		t.Errorf("%s%s", stdout, stderr)
	}
}

func TestPredictGivesOnlyWhatARowMayGet(t *testing.T) {
	trainOffers(t, 1, "")
	const rows = "\n95,none\n85,none|small\n75,none|small|large\n65,small\n55,large|none\n"
	for header, flag := range map[string]string{"x,actions": "", "x,may": " --eligible may"} {
		if _, got := predictJSON(t, header+rows, "- --max-share small=0.4 --max-share large=0.2"+flag); got != "nslsn" {
			t.Errorf("%s gives %s", header, got)
		}
	}
}
