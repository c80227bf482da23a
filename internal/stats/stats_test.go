package stats

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/robust"
)

func TestMeanOfEqualBatchesIsCatonis(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var totals []Total
	var means []float64
	for range 128 {
		mean := math.Exp(1.5 * random.NormFloat64())
		totals, means = append(totals, Total{50 * mean, 50}, Total{}), append(means, mean)
	}
	want, err := robust.Mean(means, stat.StdDev(means, nil), Confidence)
	if got := Mean(totals, 10, Confidence); err != nil || math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) > 1e-9 {
		t.Errorf("got %v, want %v (%v)", got, want, err)
	}
}

func TestMeanOfFewBatchesIsUnbounded(t *testing.T) {
	if got := Mean([]Total{{2, 1}, {10, 3}}, 3, Confidence); got.Bounded() || got.Mean != 3 || VerdictOn(got, 1, false) != Unknown {
		t.Errorf("got %v", got)
	}
	if got := Mean(nil, 0, Confidence); got.Bounded() || !math.IsNaN(got.Mean) {
		t.Errorf("got %v", got)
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
