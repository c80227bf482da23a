package analysis

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func requireRefusal(t *testing.T, name string, report *Report, words string) {
	t.Helper()
	if p := report.policy("always:1"); !p.Withheld || p.Verdict != stats.Unknown || report.Recommended != nil || !strings.Contains(report.Verdict, words) || report.warns("list it in --ignore.") {
		t.Errorf("%s: %s %q", name, report.Verdict, report.Warnings)
	}
}

// Action 1 loses some of its rows that earn nothing, and so looks better.
func TestASampleRatioMismatchGetsNoVerdict(t *testing.T) {
	for _, c := range []struct {
		name   string
		shares []float64
		logged []string
		lost   float64
	}{
		{"a twentieth lost", []float64{0.5, 0.5}, []string{"0.5", "0.5"}, 0.06},
		{"one arm of four", []float64{0.25, 0.25, 0.25, 0.25}, []string{"0.25", "0.25", "0.25", "0.25"}, 0.08},
		{"a small holdout", []float64{0.98, 0.02}, []string{"0.98", "0.02"}, 0.25},
		{"thirds, rounded", []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}, []string{"0.33", "0.33", "0.33"}, 0},
		{"sixths, rounded", []float64{1.0 / 6, 1.0 / 6, 4.0 / 6}, []string{"0.17", "0.17", "0.67"}, 0},
	} {
		report := run(t, csv(1, 40000, "action,probability,reward", func(r *rand.Rand) string {
			for {
				action, reward := 0, bit(r.IntN(5) == 0)
				for u := r.Float64(); u > c.shares[action] && action+1 < len(c.shares); action++ {
					u -= c.shares[action]
				}
				if action != 1 || reward > 0 || r.Float64() >= c.lost/0.8 {
					return fmt.Sprintf("%d,%s,%d", action, c.logged[action], reward)
				}
			}
		}), Config{Against: "0"})
		if c.lost > 0 {
			requireRefusal(t, c.name, report, "sample ratio")
		} else if report.policy("always:1").Withheld {
			t.Errorf("%s: %s", c.name, report.Verdict)
		}
	}
}

// The share of action 1 and the rewards both rise over two months. No action is better.
func TestASplitThatChangesWithTimeGetsNoVerdict(t *testing.T) {
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	ramp := func(header string, shuffled bool, cells func(at time.Time, share float64, action int) string) []byte {
		row := 0.0
		return csv(2, 2000, header+",action,reward", func(r *rand.Rand) string {
			row++
			late := row / 2000
			if shuffled {
				late = r.Float64()
			}
			share := 0.1 + 0.4*late
			action := bit(r.Float64() < share)
			return fmt.Sprintf("%s,%d,%.2f", cells(start.Add(time.Duration(late*60*24*float64(time.Hour))), share, action), action, 5*late+r.NormFloat64())
		})
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, "02/01/2006 15:04", "1/2/06 3:04 PM", time.RFC1123, "Jan 2, 2006", "02.01.2006", "20060102"} {
		text := ramp("seen_at", true, func(at time.Time, _ float64, _ int) string { return `"` + at.Format(layout) + `"` })
		requireRefusal(t, layout, run(t, text, Config{}), `"seen_at"`)
	}
	constant := func(time.Time, float64, int) string { return "0.3" }
	requireRefusal(t, "no time at all", run(t, ramp("constant", false, constant), Config{}), "the order of the rows")

	honest := ramp("seen_at,probability", false, func(at time.Time, share float64, action int) string {
		return fmt.Sprintf("%s,%.4f", at.Format(time.RFC3339), []float64{1 - share, share}[action])
	})
	if p := run(t, honest, Config{Against: "0"}).policy("always:1"); p.Withheld || p.LiftLow > 0 || p.LiftHigh < 0 {
		t.Errorf("with its true probabilities: %+v", p)
	}
}

// Each of 400 customers has one action, and eight rows with much the same reward.
func TestAUnitIsAClusterWithNoFlag(t *testing.T) {
	var rows []string
	random := rand.New(rand.NewPCG(3, 4))
	for unit := range 400 {
		action, level := random.IntN(2), random.NormFloat64()
		for range 8 {
			rows = append(rows, fmt.Sprintf(`{"unit":"u%d","actions":["0","1"],"chosen":%d,"probability":0.5,"reward":%.2f}`, unit, action, level+0.1*random.NormFloat64()))
		}
	}
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	// The width is 2 × 1.96 × √(4/400) for 400 units, and a third of that for 3,200 rows.
	report := run(t, []byte(strings.Join(rows, "\n")), Config{Against: "0"})
	if p := report.policy("always:1"); report.Units != 400 || p.Withheld || p.LiftHigh-p.LiftLow < 0.35 || p.LiftHigh-p.LiftLow > 0.45 {
		t.Errorf("%d units: %+v", report.Units, p)
	}
}

// A tenth of 400 customers are held out, so by chance their rows may be a fifth too few or too many.
func TestAHoldoutOfUnitsIsNotLopsidedByChance(t *testing.T) {
	for seed := range uint64(12) {
		unit := 0
		text := csv(seed, 400, "unit,action,probability,reward", func(r *rand.Rand) string {
			unit++
			action := bit(r.IntN(10) > 0)
			return strings.TrimSpace(strings.Repeat(fmt.Sprintf("%d,%d,%v,%.2f\n", unit, action, []float64{0.1, 0.9}[action], r.NormFloat64()), 1+r.IntN(30)))
		})
		if report := run(t, text, Config{Against: "0"}); report.policy("always:1").Withheld {
			t.Errorf("seed %d: %q", seed, report.Warnings)
		}
	}
}

// Only the rich site has c, which is the best there. Elsewhere b is.
func TestPersonalisingWhereAStratumLacksAnAction(t *testing.T) {
	text := csv(4, 3000, "site,action,reward", func(r *rand.Rand) string {
		rich := r.IntN(2)
		action := r.IntN(2 + rich)
		return fmt.Sprintf("s%d,%c,%.3f", rich, 'a'+action, float64(3*rich+action)+r.NormFloat64())
	})
	if p := run(t, text, Config{Strata: []string{"site"}}).Personalisation; p.Verdict != stats.Better || p.BestFixed != "always:b" || p.Low > 0.5 || p.High < 0.5 {
		t.Errorf("%+v", p)
	}
	if e := explain(t, text, Config{Strata: []string{"site"}}); len(e.Rules) != 2 || e.Rules[0].Words != "site is s0" || e.Rules[0].Action != "b" || e.Rules[1].Action != "c" {
		t.Errorf("%+v", e)
	}
}
