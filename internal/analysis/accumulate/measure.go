package accumulate

import "github.com/ballast-bandits/ballast/internal/maths/stats"

// Measure compares the rewards of two ways to play, on the rows that it is given.
type Measure struct {
	Estimator     stats.Estimator
	Comparison    stats.Comparison
	Own, Baseline stats.Support
}

// NewMeasure returns an empty measure by the design's estimator.
func (d *Design) NewMeasure() Measure {
	return Measure{Estimator: d.Estimator, Comparison: stats.NewComparison(d.Models[0].Mean)}
}

// Add takes in a row, unless a policy was not there to play it. [Measure.EndUnit]
// must come between the rows of two units.
func (m *Measure) Add(d *Design, r *Row, own, baseline Play) {
	if own.Direct == nil || baseline.Direct == nil {
		return
	}
	a, b := d.score(m.Estimator, r, own, 0), d.score(m.Estimator, r, baseline, 0)
	m.Comparison.Add(r.Line, r.Weight, &a, &b)
	m.Own.Add(r.Weight, own.Ratio, r.Reward)
	m.Baseline.Add(r.Weight, baseline.Ratio, r.Reward)
}

// EndUnit follows the last row of a unit. It does nothing if none was added.
func (m *Measure) EndUnit() {
	m.Comparison.EndUnit()
	m.Own.EndUnit()
	m.Baseline.EndUnit()
}

// Merge takes in the units that other has ended.
func (m *Measure) Merge(other *Measure) {
	m.Comparison.Merge(&other.Comparison)
	m.Own.Merge(other.Own)
	m.Baseline.Merge(other.Baseline)
}

// PolicySums are one policy's, against the baseline.
type PolicySums struct {
	Measure
	Metrics []stats.Comparison
	// Checks measure, for each outcome, how far its model moves the policy's
	// estimate from the model-free one. Self-normalised less doubly robust is about
	//
	//	Σwq / Σw − mean(d),
	//
	// which holds no outcome. Its mean is 0 however wrong the model is, so long as
	// the probabilities are right and the context precedes the action.
	Checks []stats.Comparison
	// Fallbacks counts a target's rows by their reason.
	Fallbacks [fallbacks]int
}

// NewPolicySums returns the sums of no rows, without checks.
func (d *Design) NewPolicySums() PolicySums {
	s := PolicySums{Measure: d.NewMeasure()}
	for i := range d.Metrics {
		s.Metrics = append(s.Metrics, stats.NewComparison(d.typical(&d.Metrics[i])))
	}
	return s
}

// Add is [Measure.Add] for the metrics too.
func (s *PolicySums) Add(d *Design, r *Row, own, baseline Play) {
	if own.Direct == nil || baseline.Direct == nil {
		return
	}
	s.Measure.Add(d, r, own, baseline)
	s.Fallbacks[own.Fallback]++
	for i := range s.Metrics {
		a, b := d.scoreMetric(r, own, &d.Metrics[i]), d.scoreMetric(r, baseline, &d.Metrics[i])
		s.Metrics[i].Add(r.Line, r.Weight, &a, &b)
	}
	for o := range s.Checks {
		a := stats.SNIPS.Score(d.ratio(stats.SNIPS, own), stats.Outcome{Observed: r.Predicted(r.Played)[o]})
		b := stats.SNIPS.Score(1, stats.Outcome{Observed: own.Direct[o]})
		s.Checks[o].Add(r.Line, r.Weight, &a, &b)
	}
}

// EndUnit follows the last row of a unit.
func (s *PolicySums) EndUnit() {
	s.Measure.EndUnit()
	for i := range s.Metrics {
		s.Metrics[i].EndUnit()
	}
	for i := range s.Checks {
		s.Checks[i].EndUnit()
	}
}

func (s *PolicySums) merge(other *PolicySums) {
	s.Merge(&other.Measure)
	for i := range s.Metrics {
		s.Metrics[i].Merge(&other.Metrics[i])
	}
	for i := range s.Checks {
		s.Checks[i].Merge(&other.Checks[i])
	}
	for i, rows := range other.Fallbacks {
		s.Fallbacks[i] += rows
	}
}

// Weights are the sums of one action's inverse probability w, on some rows that offer it.
type Weights struct {
	Offered, Played float64 // Σ1 and Σw
	// Two estimates of the variance of Σw, of which each can be too low by luck.
	Observed, Expected float64 // Σ(w − 1)² and Σw(w − 1)
}

// Weights returns a row's part in those of a fixed action that it offers.
func (r *Row) Weights(fixed int) Weights {
	w, weight := 0.0, r.Weight
	if fixed == r.Played {
		w = 1 / r.Chance
	}
	return Weights{weight, weight * w, weight * weight * (w - 1) * (w - 1), weight * weight * w * (w - 1)}
}

// Plus adds a multiple of other.
func (w Weights) Plus(scale float64, other Weights) Weights {
	return Weights{w.Offered + scale*other.Offered, w.Played + scale*other.Played, w.Observed + scale*other.Observed, w.Expected + scale*other.Expected}
}

// Variance is the larger estimate.
func (w Weights) Variance() float64 { return max(w.Observed, w.Expected) }
