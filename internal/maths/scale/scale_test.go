package scale

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSizeByHand(t *testing.T) {
	for _, c := range []struct {
		rewards []float64
		want    float64
	}{
		{nil, 1},
		{[]float64{0, 0}, 1},
		{[]float64{-3}, 3},
		{[]float64{0, 0, 0, 6}, 3},
		{[]float64{2, -2, 2, -2, 2}, 2},
		{[]float64{1e50, 1, 1, 1}, math.Sqrt(3 * math.Log(4) / (math.Log(4) - 1) / 4)}, // 3 + τ² = zτ²
		{[]float64{1e100}, 1e30},
	} {
		var g Gauge
		for _, reward := range c.rewards {
			g.AddReward(reward)
		}
		if got := g.Size(); !(math.Abs(got/c.want-1) < 1e-12) || g.Noise() != got {
			t.Errorf("%v: the size is %v and the noise %v, want %v", c.rewards, got, g.Noise(), c.want)
		}
	}
}

func TestNoiseLeavesOutTheDoubtOfAPrediction(t *testing.T) {
	var g Gauge
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		noise := 0.5 * r.NormFloat64()
		g.AddReward(2 + noise)
		g.AddResidual(noise+r.NormFloat64(), 1)
	}
	if got := g.Noise(); math.Abs(got-0.5) > 0.1 {
		t.Errorf("the noise is %v, want 0.5", got)
	}
}

// wildNoise measures normal noise of which one value in 500 is ±10⁴.
func wildNoise(sign func(*rand.Rand) float64) (noise, greatestRise float64) {
	var g Gauge
	var own Noise
	r := rand.New(rand.NewPCG(1, 1))
	for i := range 20000 {
		residual := r.NormFloat64()
		if i%500 == 499 {
			residual = 1e4 * sign(r)
		}
		g.AddReward(residual)
		variance, rise := g.Measure(&own, residual, 0, -1)
		noise, greatestRise = math.Sqrt(variance), max(greatestRise, rise)
	}
	return noise, greatestRise
}

func TestOnlyATailThatMovesTheMeanCountsInFull(t *testing.T) {
	if noise, rise := wildNoise(func(r *rand.Rand) float64 { return math.Copysign(1, r.NormFloat64()) }); noise > 1.5 || rise > 1 {
		t.Errorf("with wild values on both sides the noise is %v, and rose %v times", noise, rise)
	}
	want := 1e4 / math.Sqrt(500)
	if noise, rise := wildNoise(func(*rand.Rand) float64 { return 1 }); math.Abs(noise/want-1) > 0.01 || rise < 100 {
		t.Errorf("with wild values on one side the noise is %v, want %v, and rose %v times", noise, want, rise)
	}
}

func TestStatedVariancesKeepTheirRatioAndNeverGrow(t *testing.T) {
	for actual, want := range map[float64]float64{0.1: 0.01, 3: 1} {
		var g Gauge
		var own Noise
		r, given := rand.New(rand.NewPCG(1, 1)), map[float64]float64{}
		for i := range 10000 {
			stated := []float64{1, 100}[i%2]
			residual := actual * math.Sqrt(stated) * r.NormFloat64()
			g.AddReward(residual)
			given[stated], _ = g.Measure(&own, residual, 0, stated)
		}
		for stated, got := range given {
			if math.Abs(got/stated/want-1) > 0.1 {
				t.Errorf("residuals of %v deviations turn the variance %v into %v", actual, stated, got)
			}
		}
	}
}
