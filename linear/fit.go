package linear

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/internal/maths/setting"
	"github.com/ballast-bandits/ballast/robust"
)

// By default a fit waits until det H and the number of samples have both grown
// by these factors. The first alone is met every round while d is large.
const defaultRefit, defaultSampleGrowth = 1.1, 1.05

// estimate sets θ once H holds the latest sample.
func (m *Model) estimate(latest robust.Sample) (err error) {
	o := &m.options
	if o.Algorithm == HvtUCB {
		m.step(latest)
		return nil
	}
	information := m.information()
	if m.keepsSamples() && !m.due(information) {
		if o.Refit == 0 && o.Algorithm != TOFU {
			m.step(latest)
		}
		return nil
	}
	m.fittedAt, m.fittedOn = information, m.rounds
	switch o.Algorithm {
	case AdaOFUL, HeavyOFUL:
		m.theta, err = robust.Huber{Ridge: o.Ridge, Ball: o.Ball, Piecewise: o.Algorithm == HeavyOFUL}.Fit(m.samples, m.theta)
	case TOFU:
		m.theta, err = m.fitTruncated()
	default:
		m.theta = m.fitRidge()
	}
	return err
}

// due reports whether the schedule calls for a fit to every sample.
func (m *Model) due(information float64) bool {
	refit := m.options.Refit
	if refit == 0 && float64(m.rounds) < defaultSampleGrowth*float64(m.fittedOn) {
		return false
	}
	return refit == 1 || information-m.fittedAt >= math.Log(cmp.Or(refit, defaultRefit))
}

func (m *Model) fitRidge() []float64 {
	theta := slices.Clone(m.moment)
	m.gram.Solve(theta)
	if m.options.isWeighted() && linalg.Norm(theta) > m.options.Ball {
		gradient := slices.Clone(m.moment)
		linalg.Scale(gradient, -1)
		new(linalg.Cholesky).StepInBall(theta, m.gram.Matrix(), gradient, make([]float64, len(theta)), m.options.Ball)
	}
	return theta
}

// stretchBall leaves room for a unit in each coordinate, and for θ to double.
func (m *Model) stretchBall() {
	m.options.Ball = min(max(math.Sqrt(m.dimension()), 2*linalg.Norm(m.theta)), setting.Largest)
}

// rescaled returns a copy whose rewards are factor times as large. H stays, so
// each σ so far keeps its ratio to the unit.
func (m *Model) rescaled(factor float64) *Model {
	next := m.grown(0)
	next.samples = slices.Clone(m.samples)
	for i := range next.samples {
		next.samples[i].Y *= factor
	}
	linalg.Scale(next.moment, factor)
	// A unit that shrinks much was set by an outlier, and so was the estimate.
	linalg.Scale(next.theta, min(factor, max(1, m.options.Ball/linalg.Norm(m.theta))))
	next.fittedAt, next.fittedOn = 0, 0
	return &next
}

// discounted returns a copy in which every σ so far is factor times as large.
func (m *Model) discounted(factor float64) *Model {
	next, d, keep := m.grown(0), len(m.theta), 1/factor/factor
	next.samples = slices.Clone(m.samples)
	for i := range next.samples {
		next.samples[i].Sigma = min(factor*next.samples[i].Sigma, math.MaxFloat64)
	}
	linalg.Scale(next.moment, keep)
	gram := m.gram.Matrix()
	linalg.Scale(gram, keep)
	next.gram.Factor(gram, d, (1-keep)*m.options.Ridge)
	next.fittedAt, next.fittedOn = 0, 0
	return &next
}
