package stats

import "math"

// Linear is an estimate with its slope in the total of some [Sums].
type Linear struct {
	Estimate float64
	Slope    Sums
}

// Error is a unit's or a batch's first-order part in the estimate's error: the
// delta method. The parts add up to 0, and their squares to about the variance.
func (l Linear) Error(part Sums) float64 { return l.Slope.dot(part) }

// Ratios compares a policy's ratio of sums with its baseline's. A mean for each
// decision is the ratio whose denominator counts the decisions.
type Ratios struct {
	Value, Baseline Linear
	// Lift is Value less Baseline, and Relative is that over Baseline's size.
	Lift, Relative Linear
}

// Ratios compares Term/Mass with Reward/Count, where v is the total of all units.
func (v Sums) Ratios() Ratios {
	value, baseline := v.Term/v.Mass, v.Reward/v.Count
	r := Ratios{
		Value:    Linear{value, Sums{Term: 1 / v.Mass, Mass: -value / v.Mass}},
		Baseline: Linear{baseline, Sums{Reward: 1 / v.Count, Count: -baseline / v.Count}},
	}
	r.Lift = Linear{value - baseline, r.Value.Slope}
	r.Lift.Slope.Add(-1, r.Baseline.Slope)
	r.Relative.Estimate = r.Lift.Estimate / math.Abs(baseline)
	r.Relative.Slope.Add(1/math.Abs(baseline), r.Lift.Slope)
	r.Relative.Slope.Add(-r.Relative.Estimate/baseline, r.Baseline.Slope)
	return r
}
