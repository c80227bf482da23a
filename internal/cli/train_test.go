package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/stats"
)

func TestTrainGoesOnAndPredicts(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := experimentRows(1000, 2)
	onLog(t, 0, experimentLog(rows), "train - --out whole")
	onLog(t, 0, experimentLog(rows[:400]), "train - --out parts")
	onLog(t, 0, experimentLog(rows[400:]), "train - --model parts --out parts")
	onLog(t, 1, "action,reward\nleft,1\nleft,x\n", "train - --model parts --out parts")
	whole, _ := os.ReadFile("whole")
	if parts, err := os.ReadFile("parts"); err != nil || !slices.Equal(whole, parts) {
		t.Errorf("training in two parts, and failing in a third, gave another model: %v", err)
	}
	stdout, stderr := onLog(t, 0, "side\nright\nleft\n", "predict --model whole - --greedy")
	if want := "line,index,action,probability,probability:left,probability:right\n2,1,right,1,0,1\n3,0,left,1,1,0\n"; stdout != want || stderr != "" {
		t.Errorf("%s%s", stdout, stderr)
	}
	stdout, _ = onLog(t, 0, `{"context":{"side":"left"},"actions":["right","left"]}`, "predict --model whole - --greedy --json")
	if want := `{"line":1,"index":1,"action":{"id":"left"},"probability":1,"probabilities":[0,1]}` + "\n"; stdout != want {
		t.Error(stdout)
	}
	if stdout, _ = onLog(t, 0, "shared | side=left\n|A size:2 hot\n", "predict --model whole -"); !strings.HasSuffix(stdout, "\n1,0,A.hot A.size:2,1,1\n") {
		t.Error(stdout)
	}
	stdout, stderr = onLog(t, 0, "SIDE\nleft\n", "predict --model whole - --actions =cmd()")
	if !strings.Contains(stdout, ",'=cmd(),") || !strings.Contains(stderr, `"SIDE=left"`) {
		t.Errorf("%s%s", stdout, stderr)
	}
	if _, policies := evaluateJSON(t, experimentLog(experimentRows(3000, 2)[1000:]), "--model whole"); policies["model"].Verdict != stats.Better {
		t.Errorf("%+v", policies["model"])
	}
	onLog(t, 0, experimentLog(rows), "train - --out costs --policy linucb --minimize --shuffle")
	if stdout, _ = onLog(t, 0, "side\nleft\n", "predict --model costs - --greedy --actions left,right"); !strings.Contains(stdout, "2,1,right") {
		t.Error(stdout)
	}
	for _, line := range []string{
		"train -", "train - --out m --model whole --minimize", "train - --out m --format xml", "train whole --out whole",
		"predict -", "evaluate", "evaluate - --estimator median", "evaluate - --model costs",
	} {
		onLog(t, 2, "", line)
	}
}

func TestTrainNoticesASortedLog(t *testing.T) {
	t.Chdir(t.TempDir())
	log := "action,reward\n" + strings.Repeat("a,1\na,2\n", 200) + strings.Repeat("b,1\nb,3\n", 200)
	for flags, want := range map[string]bool{"": true, "--shuffle": false} {
		if stdout, _ := onLog(t, 0, log, "train - --out m "+flags); strings.Contains(stdout, "give --shuffle") != want {
			t.Errorf("%q: %s", flags, stdout)
		}
	}
}

// Action 1 earns 2 more than action 2 from any visitor, but the logger gave
// action 2 to most of the visitors who spend a lot.
func TestTrainNoticesALoggerThatKnewMore(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	var log strings.Builder
	log.WriteString("rich,site,action,probability,reward\n")
	for range 3000 {
		rich := random.IntN(2)
		action, probability := 1+rich, 0.9
		if random.Float64() < 0.1 {
			action, probability = 2-rich, 0.1
		}
		fmt.Fprintf(&log, "%d,x,%d,%v,%.2f\n", rich, action, probability, float64(10*rich-2*action)+random.NormFloat64())
	}
	for flags, want := range map[string]struct {
		warns bool
		best  string
	}{"--ignore rich": {true, "2"}, "--ignore rich --weighted": {false, "1"}, "": {false, "1"}} {
		trained, _ := onLog(t, 0, log.String(), "train - --out m "+flags)
		predicted, _ := onLog(t, 0, "rich,site\n0,x\n", "predict --model m - --greedy --json "+strings.TrimSuffix(flags, "--weighted"))
		if strings.Contains(trained, "give --weighted") != want.warns || !strings.Contains(predicted, `{"id":"`+want.best) {
			t.Errorf("%q: %s%s", flags, trained, predicted)
		}
	}
	if _, stderr := onLog(t, 1, "action,reward\na,1\n", "train - --out m --weighted"); !strings.Contains(stderr, "no probability") {
		t.Error(stderr)
	}
}
