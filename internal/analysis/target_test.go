package analysis

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func TestTargetsByHand(t *testing.T) {
	const text = `mine,soft:1,soft:2,action,probability,reward
1,0.5,0.5,1,0.25,4
2.0,0,1,2,0.75,3
1,1,,2,0.75,6
,0.2,0.8,1,0.25,1
`
	report := run(t, []byte(text), Config{Estimator: stats.IPS, Targets: []string{"mine", "soft"}, Against: "always:2"})
	for name, want := range map[string]float64{"target:mine": (16 + 4 + 0 + 1) / 4.0, "target:soft": (8 + 4 + 0 + 0.8) / 4, "always:2": 3, "logged": 3.5} {
		if p := report.policy(name); math.Abs(float64(p.Value)-want)+math.Abs(float64(p.Lift)-(want-3)) > 1e-9 {
			t.Errorf("%+v, want %v", p, want)
		}
	}
	if !report.warns("target:mine chooses nothing") || report.policy("always:2").Verdict != "" {
		t.Errorf("%+v", report)
	}
}

func TestBadTargets(t *testing.T) {
	for text, want := range map[string]string{
		"t,action,reward\na,a,1\nc,b,2\n":               `line 3: --target t chooses "c"`,
		"t:a,t:b,action,reward\n0.5,0.2,a,1\n0,1,b,1\n": "sum to 0.7",
		"t:a,t:b,action,reward\nx,1,a,1\n0,1,b,1\n":     "must be a probability",
	} {
		config := Config{Targets: []string{"t"}}
		if _, err := Run(t.Context(), openText(t, []byte(text), &config), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	config := Config{Against: "always:c"}
	if _, err := Run(t.Context(), openText(t, []byte("action,reward\na,1\n"), &config), config); !errors.As(err, new(accumulate.UnknownPolicyError)) || !strings.Contains(err.Error(), "always:a") {
		t.Errorf("got %v", err)
	}
}

// The target differs from control on a tenth of the rows, where it gains 2. The
// other rows are noisy, but the two share that noise.
func TestLiftsOverAControlArePaired(t *testing.T) {
	text := csv(1, 4000, "mine,action,reward", func(r *rand.Rand) string {
		names, action := []string{"control", "offer"}, r.IntN(2)
		if r.IntN(10) == 0 {
			return fmt.Sprintf("offer,%s,%.3f", names[action], 2*float64(action)+0.1*r.NormFloat64())
		}
		return fmt.Sprintf("control,%s,%.3f", names[action], 20*r.NormFloat64())
	})
	for _, estimator := range []stats.Estimator{stats.CatoniDR, stats.DR, stats.SNIPS, stats.IPS} {
		report := run(t, text, Config{Estimator: estimator, Targets: []string{"mine"}, Against: "control"})
		if p := report.policy("target:mine"); p.Verdict != stats.Better || p.LiftLow > 0.2 || p.LiftHigh < 0.2 || p.LiftHigh-p.LiftLow > (p.High-p.Low)/5 || report.Against != "always:control" {
			t.Errorf("%s: %+v", estimator, p)
		}
	}
}
