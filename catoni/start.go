package catoni

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

const gaussNewtonSteps, mostHalvings = 8, 10

// huberThreshold returns the τ of a search's robust start. It grows with the
// sample, from the scale of the residuals of a function with these values.
func (p *Problem) huberThreshold(values []float64, dimension int) float64 {
	residuals := make([]float64, len(p.Points))
	for i, y := range p.Rewards {
		residuals[i] = (y - values[i]) * math.Sqrt(p.Weights[i])
	}
	scale, err := robust.Scale(residuals)
	if err != nil || scale == 0 || p.leastSquares {
		return math.Inf(1)
	}
	if p.measured {
		scale = min(scale, 1)
	}
	n := float64(len(residuals))
	return scale * math.Sqrt(n/(float64(dimension)+math.Log(n)))
}

// huberStart returns the Huber fit of a model, from the last estimate. That is
// one regression for a linear model, and otherwise Gauss and Newton's method.
func (p *Problem) huberStart(m model, on surface, huber robust.Huber, theta []float64) []float64 {
	tau := p.huberThreshold(on.values(theta), len(theta))
	cost := func(theta []float64) float64 {
		sum := huber.Ridge * linalg.Dot(theta, theta) / 2
		for i, value := range on.values(theta) {
			z := (p.Rewards[i] - value) * math.Sqrt(p.Weights[i])
			sum += z * z / (1 + math.Hypot(1, z/tau))
		}
		return sum
	}
	samples := make([]robust.Sample, len(p.Points))
	for range gaussNewtonSteps {
		for i, x := range p.Points {
			samples[i] = robust.Sample{X: x, Y: p.Rewards[i], Sigma: 1 / math.Sqrt(p.Weights[i]), Tau: tau}
			if !isLinear(m) {
				value, gradient := m.tangent(theta, x)
				samples[i].X, samples[i].Y = gradient, p.Rewards[i]-value+linalg.Dot(gradient, theta)
			}
		}
		next, err := huber.Fit(samples, theta)
		if err != nil {
			break // the samples overflow, and any start is as good
		}
		if isLinear(m) {
			return next
		}
		before, after := cost(theta), cost(next)
		for halvings := 0; !(after <= before); halvings++ {
			if halvings == mostHalvings {
				return theta
			}
			linalg.AddScaled(next, 1, theta)
			linalg.Scale(next, 0.5)
			after = cost(next)
		}
		theta = next
		if before-after < searchTolerance*square(p.reach) {
			break
		}
	}
	return slices.Clone(theta)
}

func isLinear(m model) bool {
	g, ok := m.(link)
	return ok && g == nil
}
