package analysis

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
)

var curveLogs = flag.Int("curve-logs", 2, "how many logs TestCurveCoversTheTruth simulates")

// couponLog has customers who usually spend 10 to 90. Its column "mine" gives
// the coupon to the top half.
func couponLog(seed uint64, rows int, sign float64, lift func(usual float64) float64, noise func(*rand.Rand) float64) []byte {
	return csv(seed, rows, "usual,visits,mine,action,probability,reward", func(r *rand.Rand) string {
		usual, action, names := float64(10+r.IntN(81)), r.IntN(2), []string{"none", "coupon"}
		reward := sign * (usual + float64(action)*lift(usual)) * noise(r)
		return fmt.Sprintf("%v,%d,%s,%s,0.5,%.5g", usual, r.IntN(9), names[int(usual)/51], names[action], reward)
	})
}

func aFifth(usual float64) float64 { return usual / 5 }

func slightNoise(r *rand.Rand) float64 { return logNormal(r, 0.1) }

func couponConfig(sign float64, c allocate.Constraints) Config {
	return Config{Seed: 1, Minimize: sign < 0, Against: "none", Targets: []string{"mine"}, Constraints: c}
}

// The coupon adds 2 to 18: on average 10, to the top half 14.1, and to the top fifth 16.5.
func TestPoliciesAreNetOfCostsAndWithinLimits(t *testing.T) {
	const rows = 3000
	costs := map[string]float64{"coupon": 4}
	limited := map[string]float64{"always:coupon": 0.2 * 6, "uniform": 0.2 * 6, "target:mine": 0.2 * 10.1, "logged": 0.5 * 6, "default": 0.2 * 12.5}
	for _, c := range []struct {
		sign        float64
		constraints allocate.Constraints
		lifts       map[string]float64
	}{
		{1, allocate.Constraints{Costs: costs}, map[string]float64{"always:coupon": 6, "uniform": 3, "target:mine": 0.494 * 10.1}},
		{1, allocate.Constraints{Costs: costs, Shares: map[string]float64{"coupon": 0.2}}, limited},
		{-1, allocate.Constraints{Costs: costs, Budget: new(0.2 * 4 * rows)}, limited},
	} {
		config := couponConfig(c.sign, c.constraints)
		config.Contenders = func(int) ([]Contender, error) { return []Contender{newDefault(c.sign < 0)}, nil }
		report := run(t, couponLog(1, rows, c.sign, aFifth, slightNoise), config)
		for name, want := range c.lifts {
			if got := c.sign * float64(report.policy(name).Lift); math.Abs(got-want) > 0.15*want {
				t.Errorf("%+v: %s has a lift of %.2f, want %.2f", c.constraints, name, got, want)
			}
		}
		if gain := c.sign * float64(report.Personalisation.Lift); c.constraints.Limited() && (math.Abs(gain-1.3) > 0.3 || !report.warns("always:coupon (to 20")) {
			t.Errorf("%+v: personalising gains %.2f; %q", c.constraints, gain, report.Warnings)
		}
	}
}

func TestRulesKeepWithinLimits(t *testing.T) {
	for sign, c := range map[float64]allocate.Constraints{
		1:  {Shares: map[string]float64{"coupon": 0.2}},
		-1: {Costs: map[string]float64{"coupon": 1}, Budget: new(800.0)},
	} {
		e, share := explain(t, couponLog(1, 4000, sign, aFifth, slightNoise), couponConfig(sign, c)), 0.0
		for _, rule := range e.Rules {
			if rule.Action == "coupon" {
				share += float64(rule.Share)
			}
		}
		if lift := sign * float64(e.Overall.Lift); share > 0.2+1e-9 || lift < 2.6 || lift > 3.6 || !strings.Contains(e.Answer, "depends on usual") {
			t.Errorf("a share of %v has a lift of %v: %s %+v", share, lift, e.Verdict, e.Rules)
		}
	}
}

