package running

import (
	"math"
	"testing"
)

func TestStatisticsByHand(t *testing.T) {
	moments := MomentsOf(1, 3).Plus(MomentsOf(5, 1))
	revised := moments.Plus(Revised(5, 9, 1))
	var within, recent Average
	for _, value := range []float64{0, 6} {
		within.AddWithin(value, 2)
		recent.AddRecent(value)
	}
	belief := Belief{1, 2}
	belief.Add(Belief{3, 4}, -2)
	distance, count := MedianDistance(nil, []float64{2, 2, 2, 2, 3, -2, 100}, 2)
	for name, c := range map[string]struct{ got, want float64 }{
		"mean":                  {moments.Mean(), 2},
		"variance":              {moments.Variance(), 3},
		"revised mean":          {revised.Mean(), 3},
		"revised variance":      {revised.Variance(), 12},
		"mean without a value":  {moments.Minus(MomentsOf(1, 3)).Mean(), 5},
		"mean of nothing":       {Average{}.Mean() + Moments{}.Mean(), 0},
		"toward a prior":        {Average{10, 2}.Toward(1, 6), 2},
		"within a memory":       {within.Mean(), 4},
		"later counts for more": {recent.Mean(), 6 / (1 + 11.0/12)},
		"belief's mean":         {belief.Mean, -5},
		"belief's variance":     {belief.Variance, 18},
		"lower median":          {Median([]float64{4, 1, 3, 2}), 2},
		"median distance":       {distance, 4},
		"values off the centre": {float64(count), 3},
	} {
		if !(math.Abs(c.got-c.want) < 1e-8) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestFadeLeavesNoSubnormalNumber(t *testing.T) {
	usual, tiny := -8.0, 1e-300
	Fade(0.25, &usual, &tiny)
	if usual != -2 || tiny != 0 {
		t.Errorf("got %v and %v", usual, tiny)
	}
}
