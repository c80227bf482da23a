package digest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func TestLookingOftenFindsNoLiftWhereThereIsNone(t *testing.T) {
	cases := []struct {
		name          string
		buys, returns float64
		scale         func(*rand.Rand) float64
	}{
		{"log-normal orders that past spend predicts well", 0.9, 0.2, logNormal(1.5)},
		{"Pareto orders of infinite variance that it predicts well", 0.9, 0.2, pareto(1.5)},
		{"log-normal orders", 0.2, 2.0 / 3, logNormal(1.5)},
		{"Pareto orders of infinite variance", 0.2, 2.0 / 3, pareto(1.5)},
		{"rare orders", 0.02, 2.0 / 3, logNormal(1)},
		{"latencies", 1, 2.0 / 3, logNormal(0.5)},
	}
	count, between := *runs, 400
	if count == 0 {
		cases, count, between = cases[:1], 200, 40
	}
	for _, c := range cases {
		var headline, better, worse, adjusted int
		for seed := range uint64(count) {
			s, d := newShop(seed), new(Digest)
			s.scale, s.buys, s.returns, s.noise = c.scale, c.buys, c.returns, min(*runs, 1)
			var headlines, all []stats.Verdict
			var last Contrast
			for look := range 50 {
				for range between {
					d.Add(s.visit())
				}
				last = d.Holdout().Reward()
				headlines, all = append(headlines, last.Verdict(false)), append(all, last.Verdict(false))
				if *runs > 0 || look%10 == 9 { // these take longer
					f := d.Latest(0, past).Findings(false)
					all = append(all, f.Uniform.Verdict, f.Fixed.Verdict)
				}
			}
			for total, seen := range map[*int]bool{
				&headline: slices.Contains(headlines, stats.Better) || slices.Contains(headlines, stats.Worse),
				&better:   slices.Contains(all, stats.Better), &worse: slices.Contains(all, stats.Worse), &adjusted: last.Adjusted,
			} {
				if seen {
					*total++
				}
			}
		}
		t.Logf("%s, %d runs, of which %d ended adjusted: the headline ever had a verdict in %d; any lift was better in %d, and worse in %d",
			c.name, count, adjusted, headline, better, worse)
		if max(headline, better, worse) > count/20 {
			t.Errorf("%s: too many", c.name)
		}
	}
}

func width(i stats.Interval) float64 { return i.High - i.Low }

// unknown returns a log without its contexts.
func unknown(log []Decision) []Decision {
	return each(func(d *Decision) { d.Context = nil })(slices.Clone(log))
}

func pastSpend(d Decision) float64 { return d.Context.Map()["past_spend"].(float64) }

func TestPastSpendNarrowsTheInterval(t *testing.T) {
	for _, units := range []int{2000, 10_000} {
		var ratios, correlations []float64
		missed := 0
		for seed := range uint64(max(*runs, 9)) {
			s := newShop(seed)
			s.buys, s.returns, s.blur, s.lift, s.noise = 1, 0, 0.24, 0.1, 5
			log := s.visits(units)
			var spends, rewards []float64
			for _, d := range log {
				spends, rewards = append(spends, pastSpend(d)), append(rewards, *d.Reward)
			}
			lift := digestOf(log).Holdout().Reward().Lift
			ratios = append(ratios, width(lift)/width(digestOf(unknown(log)).Holdout().Reward().Lift))
			correlations = append(correlations, stat.Correlation(spends, rewards, nil))
			if truth := 0.1 * math.Exp(0.5); lift.Low > truth || lift.High < truth {
				missed++
			}
		}
		ratio, correlation := stat.Mean(ratios, nil), stat.Mean(correlations, nil)
		t.Logf("%d units, correlation %.3f: the width is %.2f of the plain one, and at most %.2f; %d of %d missed the true lift",
			units, correlation, ratio, slices.Max(ratios), missed, len(ratios))
		if ratio > 0.6 || math.Abs(correlation-0.9) > 0.015 || missed > len(ratios)/20 {
			t.Fail()
		}
	}
}

func TestContextsThatPredictNothingDoNoHarm(t *testing.T) {
	for name, context := range map[string]func(i int, d *Decision) ballast.Features{
		"noise":          func(i int, _ *Decision) ballast.Features { return ballast.Features{"x": i % 17, "y": 1e100} },
		"endless labels": func(_ int, d *Decision) ballast.Features { return ballast.Features{"id": d.Unit, d.Unit: 1} },
	} {
		log := newShop(1).visits(9000)
		for i := range log {
			log[i].Context = contextOf(context(i, &log[i]))
		}
		if got, plain := digestOf(log).Holdout().Reward().Lift, digestOf(unknown(log)).Holdout().Reward().Lift; width(got) > 1.02*width(plain) {
			t.Errorf("with %s the lift is %v, and the plain one %v", name, got, plain)
		}
	}
}