func TestCurveSaysWhereMoneyStopsPaying(t *testing.T) {
	const rows = 4000
	for _, sign := range []float64{1, -1} {
		// A cost of 10 pays for those who usually spend over 50, who then gain 4.1 on average.
		e := explain(t, couponLog(1, rows, sign, aFifth, slightNoise), couponConfig(sign, allocate.Constraints{Costs: map[string]float64{"coupon": 10}}))
		first, last, peak := e.Curve[0], e.Curve[len(e.Curve)-1], e.Peak
		if first != (Point{}) || math.Abs(float64(last.Spend)-10*rows) > 1e-6 || last.Low > 0 || last.High < 0 {
			t.Errorf("the curve runs from %+v to %+v", first, last)
		}
		if peak == nil || peak.From.Share > 0.5 || peak.To.Share < 0.49 || peak.To.Share > 0.7 || math.Abs(float64(peak.Best.Gain)/rows-2) > 0.3 {
			t.Errorf("%+v: %s", peak, e.OnCurve)
		}
	}
	useless := couponLog(1, rows, 1, func(float64) float64 { return 0 }, slightNoise)
	if e := explain(t, useless, couponConfig(1, allocate.Constraints{Shares: map[string]float64{"coupon": 0.2}})); e.Peak != nil || len(e.Curve) != 21 {
		t.Errorf("%d points: %s", len(e.Curve), e.OnCurve)
	}
}

// truthful adds up what each rung's choices are really worth.
type truthful struct {
	RuleSearch
	gain  func(usual float64) float64
	rungs [21]float64
	all   []float64
}

func (o *truthful) Observe(r *accumulate.Row) {
	o.RuleSearch.Observe(r)
	usual, _ := r.Context.Map()["usual"].(float64)
	o.all = append(o.all, o.gain(usual))
	for rung := range o.rungs {
		for _, a := range r.Appraisals {
			if a.IDs[o.climber.ladders[a.Fold].Choose(rung, r.Key(), a.IDs, a.Worth)] == "coupon" {
				o.rungs[rung] += a.Rows * o.gain(usual)
			}
		}
	}
}

func TestCurveCoversTheTruth(t *testing.T) {
	lifts := []func(float64) float64{aFifth, func(float64) float64 { return 6 }, func(usual float64) float64 { return 25 - usual/3 }, func(float64) float64 { return 0 }}
	noises := []func(*rand.Rand) float64{
		func(r *rand.Rand) float64 { return logNormal(r, 1) },
		func(r *rand.Rand) float64 { return 5 * float64(r.IntN(5)/4) * logNormal(r, 0.8) },
		func(r *rand.Rand) float64 { return 0.6 * math.Exp(r.ExpFloat64()/2.5) },
	}
	rungs, config := []int{2, 6, 12}, couponConfig(1, allocate.Constraints{Costs: map[string]float64{"coupon": 4}})
	var covered, coveredBest [3]int
	config.Curve = true
	for seed := range *curveLogs {
		lift := lifts[seed%len(lifts)]
		o := &truthful{gain: func(usual float64) float64 { return lift(usual) - 4 }}
		log := openText(t, couponLog(uint64(seed), 4000, 1, lift, noises[seed%len(noises)]), &config)
		fit, shard, err := Analyse(t.Context(), log, config, o)
		if err != nil {
			t.Fatal(err)
		}
		sums, _ := o.Finish()
		e, err := sums.Explain(fit.Judge(shard, config, log.Place))
		if err != nil {
			t.Fatal(err)
		}
		slices.Sort(o.all)
		for i := 0; i < len(rungs) && len(e.Curve) > 0; i++ {
			p, best := e.Curve[rungs[i]], 0.0
			for _, gain := range o.all[len(o.all)-int(float64(p.Share)*float64(len(o.all))):] {
				best += gain
			}
			if truth := o.rungs[rungs[i]]; float64(p.Low) <= truth && truth <= float64(p.High) {
				covered[i]++
			}
			if float64(p.Low) <= best && best <= float64(p.High) {
				coveredBest[i]++
			}
		}
	}
	n := float64(*curveLogs)
	t.Logf("of %v logs, at 10, 30 and 60%% of the rows: %v bands hold the true gain, and %v that of the best possible allocation", n, covered, coveredBest)
	if least := float64(slices.Min(covered[:])); least < 0.95*n-3*math.Sqrt(0.0475*n) {
		t.Errorf("only %v of %v bands hold the truth", least, n)
	}
}

func newDefault(minimize bool) Contender {
	return Contender{Name: "default", New: func() (ballast.Policy, error) { return ballast.NewWithOptions(ballast.Options{Minimize: minimize}) }}
}
