package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// onLog runs the words of line, and requires the given exit status.
func onLog(t *testing.T, wantStatus int, stdin, line string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if status := Run(t.Context(), strings.Fields(line), strings.NewReader(stdin), &out, &errs); status != wantStatus {
		t.Fatalf("%s: status %d, want %d: %s", line, status, wantStatus, errs.String())
	}
	return out.String(), errs.String()
}

func evaluateJSON(t *testing.T, log, flags string) (result judge.Report, byName map[string]judge.Policy) {
	t.Helper()
	stdout, _ := onLog(t, 0, log, "evaluate - --json "+flags)
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		t.Fatal(err)
	}
	byName = map[string]judge.Policy{}
	for _, policy := range result.Policies {
		byName[policy.Name] = policy
	}
	return result, byName
}

// experimentRows are rows of "side,action,reward", in which an action earns
// gain more on its own side.
func experimentRows(n int, gain float64) []string {
	random, sides := rand.New(rand.NewPCG(1, 2)), []string{"left", "right"}
	rows := make([]string, n)
	for i := range rows {
		side, action, reward := sides[random.IntN(2)], sides[random.IntN(2)], 1000+random.NormFloat64()
		if side == action {
			reward += gain
		}
		rows[i] = fmt.Sprintf("%s,%s,%.3f\n", side, action, reward)
	}
	return rows
}

func experimentLog(rows []string) string { return "side,action,reward\n" + strings.Join(rows, "") }

func TestEvaluateFindsWhatTheContextIsWorth(t *testing.T) {
	rows := experimentRows(4000, 2)
	for _, flags := range []string{"", "--estimator snips", "--estimator dr --greedy", "--estimator dm", "--minimize"} {
		result, policies := evaluateJSON(t, experimentLog(rows), flags)
		want := 1002.0
		if flags == "--minimize" {
			want = 1000
		}
		if got := policies["default"]; got.Verdict != stats.Better || math.Abs(float64(got.Value)-want) > 0.25 || !strings.HasPrefix(result.Verdict, "Ballast's learner") {
			t.Errorf("%q: %+v", flags, got)
		}
		if got := policies["always:left"]; got.Low > 1001 || got.High < 1001 || got.High-got.Low > 0.5 {
			t.Errorf("%q: %+v", flags, got)
		}
		if !strings.Contains(strings.Join(result.Warnings, ""), "assumes a randomised experiment") {
			t.Errorf("%q: the warnings are %q", flags, result.Warnings)
		}
	}
}

// With no true effect, a learner could profit only from the file's order, or
// from recognising a row or a visitor that it has learned from.
func TestEvaluateIsNotFooled(t *testing.T) {
	withoutSide := func(row string) string { return strings.TrimLeft(row, "abcdefghijklmnopqrstuvwxyz") }
	sorted := experimentRows(3000, 0)
	slices.SortFunc(sorted, func(a, b string) int {
		return strings.Compare(withoutSide(a), withoutSide(b))
	})
	var repeated []string
	for i, row := range experimentRows(300, 0) { // both actions get the same rewards, so neither is better by chance
		reward := row[strings.LastIndex(row, ","):]
		repeated = append(repeated, fmt.Sprintf("v%d,s%[1]d,left%s", i, reward), fmt.Sprintf("w%d,t%[1]d,right%s", i, reward))
	}
	for flags, log := range map[string]string{
		"--half-life 50":    experimentLog(sorted),
		"--cluster side":    experimentLog(experimentRows(3000, 2)), // two clusters settle nothing
		"--cluster visitor": "visitor," + experimentLog(slices.Repeat(repeated, 8)),
	} {
		if result, policies := evaluateJSON(t, log, flags); policies["default"].Verdict != stats.Unknown || !strings.Contains(result.Verdict, "not enough data") {
			t.Errorf("%s: %+v", flags, result)
		}
	}
}

// The action earns its reward through a visit. A reward model that saw the visit
// would find that the action adds nothing.
func TestEvaluateIsNotBiasedByALeak(t *testing.T) {
	random, log := rand.New(rand.NewPCG(1, 2)), []string{"visit,action,reward"}
	for range 6000 {
		action, visit := random.IntN(2), 0
		if random.IntN(10) < 1+4*action {
			visit = 1
		}
		log = append(log, fmt.Sprintf("%d,%d,%d", visit, action, visit*(5+random.IntN(11))))
	}
	result, policies := evaluateJSON(t, strings.Join(log, "\n"), "")
	for name, want := range map[string]stats.Number{"always:0": 1, "always:1": 5} {
		if got := policies[name]; got.Low > want || got.High < want || got.High-got.Low > 0.6 {
			t.Errorf("%+v, want %v", got, want)
		}
	}
	if policies["uniform"].Verdict != stats.Same || !strings.Contains(strings.Join(result.Warnings, ""), `leaks the reward: "visit"`) {
		t.Errorf("%+v", result)
	}
}

