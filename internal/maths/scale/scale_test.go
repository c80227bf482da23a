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
