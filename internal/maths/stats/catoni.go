package stats

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/psi"
)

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
	groups := make([]psi.Group, 0, len(s.Kept)+1)
	for _, u := range s.Kept {
		groups = append(groups, psi.Group{Sum: form.dot(u.less(s.Origin)), Weight: u.Count, Copies: 1})
	}
	if n := float64(s.BodyUnits); n > 0 {
		groups = append(groups, psi.Group{Sum: form.dot(s.Body) / n, Weight: s.Body.Count / n, Copies: n})
	}
	return psi.GroupRoot(groups, theta, target, start)
}
