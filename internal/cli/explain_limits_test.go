package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/analysis"
)

// joinedLog has a coupon that helps those who joined in the second half of 2025 by 10.
func joinedLog(rows int) string {
	random, log := rand.New(rand.NewPCG(1, 2)), []string{"Joined,action,probability,reward"}
	for range rows {
		day, action := random.IntN(364), random.IntN(2)
		joined := time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		log = append(log, fmt.Sprintf("%s,%s,0.5,%.2f", joined, []string{"none", "it's 5% off"}[action], 20+float64(10*action*(day/182))+random.NormFloat64()))
	}
	return strings.Join(log, "\n")
}

// onJoined runs a command whose last flag takes the coupon, whose name has spaces.
func onJoined(t *testing.T, wantStatus int, line, value string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	if status := Run(t.Context(), append(strings.Fields(line), "it's 5% off="+value), strings.NewReader(joinedLog(1500)), &out, &errs); status != wantStatus {
		t.Fatalf("%s: status %d: %s", line, status, errs.String())
	}
	return out.String(), errs.String()
}

func TestExplainWritesSQL(t *testing.T) {
	for flag, name := range map[string]string{"--sql": `"Joined"`, "--sql=spark": "`Joined`"} {
		stdout, _ := onJoined(t, 0, "explain - "+flag+" --cost", "5")
		if !strings.HasPrefix(stdout, "CASE\n") || !strings.HasSuffix(stdout, "END\n") || !strings.Contains(stdout, "WHEN "+name+" > TIMESTAMP '2025-0") ||
			!strings.Contains(stdout, `THEN ('it' || chr(39) || 's 5% off')`) {
			t.Errorf("%s gives\n%s", flag, stdout)
		}
	}
	if stdout, _ := onJoined(t, 0, "explain - --sql --cost", "50"); stdout != "CASE\n  WHEN TRUE THEN 'none'\n  ELSE 'none'\nEND\n" {
		t.Errorf("one rule gives\n%s", stdout)
	}
}

func TestExplainShowsTheCurveEverywhere(t *testing.T) {
	t.Chdir(t.TempDir())
	stdout, _ := onJoined(t, 0, "explain - --against none --budget 1500 --report page.html --cost", "5")
	page, err := os.ReadFile("page.html")
	for _, want := range []string{"net of costs", "gain in all", "The gain is greatest at a spend of 3,"} {
		if err != nil || !strings.Contains(stdout, want) || !strings.Contains(string(page), want) {
			t.Errorf("no %q in the page, or in\n%s", want, stdout)
		}
	}
	stdout, _ = onJoined(t, 0, "explain - --json --max-share", "0.2")
	var e analysis.Explanation
	if err := json.Unmarshal([]byte(stdout), &e); err != nil || len(e.Curve) != 21 || e.Curve[20].Share < 0.999 || e.Curve[20].Spend != 0 {
		t.Errorf("%v: %s", err, stdout)
	}
}

func TestAnalysesNameLimitsThatMakeNoSense(t *testing.T) {
	if _, stderr := onJoined(t, 2, "evaluate - --cost nome=1 --cost", "5"); !strings.Contains(stderr, `"nome" has a cost or a limit, but is none`) {
		t.Error(stderr)
	}
	if _, stderr := onJoined(t, 1, "explain - --cost none=1 --budget 1000 --cost", "5"); !strings.Contains(stderr, `does not cover the cost of "none"`) {
		t.Error(stderr)
	}
}

func TestEvaluateKeepsASavedModelWithinLimits(t *testing.T) {
	t.Chdir(t.TempDir())
	onLog(t, 0, joinedLog(1000), "train - --out m")
	stdout, _ := onJoined(t, 0, "evaluate - --json --policy uniform --model m --against none --budget 1200 --cost", "4")
	var report struct{ Policies []struct{ Lift float64 } }
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatal(err)
	}
	if lift := report.Policies[len(report.Policies)-1].Lift; lift < 1.05 || lift > 1.3 { // a fifth gain 6
		t.Errorf("the model's lift is %v", lift)
	}
}
