package stats

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
)

var splits = flag.Int("splits", 100, "how many splits TestLiftsKeepTheirErrorRates makes of each design; docs/methods/inference.md uses 3000")

// split compares a treatment with a control group of the given share. draw gives
// a unit's rewards under the control and under the treatment.
func split(estimator Estimator, r *rand.Rand, units int, control float64, draw func(*rand.Rand) (rewards [2]float64, rows int)) *Comparison {
	c := new(Comparison)
	for id := range units {
		rewards, rows := draw(r)
		own, baseline := estimator.Score(1/(1-control), Outcome{Observed: rewards[1], Predicted: 1, Direct: 1}), estimator.Score(0, Outcome{Direct: 1})
		if r.Float64() < control {
			own, baseline = baseline, estimator.Score(1/control, Outcome{Observed: rewards[0], Predicted: 1, Direct: 1})
		}
		for range rows {
			c.Add(id, 1, &own, &baseline)
		}
		c.EndUnit()
	}
	return c
}

// logNormal has a mean of 1.
func logNormal(r *rand.Rand, sigma float64) float64 {
	return math.Exp(sigma*r.NormFloat64() - sigma*sigma/2)
}

// Every reward has a mean of 1 under the control.
func TestLiftsKeepTheirErrorRates(t *testing.T) {
	same := func(draw func(*rand.Rand) float64, mostRows int) func(*rand.Rand) ([2]float64, int) {
		return func(r *rand.Rand) ([2]float64, int) {
			reward := draw(r)
			return [2]float64{reward, reward}, 1 + r.IntN(mostRows)
		}
	}
	heavy := func(r *rand.Rand) float64 { return logNormal(r, 1.5) }
	spread := func(side int) func(*rand.Rand) ([2]float64, int) {
		return func(r *rand.Rand) ([2]float64, int) {
			reward := logNormal(r, 1)
			rewards := [2]float64{reward, reward}
			rewards[side] *= logNormal(r, 0.8)
			return rewards, 1
		}
	}
	// The largest 2% of a log-normal with σ = 1 are those with z > 2.054, and hold 1 − Φ(1.054) of the total.
	largest := func(r *rand.Rand) ([2]float64, int) {
		reward := logNormal(r, 1)
		if reward > math.Exp(2.054-0.5) {
			return [2]float64{reward, 2 * reward}, 1
		}
		return [2]float64{reward, reward}, 1
	}
	for _, c := range []struct {
		name          string
		control, lift float64
		draw          func(*rand.Rand) ([2]float64, int)
		isNull        bool
	}{
		{"an even split", 0.5, 0, same(heavy, 1), true},
		{"a small control group", 0.1, 0, same(heavy, 1), true},
		{"rare purchases", 0.1, 0, same(func(r *rand.Rand) float64 { return float64(r.IntN(20)/19) * 20 * logNormal(r, 1) }, 1), true},
		{"clusters", 0.1, 0, same(heavy, 4), true},
		{"only the largest respond", 0.5, 0.1459, largest, false},
		{"the treatment adds spread", 0.5, 0, spread(1), false},
		{"a small control group has more spread", 0.1, 0, spread(0), false},
	} {
		for _, estimator := range []Estimator{CatoniDR, SNIPS} {
			random, n := rand.New(rand.NewPCG(1, 2)), float64(*splits)
			var above, below, relativeMisses float64
			for range *splits {
				e := split(estimator, random, 2000, c.control, c.draw).Estimate(estimator, Confidence)
				if e.Lift.Low > c.lift {
					above += 1 / n
				} else if e.Lift.High < c.lift {
					below += 1 / n
				}
				if e.Relative.Low > c.lift || e.Relative.High < c.lift {
					relativeMisses += 1 / n
				}
			}
			t.Logf("%s, %s: wholly above the truth %.1f%%, below %.1f%%; the relative lift misses %.1f%%", c.name, estimator, 100*above, 100*below, 100*relativeMisses)
			over := func(rate, promise float64) bool { return rate > promise+2*math.Sqrt(promise*(1-promise)/n) }
			if c.isNull && over(max(above, below), 0.035) || over(above+below, 0.07) || over(relativeMisses, 0.07) {
				t.Errorf("%s: %s misses too often", c.name, estimator)
			}
		}
	}
}

// With normal rewards of deviation 1, Welch's radius is 1.96·√(1/n₁ + 1/n₀).
func TestALightTailCostsNoWidth(t *testing.T) {
	normal := func(r *rand.Rand) ([2]float64, int) {
		reward := 1 + r.NormFloat64()
		return [2]float64{reward, reward}, 1
	}
	for _, control := range []float64{0.5, 0.1} {
		e := split(SNIPS, rand.New(rand.NewPCG(3, 4)), 40000, control, normal).Estimate(SNIPS, Confidence)
		if ratio := (e.Lift.High - e.Lift.Low) / 2 / (1.96 * math.Sqrt((1/control+1/(1-control))/40000)); math.Abs(ratio-1) > 0.03 {
			t.Errorf("with a control group of %v the interval is %.3f times Welch's", control, ratio)
		}
	}
}

// The treatment converts 30 of 100, and the control 20 of 100. Fieller's limits for
// that ratio, with t = 1.972 and each mean's variance p(1 − p)/99.5, are 0.919 and 2.637.
func TestTheRelativeLiftIsFiellers(t *testing.T) {
	var c Comparison
	for i := range 200 {
		own, baseline := SNIPS.Score(2, Outcome{Observed: float64(min(max(30-i, 0), 1))}), SNIPS.Score(0, Outcome{})
		if i >= 100 {
			own, baseline = baseline, SNIPS.Score(2, Outcome{Observed: float64(min(max(120-i, 0), 1))})
		}
		c.Add(i, 1, &own, &baseline)
		c.EndUnit()
	}
	if got := c.Estimate(SNIPS, Confidence).Relative; math.Abs(got.Mean-0.5) > 1e-12 || math.Abs(got.Low+0.081) > 0.01 || math.Abs(got.High-1.637) > 0.03 {
		t.Errorf("%+v", got)
	}
}
