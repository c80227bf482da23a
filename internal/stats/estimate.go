package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/maths/psi"
)

// Estimate is a policy's value, and that less its baseline's.
type Estimate struct {
	Value, Lift Interval
}

// ratios is the estimate by plain sums. Each error is the function that gives a
// unit's first-order part in the estimate's error: the delta method.
type ratios struct {
	value, lift           float64
	valueError, liftError Sums
}

func (s *Sample) ratios() ratios {
	s.chooseOrigin()
	total := s.sum()
	mass, count := total.Mass, total.Count
	value, baseline := total.Term/mass, total.Reward/count
	return ratios{
		value:      value + s.origin,
		lift:       value - baseline,
		valueError: Sums{1 / mass, -value / mass, 0, 0},
		liftError:  Sums{1 / mass, -value / mass, -1 / count, baseline / count},
	}
}

// Plain returns the estimate by plain sums, with Student's intervals.
func (s *Sample) Plain(confidence float64) Estimate {
	r := s.ratios()
	if s.Units() < 2 || math.IsNaN(r.value) {
		return Estimate{Unbounded(r.value), Unbounded(r.lift)}
	}
	n := float64(s.Units())
	quantile := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile((1 + confidence) / 2)
	radius := func(form Sums) float64 { return quantile * math.Sqrt(s.squares(form)*n/(n-1)) }
	if math.IsNaN(r.lift) {
		return Estimate{Around(r.value, radius(r.valueError)), Unbounded(r.lift)}
	}
	return Estimate{Around(r.value, radius(r.valueError)), Around(r.lift, radius(r.liftError))}
}

// Catoni returns Catoni's estimates and intervals. Each unit's Mass must equal
// its Count, and be positive.
func (s *Sample) Catoni(confidence float64) Estimate {
	if s.Units() < 2 {
		return s.Plain(confidence)
	}
	s.chooseOrigin()
	return Estimate{
		Value: s.catoni(Sums{Term: 1}, confidence).Shift(s.origin),
		Lift:  s.catoni(Sums{Term: 1, Reward: -1}, confidence),
	}
}

// catoni returns Catoni's estimate of the mean, for each row, of a linear
// function of the units, with the interval of robust.Mean.
//
// The interval uses the standard deviation of all the units, so it is wide
// whenever one of them leaves the mean in doubt. The estimate uses that of all
// but the furthest, so that no single unit can raise its own influence. Leaving
// out more would pull the estimate of a rare reward towards the median. So
// would a larger θ than the estimate's 2/(σ√n).
func (s *Sample) catoni(form Sums, confidence float64) Interval {
	mean, deviation := s.spread(form)
	if deviation == 0 {
		return Around(mean, 0)
	}
	n := float64(s.Units())
	theta, bound := psi.Tuning(n, deviation, confidence)
	low, high := s.root(form, theta, bound, mean), s.root(form, theta, -bound, mean)

	furthest, _ := s.furthest(centered(form, mean))
	start, scale := s.without(furthest).spread(form)
	if !(scale > 0) {
		start, scale = mean, deviation
	}
	estimate := s.root(form, 2/(scale*math.Sqrt(n)), 0, start)
	return Interval{estimate, min(low, estimate), max(high, estimate)}
}

// centered returns form less mean for each row.
func centered(form Sums, mean float64) Sums {
	form.Count -= mean
	return form
}

// spread returns form's mean for each row, and its deviation between units.
func (s *Sample) spread(form Sums) (mean, deviation float64) {
	total := s.sum()
	mean = form.dot(total) / total.Count
	return mean, math.Sqrt(s.squares(centered(form, mean)) / float64(s.Units()-1))
}

// root returns the x at which Σψ(θ·(form − x·Count)) = target.
func (s *Sample) root(form Sums, theta, target, start float64) float64 {
	groups := make([]psi.Group, 0, len(s.kept)+1)
	for _, u := range s.kept {
		groups = append(groups, psi.Group{Sum: form.dot(u.less(s.origin)), Weight: u.Count, Copies: 1})
	}
	if n := float64(s.bodyUnits); n > 0 {
		groups = append(groups, psi.Group{Sum: form.dot(s.body) / n, Weight: s.body.Count / n, Copies: n})
	}
	return psi.GroupRoot(groups, theta, target, start)
}