// Fitted on the raw number, the prediction for that one unit would be in the billions.
func TestOneWildValueDoesNotRuinTheInterval(t *testing.T) {
	for wild, most := range map[string]float64{"1": 1, "10": 2} { // the second is held out, and so weighs nine times as much
		log := each(func(d *Decision) {
			if d.Unit == wild {
				d.Context = contextOf(ballast.Features{"past_spend": 1e12})
			}
		})(newShop(1).visits(9000))
		got, plain := digestOf(log).Holdout().Reward().Lift, digestOf(unknown(log)).Holdout().Reward().Lift
		if width(got) > most*width(plain) || got.Low > 0 || got.High < 0 {
			t.Errorf("with unit %s wild the lift is %v, and the plain one %v", wild, got, plain)
		}
	}
}

// Dealing the units to other sides must leave each group's residual as it was.
func TestThePredictionIsBlindToTheSides(t *testing.T) {
	log := newShop(1).visits(9000)
	residuals := func() (merged []float64) {
		h := digestOf(log).Holdout()
		for sides := range slices.Chunk(h.predictor.adjust(h.reward.totals), 2) {
			merged = append(merged, 100+sides[treated]+sides[heldOut])
		}
		return merged
	}
	before := residuals()
	each(func(d *Decision) { d.HeldOut = KeyOf(d.Unit)%2 == 0 })(log)
	after := residuals()
	for g := range groups {
		near(t, "a group's residual", after[g], before[g])
	}
}

// The treated spend more, and a context that is taken after their first visit says so.
func TestAContextThatFollowsFromTheSideHidesNoLift(t *testing.T) {
	const settings = `{"holdout":0.1,"baseline":"baseline"}`
	s := newShop(1)
	s.buys, s.returns, s.lift = 1, 0, 1
	first := s.visits(3000)
	again := each(func(d *Decision) {
		d.Time, d.Context = d.Time+1e4*second, contextOf(ballast.Features{"past_spend": *d.Reward})
	})(slices.Clone(first))
	for name, between := range map[string]func(*Digest){
		"in one trial":    func(*Digest) {},
		"in the next":     func(d *Digest) { d.Configure(9, 1e4*second, []byte(`{"holdout":0.1,"baseline":"other"}`)) },
		"past a rollback": func(d *Digest) { d.RollBack(new(Digest)) },
	} {
		d := new(Digest)
		d.Configure(1, 1, []byte(settings))
		for _, decision := range first {
			d.Add(decision)
		}
		between(d)
		for _, decision := range again {
			d.Add(decision)
		}
		c := d.Holdout().Reward()
		if truth := math.Exp(0.5) * map[bool]float64{false: 1, true: 2}[name == "in one trial"]; c.Lift.Low > truth || c.Lift.High < truth {
			t.Errorf("%s the lift is %v, and the true one %v", name, c.Lift, truth)
		}
	}
}

func TestGuardrailsAreJudgedOnMeansAndRatios(t *testing.T) {
	s := newShop(1)
	s.buys, s.returns = 1, 0
	// The treated order twice as often, and return 3 orders in 10 to the others' 2.
	h := digestOf(each(func(d *Decision) {
		buys, returns := 0.8, 0.3
		if d.HeldOut {
			buys, returns = 0.4, 0.2
		}
		if s.dice.Float64() < buys {
			d.Metrics = map[string]float64{"orders": 1, "margin": -2}
			if s.dice.Float64() < returns {
				d.Metrics["returned"] = 1
			}
		}
		if d.Sequence == 7 {
			d.Metrics = map[string]float64{"rare": 1}
		}
	})(s.visits(40_000))).Holdout()
	for text, want := range map[string]metric.Status{
		"returned<=+2%": metric.Broken, "returned<=+400%": metric.Holds, "returned<=+200%": metric.Unknown,
		"returned/orders<=+0.02": metric.Broken, "returned/orders<=+0.2": metric.Holds, "returned/orders<=+50%": metric.Unknown,
		"returned/orders<=+100%": metric.Holds, "orders>=0": metric.Holds, "orders>=+0%": metric.Holds,
		"margin>=-50%": metric.Broken, "margin>=-100%": metric.Unknown, "margin>=-150%": metric.Holds,
		"rare<=+1": metric.Unknown, "typo<=+1": metric.Unknown, "orders/typo<=+1": metric.Unknown,
	} {
		g, err := metric.ParseGuardrail(text)
		if c := h.Metric(g.Metric); err != nil || c.Judge(g) != want {
			t.Errorf("%s: %q for a lift of %v over %v, want %q (%v)", text, c.Judge(g), c.Lift, c.Base, want, err)
		}
	}
}
