package cli

import (
	"encoding/json"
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
		"evaluate - --against always:middle": `"always:left"`,
		"explain - --against control":        `"always:left"`,
		"evaluate - --target side,Side":      "twice",
		"plan - --lift 0":                    "--lift is 0",
		"plan - --per-day 0":                 "--per-day is 0",
	} {
		if _, stderr := onLog(t, 2, experimentLog(experimentRows(20, 0)), line); !strings.Contains(stderr, want) {
			t.Errorf("%s: %s", line, stderr)
		}
	}
}
