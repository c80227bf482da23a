package stats

import (
	"math"
	"testing"
)

// The values are 1e9 + (0, 0, 1, 3, 6), with deviations of −2, −2, −1, 1 and 4.
func TestMomentsMergeFarFromZero(t *testing.T) {
	values := []float64{0, 6, 1, 0, 3}
	for cut := range values {
		var parts [2]Moments
		for i, v := range values {
			parts[min(i/(cut+1), 1)].Add(1e9 + v)
		}
		m := parts[0]
		m.Merge(parts[1])
		if m.Count != 5 || math.Abs(m.Mean-1e9-2)+math.Abs(m.Squares-26)+math.Abs(m.Cubes-48) > 1e-4 {
			t.Errorf("cut after %d: %+v", cut, m)
		}
	}
}

func TestRatiosHaveTheirSlopes(t *testing.T) {
	total, nudge := Sums{30, 10, -16, 8}, Sums{1, 2, 3, -1}
	moved := total
	moved.Add(1e-6, nudge)
	before, after := total.Ratios(), moved.Ratios()
	if before.Lift.Estimate != 5 || before.Relative.Estimate != 2.5 {
		t.Errorf("%+v", before)
	}
	for _, pair := range [][2]Linear{{before.Value, after.Value}, {before.Lift, after.Lift}, {before.Relative, after.Relative}} {
		if got, want := pair[0].Error(nudge), (pair[1].Estimate-pair[0].Estimate)/1e-6; math.Abs(got-want) > 1e-4 {
			t.Errorf("the slope gives %v, and a step %v", got, want)
		}
	}
}
