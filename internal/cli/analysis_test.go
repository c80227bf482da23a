package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func jsonOf[T any](t *testing.T, log, line string) (result T) {
	t.Helper()
	stdout, _ := onLog(t, 0, log, line+" --json")
	if err := json.Unmarshal([]byte(stdout), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// The keys are spelt out here, since programs rely on them.
func TestAnalysesAsJSON(t *testing.T) {
	log := experimentLog(experimentRows(2000, 2))
	evaluation := jsonOf[struct {
		Personalisation struct {
			BestFixed       string `json:"best_fixed"`
			Lift, Low, High float64
			Verdict         string
		}
	}](t, log, "evaluate -")
	if p := evaluation.Personalisation; !strings.HasPrefix(p.BestFixed, "always:") || p.Verdict != "better" || p.Low > 1 || p.High < 1 || p.Lift < p.Low {
		t.Errorf("%+v", p)
	}
	explanation := jsonOf[struct {
		Rules []struct {
			When, Action           string
			Share, Lift, Low, High float64
		}
		Features []struct {
			Name       string
			Importance float64
		}
	}](t, log, "explain -")
	if len(explanation.Rules) != 2 || len(explanation.Features) != 1 || explanation.Features[0].Name != "side" || explanation.Features[0].Importance != 1 {
		t.Fatalf("%+v", explanation)
	}
	for _, rule := range explanation.Rules {
		if rule.When != "side = "+rule.Action || math.Abs(rule.Share-0.5) > 0.05 || rule.Low > 1 || rule.High < 1 || rule.Lift < rule.Low {
			t.Errorf("%+v", rule)
		}
	}
	// The variance is 2 and the lift 0.1, so the textbook gives 4 × 7.85 × 2 / 0.01 rows.
	if p := jsonOf[struct{ Rows, Days int }](t, log, "plan - --lift 0.0001 --per-day 1000"); p.Rows < 6000 || p.Rows > 7200 || p.Days != (p.Rows+999)/1000 {
		t.Errorf("%+v", p)
	}
}

func TestEvaluateCountsLateRefunds(t *testing.T) {
	export := strings.Repeat(`{"actions":["a"],"chosen":0,"probability":1,"reward":4,"status":"rewarded","late_rewards":[{"value":-3}]}`+"\n", 10)
	if result, policies := evaluateJSON(t, export, "--late-rewards=false"); policies["logged"].Value != 4 {
		t.Errorf("%+v", result)
	}
	if _, policies := evaluateJSON(t, export, ""); policies["logged"].Value != 1 {
		t.Errorf("%+v", policies)
	}
}

func TestTrainWarnsWhenAFixedActionIsAsGood(t *testing.T) {
	for gain, want := range map[float64]bool{0: true, 2: false} {
		stdout, _ := onLog(t, 0, experimentLog(experimentRows(1000, gain)), "train - --out "+filepath.Join(t.TempDir(), "model"))
		if strings.Contains(stdout, "One fixed action is as good") != want {
			t.Errorf("with a gain of %v: %s", gain, stdout)
		}
	}
}

func TestAnalysesOfTinyLogs(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	for _, log := range []string{"x,action,reward\n1,a,0\n", "x,action,reward\n1,a,1e100\n2,b,-1e100\n3,a,5\n", experimentLog(experimentRows(60, 2))} {
		for _, line := range []string{"evaluate -", "explain -", "evaluate - --against uniform --estimator snips", "explain - --json --against default --estimator dm"} {
			stdout, _ := onLog(t, 0, log, line+" --report "+page)
			html, err := os.ReadFile(page)
			if text := stdout + string(html); err != nil || strings.Contains(text, "NaN") || strings.Contains(text, "%!") || strings.Contains(stdout, "  better\n") {
				t.Errorf("%s: %v: %s", line, err, stdout)
			}
		}
	}
}

func TestAnalysesRefuseWrongCalls(t *testing.T) {
	for line, want := range map[string]string{
		"evaluate - --against always:middle":       `"always:left"`,
		"explain - --against control":              `"always:left"`,
		"evaluate - --target side,Side":            "twice",
		"explain - --top 3":                        "unknown flag",
		"evaluate - --guardrail side":              "not a guardrail",
		"evaluate - --metrics a/":                  "not a metric",
		"evaluate - --metrics side --context side": "is a metric",
		"plan - --lift 0":                          "--lift is 0",
		"plan - --per-day 0":                       "--per-day is 0",
	} {
		if _, stderr := onLog(t, 2, experimentLog(experimentRows(20, 0)), line); !strings.Contains(stderr, want) {
			t.Errorf("%s: %s", line, stderr)
		}
	}
}

func TestPlanPrintsTheCommandWithItsFlags(t *testing.T) {
	log := "visitor,action,ms,errors\n"
	for i := range 200 {
		log += fmt.Sprintf("v%d,old cache,%d,%d\n", i/2, 100+i%7, i%2)
	}
	p := jsonOf[struct{ Command string }](t, log, "plan - --reward ms --minimize --cluster visitor --guardrail errors<=+1% --lift 0.1 --per-day 5")
	if want := "ballast evaluate LOG --cluster visitor --guardrail 'errors<=+1%' --minimize --reward ms --against always:CONTROL"; p.Command != want {
		t.Errorf("got %s, want %s", p.Command, want)
	}
}

func TestEveryAnswerNamesTheRowThatDecidesIt(t *testing.T) {
	rows, page := experimentRows(2000, 0), filepath.Join(t.TempDir(), "page.html")
	rows[700] = "left,left,900000\n"
	for _, command := range []string{"evaluate", "explain", "plan"} {
		stdout, _ := onLog(t, 0, experimentLog(rows), command+" - --report "+page)
		html, err := os.ReadFile(page)
		_, answer, _ := strings.Cut(string(html), `<div class="answer">`)
		answer, _, _ = strings.Cut(answer, "</div>")
		if err != nil || !strings.Contains(answer, "line 702") || strings.Count(stdout, "One row, line 702") != 1 {
			t.Errorf("%s: %v: %s\n%s", command, err, answer, stdout)
		}
	}
}

// Action b is the only choice besides the baseline, so the bound must be its own.
func TestAnOpenVerdictBoundsTheOtherAction(t *testing.T) {
	stdout, _ := onLog(t, 0, "action,reward\n"+strings.Repeat("a,99\nb,98.99\na,101\nb,100.99\n", 100), "evaluate - --against a")
	if !strings.Contains(stdout, "The gain of always:b, if any, is at most 0.1") {
		t.Error(stdout)
	}
}

func TestStrataNeedNotBeInTheContext(t *testing.T) {
	log := "x," + experimentLog(nil)
	for i, row := range experimentRows(400, 2) {
		log += fmt.Sprint(i%3, ",", row)
	}
	for _, flags := range []string{"--context x", "--ignore side"} {
		if result, _ := evaluateJSON(t, log, "--strata side "+flags); result.Rows != 400 || !strings.Contains(strings.Join(result.Warnings, ""), `with the same "side"`) {
			t.Errorf("%s: %+v", flags, result)
		}
	}
}

func TestAnActionThatLooksLikeANumberIsText(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	log := strings.NewReplacer(",left,", ",10%,", ",right,", ",free shipping,").Replace(experimentLog(experimentRows(1000, 2)))
	onLog(t, 0, log, "explain - --report "+page)
	if html, err := os.ReadFile(page); err != nil || !strings.Contains(string(html), `class="text" data-label="action">10%<`) || !strings.Contains(string(html), "When side is left") {
		t.Errorf("%v: %s", err, html[len(html)/2:])
	}
}

// Its check of personalising would weigh every action on every row.
func TestTrainDoesNotCheckAThousandActions(t *testing.T) {
	var log strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&log, "%d,a%d,%d\n", i%3, i*7%1000, i%5)
	}
	if stdout, _ := onLog(t, 0, "x,action,reward\n"+log.String(), "train - --out "+filepath.Join(t.TempDir(), "model")); strings.Contains(stdout, "One fixed action") {
		t.Error(stdout)
	}
}