// In a file sorted by action, a row's number gives away the action.
func TestEvaluateIsNotFooledByRowNumbers(t *testing.T) {
	random, log := rand.New(rand.NewPCG(1, 2)), []string{"row,action,reward"}
	for i := range 6000 {
		log = append(log, fmt.Sprintf("%d,%d,%.3f", i, i/3000, float64(10+i/3000)+random.NormFloat64()))
	}
	for _, flags := range []string{"", "--estimator ips"} {
		_, policies := evaluateJSON(t, strings.Join(log, "\n"), flags)
		if got := policies["always:0"]; got.Low > 10 || got.High < 10 {
			t.Errorf("%q: %+v", flags, got)
		}
		if got := policies["default"]; got.Low > 11 && got.Verdict != stats.Unknown {
			t.Errorf("%q: %+v beats the best action", flags, got)
		}
	}
}

// In a file sorted by reward, a row's number gives away the reward.
func TestEvaluateSeesThatRowNumbersLeak(t *testing.T) {
	random, log := rand.New(rand.NewPCG(1, 2)), []string{"row,action,reward"}
	for i := range 3000 {
		log = append(log, fmt.Sprintf("%d,%d,%d", i, random.IntN(2), i*i))
	}
	result, policies := evaluateJSON(t, strings.Join(log, "\n"), "")
	if policies["default"].Verdict == stats.Better || !strings.Contains(strings.Join(result.Warnings, ""), `leaks the reward: "row"`) {
		t.Errorf("%+v", result)
	}
}

func TestEvaluateGivesNoVerdictOnWhatTheLogNeverTried(t *testing.T) {
	log := strings.Repeat(`{"actions":["a","b"],"chosen":0,"probability":1,"reward":4}`+"\n", 500)
	result, policies := evaluateJSON(t, log, "--estimator ips")
	if policies["uniform"].Verdict != stats.Unknown || policies["always:a"].Verdict != stats.Same ||
		!strings.Contains(strings.Join(result.Warnings, ""), "do not average 1") {
		t.Errorf("%+v", result)
	}
}

func TestEvaluateNamesADecisiveRow(t *testing.T) {
	rows := experimentRows(2000, 0)
	rows[700] = "left,left,900000\n"
	page := t.TempDir() + "/page.html"
	stdout, _ := onLog(t, 0, experimentLog(rows), "evaluate - --report "+page)
	html, err := os.ReadFile(page)
	for _, text := range []string{stdout, string(html)} {
		if err != nil || !strings.Contains(text, "line 702 (reward 900,000)") || strings.Contains(text, "%!") {
			t.Errorf("%v: %.2000s", err, text)
		}
	}
}

func TestEvaluateKeepsEscapesFromTheTerminal(t *testing.T) {
	stdout, _ := onLog(t, 0, "action,reward\n"+strings.Repeat("\x1b[2Ja,5\nb,1\n", 100), "evaluate - --estimator snips")
	if strings.Contains(stdout, "\x1b") || !strings.Contains(stdout, "[2Ja would have done better") {
		t.Errorf("%q", stdout)
	}
}

func TestEvaluateByHand(t *testing.T) {
	const log = `{"actions":["a","b"],"chosen":0,"probability":0.25,"reward":4}
{"actions":["a","b"],"chosen":1,"probability":0.75,"reward":3}
{"actions":["b"],"chosen":0,"probability":1,"reward":8}`
	result, policies := evaluateJSON(t, log, "--estimator ips")
	for name, want := range map[string]float64{"logged": 5, "uniform": (8 + 2 + 8) / 3.0, "always:a": (16 + 0 + 8) / 3.0, "always:b": (0 + 4 + 8) / 3.0} {
		if got := float64(policies[name].Value); math.Abs(got-want) > 1e-12 {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if result.Rows != 3 || !strings.Contains(result.Verdict, "not enough data") {
		t.Errorf("%+v", result)
	}
	onLog(t, 0, "action,reward\na,0\n", "evaluate - --json --report "+t.TempDir()+"/one-row.html")
}

func TestEvaluateMeasuresTheTail(t *testing.T) {
	log := []string{"action,reward"}
	for i := range 10000 { // the quantiles of a Pareto distribution of index 2
		log = append(log, fmt.Sprint("a,", math.Pow((float64(i)+0.5)/10000, -0.5)))
	}
	result, _ := evaluateJSON(t, strings.Join(log, "\n"), "")
	if tail := result.Tail; math.Abs(float64(tail.Index)-2) > 0.05 || math.Abs(float64(tail.TopShare)-0.1) > 0.005 || tail.LargestLine != 2 {
		t.Errorf("%v, %v, %v", tail.Index, tail.TopShare, tail.LargestLine)
	}
}
