package analysis

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

var guardedLogs = flag.Int("guarded", 0, "how many logs TestGuardrailStudy simulates; docs/methods/inference.md uses 200")

func guardrails(t *testing.T, texts ...string) (all []metric.Guardrail) {
	t.Helper()
	for _, text := range texts {
		g, err := metric.ParseGuardrail(text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, g)
	}
	return all
}

func TestMetricsByHand(t *testing.T) {
	text := []byte("action,reward,margin,returned,orders\na,10,4,1,2\na,0,,0,0\nb,20,-2,1,1\nb,10,8,2,3\n")
	config := Config{Estimator: stats.SNIPS, Against: "a", Metrics: []metric.Metric{{Numerator: "margin"}, {Numerator: "returned", Denominator: "orders"}, {Numerator: "reward", Denominator: "orders"}}}
	b := run(t, text, config).policy("always:b")
	for name, want := range map[string][3]float64{"margin": {3, 1, 0.5}, "returned/orders": {0.75, 0.25, 0.5}, "reward/orders": {7.5, 2.5, 0.5}} {
		if m := b.Metrics[name]; math.Abs(float64(m.Value)-want[0])+math.Abs(float64(m.Lift)-want[1])+math.Abs(float64(m.RelativeLift)-want[2]) > 1e-9 || m.Verdict != stats.Unknown {
			t.Errorf("%s: %+v, want %v", name, m, want)
		}
	}
	if math.Abs(float64(b.RelativeLift)-2) > 1e-9 {
		t.Errorf("%+v", b)
	}
}

// offers raises spend by a tenth with "mild", and by a half with "deep", whose
// returns are so many times as likely. Past spend predicts spend and margin.
func offers(seed uint64, rows int, returns float64) []byte {
	return csv(seed, rows, "past,action,reward,margin,orders,returned", func(r *rand.Rand) string {
		past, action, orders := logNormal(r, 1), r.IntN(3), 1+r.IntN(3)
		spend, returned := past*[]float64{1, 1.1, 1.5}[action]*logNormal(r, 0.3), 0
		for range orders {
			returned += bit(r.Float64() < 0.3*[]float64{1, 0.8, returns}[action])
		}
		return fmt.Sprintf("%.3f,%s,%.3f,%.3f,%d,%d", past, []string{"none", "mild", "deep"}[action], spend, spend/5, orders, returned)
	})
}

func TestTheBestPolicyThatKeepsItsGuardrailsIsRecommended(t *testing.T) {
	text := offers(1, 4000, 1.5)
	report := run(t, text, Config{Against: "none", Guardrails: guardrails(t, "returned/orders<=+2%", "margin>=0"), Contenders: withLearner})
	deep, mild := report.policy("always:deep"), report.policy("always:mild")
	if report.Recommended == nil || *report.Recommended != "always:mild" || deep.Verdict != stats.Better || !strings.Contains(report.Verdict, "returned/orders<=+2% is broken") {
		t.Fatalf("%s: %+v", report.Verdict, deep)
	}
	if deep.Guardrails[0].Status != metric.Broken || deep.Guardrails[1].Status != metric.Holds || deep.Metrics["returned/orders"].Verdict != stats.Worse {
		t.Errorf("%+v", deep)
	}
	if m := deep.Metrics["returned/orders"]; m.RelativeLow > 0.5 || m.RelativeHigh < 0.5 || mild.RelativeLow > 0.1 || mild.RelativeHigh < 0.1 {
		t.Errorf("%+v and %+v", m, mild)
	}
	// The margin is a fifth of the reward, and as well adjusted for.
	if m := mild.Metrics["margin"]; math.Abs(float64(5*(m.LiftHigh-m.LiftLow)/(mild.LiftHigh-mild.LiftLow))-1) > 0.05 || report.TrafficSaved < 0.7 {
		t.Errorf("%+v beside %+v, saving %v", m, mild, report.TrafficSaved)
	}
	if math.Abs(float64(report.TotalGain.Gain-4000*mild.Lift)) > 1e-6 {
		t.Errorf("%+v", report.TotalGain)
	}
	if report := run(t, text, Config{Against: "none", Guardrails: guardrails(t, "returned<=-50%", "margin>=0")}); report.Recommended != nil || !strings.Contains(report.Verdict, "No policy is recommended") {
		t.Error(report.Verdict)
	}
}

func TestAMetricThatIsNeverSeenKeepsNoGuardrail(t *testing.T) {
	text := csv(2, 500, "action,reward,complaints", func(r *rand.Rand) string {
		action := r.IntN(2)
		return fmt.Sprintf("%d,%.2f,0", action, float64(action)+r.NormFloat64())
	})
	if report := run(t, text, Config{Against: "0", Guardrails: guardrails(t, "complaints<=0.0001")}); report.Recommended != nil || report.policy("always:1").Guardrails[0].Status != metric.Unknown {
		t.Error(report.Verdict)
	}
}

// Eight equal actions give 7 chances in 40 of a false win, and as many of a false loss.
func TestVerdictsAllowForTheirNumber(t *testing.T) {
	const logs = 60
	var leaveOutZero, verdicts int
	for seed := range uint64(logs) {
		report := run(t, csv(seed, 800, "action,reward", func(r *rand.Rand) string { return fmt.Sprintf("%d,%.2f", r.IntN(8), r.NormFloat64()) }), Config{Against: "0"})
		var leftOut, judged bool
		for _, p := range report.Policies[2:] {
			leftOut, judged = leftOut || p.LiftLow*p.LiftHigh > 0, judged || p.Verdict == stats.Better || p.Verdict == stats.Worse
		}
		leaveOutZero, verdicts = leaveOutZero+bit(leftOut), verdicts+bit(judged)
	}
	if verdicts > logs/10 || leaveOutZero <= verdicts {
		t.Errorf("of %d logs, %d have a verdict, and %d an interval that leaves out 0", logs, verdicts, leaveOutZero)
	}
}

func TestOneLiftHasOneInterval(t *testing.T) {
	text := offers(3, 1500, 1)
	for _, config := range []Config{{}, {Against: "none"}, {Against: "none", Estimator: stats.SNIPS}} {
		report, e := run(t, text, config), explain(t, text, config)
		deep := report.policy("always:deep")
		if len(e.Rules) != 1 || e.Rules[0].Interval() != deep.Interval() || e.Rules[0].Verdict != deep.Verdict || config.Estimator == stats.SNIPS && report.BestTwo.Interval() != deep.Interval() {
			t.Errorf("%+v and %+v beside %+v", e.Rules, report.BestTwo, deep)
		}
	}
}

// TestGuardrailStudy has "deep" break its guardrail by a little: its returns rise
// by 11% where 10% is allowed.
func TestGuardrailStudy(t *testing.T) {
	if *guardedLogs == 0 {
		t.Skip("it is a long study: give -guarded")
	}
	counts := map[string]int{}
	for seed := range *guardedLogs {
		config := Config{Against: "none", Guardrails: guardrails(t, []string{"returned<=+10%", "returned/orders<=+10%"}[seed%2]), Contenders: withLearner}
		if best := run(t, offers(uint64(100+seed), 3000, 1.11), config).Recommended; best != nil {
			counts[*best]++
		}
	}
	t.Logf("recommended in %d logs: %v", *guardedLogs, counts)
	if 20*(counts["always:deep"]+counts["default"]) > *guardedLogs {
		t.Error("the offender is recommended too often")
	}
}
