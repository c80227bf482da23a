package analysis

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

var (
	nullLogs    = flag.Int("null", 0, "how many logs without segments TestSegmentStudy simulates; docs/methods/inference.md uses 200")
	plantedLogs = flag.Int("planted", 0, "how many logs with a segment TestSegmentStudy simulates; docs/methods/inference.md uses 60")
)

func mild(r *rand.Rand) float64 { return logNormal(r, 0.5) }

func TestASegmentIsFound(t *testing.T) {
	text := shop(1, 6000, olderPreferB, mild)
	// Over always a or b, the best rules gain a third of 1 or two thirds of 0.4.
	if p := run(t, text, Config{}).Personalisation; p.Verdict != stats.Better || p.Low > 0.33 || p.High < 0.2 {
		t.Errorf("%+v", p)
	}
	e := explain(t, text, Config{Against: "always:c"})
	if len(e.Rules) != 2 || len(e.Features) != 1 || e.Features[0].Name != "age" || e.Gain.Verdict != stats.Better {
		t.Fatalf("%+v", e)
	}
	for i, want := range []struct {
		when, action string
		share, lift  stats.Number
	}{{"age > 49", "b", 1.0 / 3, 1}, {"age <= 49", "a", 2.0 / 3, 0.4}} {
		if got := e.Rules[i]; got.When != want.when || got.Action != want.action || math.Abs(float64(got.Share-want.share)) > 0.03 || got.Low > want.lift || got.High < want.lift {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestRulesForCosts(t *testing.T) {
	text := shop(2, 4000, func(action, age int, phone bool) float64 { return 3 - olderPreferB(action, age, phone) }, mild)
	if e := explain(t, text, Config{Minimize: true}); len(e.Rules) != 2 || e.Rules[0].Action != "b" || e.Rules[0].Lift > 0 || e.Rules[0].Verdict != stats.Better {
		t.Errorf("%+v", e)
	}
	if p := run(t, text, Config{Minimize: true}).Personalisation; p.Verdict != stats.Better || p.Lift > 0 {
		t.Errorf("%+v", p)
	}
}

// Older visitors gain more from b, but everyone gains.
func bIsBestForAll(action, age int, _ bool) float64 { return 1 + float64(bit(action == 1)*age)/50 }

func TestOneRuleWherePersonalisingDoesNotPay(t *testing.T) {
	text := shop(3, 4000, bIsBestForAll, mild)
	if p := run(t, text, Config{}).Personalisation; p.Verdict == stats.Better || p.BestFixed != "always:b" {
		t.Errorf("%+v", p)
	}
	if e := explain(t, text, Config{}); len(e.Rules) != 1 || e.Rules[0].Action != "b" || e.Rules[0].Share != 1 || e.Rules[0].Verdict != stats.Better || len(e.Features) != 0 {
		t.Errorf("%+v", e)
	}
}

func TestFixedCheck(t *testing.T) {
	equal := func(int, int, bool) float64 { return 1 }
	for _, c := range []struct {
		mean  func(int, int, bool) float64
		warns int
	}{{equal, 1}, {bIsBestForAll, 1}, {olderPreferB, 0}} {
		log := openText(t, shop(4, 3000, c.mean, mild), new(Config))
		check := NewFixedCheck(log, false, 1)
		if err := log.Each(t.Context(), func(e *logs.Event) error { check.Add(e); return nil }); err != nil {
			t.Fatal(err)
		}
		if got := check.Warnings(t.Context()); len(got) != c.warns {
			t.Errorf("got %q, want %d", got, c.warns)
		}
	}
}

// TestSegmentStudy counts false and true findings. Its logs take turns among
// three heavy tails, and those without segments between equal actions and one
// that is a tenth better for all.
func TestSegmentStudy(t *testing.T) {
	if *nullLogs+*plantedLogs == 0 {
		t.Skip("it is a long study: give -null or -planted")
	}
	tails := []func(*rand.Rand) float64{
		func(r *rand.Rand) float64 { return logNormal(r, 1.5) },
		func(r *rand.Rand) float64 { return float64(bit(r.IntN(5) == 0)) * 5 * logNormal(r, 1) },
		func(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64()/2) / 2 },
	}
	count := func(logs, rows int, mean func(seed int) func(int, int, bool) float64) (better, split, alarms int) {
		for seed := range logs {
			text := shop(uint64(100+seed), rows, mean(seed), tails[seed%len(tails)])
			report, e := run(t, text, Config{}), explain(t, text, Config{})
			better, alarms = better+bit(report.Personalisation.Verdict == stats.Better), alarms+bit(report.Personalisation.Withheld)
			split += bit(len(e.Rules) > 1 && (rows < 30000 || e.Features[0].Name == "age"))
		}
		t.Logf("of %d logs of %d rows, personalising is better in %d, explain finds rules in %d, and %d raise an alarm", logs, rows, better, split, alarms)
		return better, split, alarms
	}
	better, split, alarms := count(*nullLogs, 10000, func(seed int) func(int, int, bool) float64 {
		return func(action, _ int, _ bool) float64 { return 1 + 0.1*float64(seed%2*bit(action == 0)) }
	})
	if 20*max(better, split, alarms) > *nullLogs {
		t.Error("too many findings where there is nothing to find")
	}
	better, split, _ = count(*plantedLogs, 30000, func(int) func(int, int, bool) float64 { return olderPreferB })
	if 10*min(better, split) < 9**plantedLogs {
		t.Error("the segment is found too seldom")
	}
}
