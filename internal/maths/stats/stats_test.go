package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/robust"
)

func TestTheMeanOfEqualBatchesIsCatonis(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var c Comparison
	var means []float64
	for i := range 128 {
		mean := math.Exp(1.5 * random.NormFloat64())
		score := CatoniDR.Score(1, Outcome{Observed: mean})
		c.Add(i, 50, &score, &score)
		c.EndUnit()
		means = append(means, mean)
	}
	want, err := robust.Mean(means, stat.StdDev(means, nil), Confidence)
	if got := c.Estimate(CatoniDR, Confidence).Value; err != nil || math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 1e-9 {
		t.Errorf("got %v, want %v (%v)", got, want, err)
	}
}

func TestVerdictOn(t *testing.T) {
	for _, c := range []struct {
		lift     Interval
		minimize bool
		want     Verdict
	}{
		{Interval{2, 1, 3}, false, Better},
		{Interval{2, 1, 3}, true, Worse},
		{Interval{-2, -3, -1}, true, Better},
		{Interval{1, -1, 3}, false, Unknown},
		{Interval{2e-18, 1e-18, 3e-18}, false, Same},
	} {
		if got := VerdictOn(c.lift, 1, c.minimize); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
