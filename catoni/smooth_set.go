package catoni

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

// smoothSet is a Set of a model's functions. It takes V to second order, as
// (θ − θ̂)ᵀH(θ − θ̂) with H = Σ weight·∇f∇fᵀ + ridge·I at the estimate θ̂. The
// ridge does the work of a ball whose size is known only roughly.
type smoothSet struct {
	model model
	ball  float64
	ridge float64
	gram  *linalg.Cholesky // H

	estimate []float64
	radius   float64 // infinite while the set is the whole class
}

// newSmoothSet returns the set for parameters of about the given size.
func newSmoothSet(m model, size, ball, lambda float64) *smoothSet {
	return &smoothSet{model: m, ball: ball, ridge: lambda / square(size), gram: new(linalg.Cholesky), radius: math.Inf(1)}
}

func (s *smoothSet) Add(x []float64, weight float64) {
	_, gradient := s.model.tangent(s.estimate, x)
	addSample(s.gram, gradient, weight, s.ridge)
}

// step moves the estimate for a sample that has just been added, as recursive
// least squares would, but by no more than β standard errors.
func (s *smoothSet) step(x []float64, reward, weight, radius float64) {
	value, gradient := s.model.tangent(s.estimate, x)
	move := padded(gradient, s.gram.Size())
	linalg.Scale(move, weight*(reward-value))
	s.gram.Whiten(move)
	shorten(move, radius)
	s.gram.BackSolve(move)
	linalg.AddScaled(move, 1, s.estimate)
	shorten(move, s.ball)
	if linalg.Finite(move) {
		s.estimate = move
	}
}

func (s *smoothSet) Coefficient(x []float64, _ bool) float64 {
	_, gradient := s.model.tangent(s.estimate, x)
	return inverseNorm(s.gram, gradient, s.ridge)
}

func (s *smoothSet) Estimate(x []float64) float64 {
	value, _ := s.model.tangent(s.estimate, x)
	return value
}

func (s *smoothSet) Extreme(x []float64, sign float64) float64 {
	return s.within(s.radius, x, sign)
}

// within is Extreme for any radius. It takes the θ of the ellipsoid that is
// furthest along the gradient, which is exact for a link.
func (s *smoothSet) within(radius float64, x []float64, sign float64) float64 {
	if math.IsInf(radius, 1) {
		return radius
	}
	value, gradient := s.model.tangent(s.estimate, x)
	width := inverseNorm(s.gram, gradient, s.ridge)
	if isLinear(s.model) || width == 0 {
		return sign*value + radius*width
	}
	n := s.gram.Size()
	theta := padded(gradient, n)
	s.gram.Solve(theta[:n])
	linalg.Scale(theta[n:], 1/s.ridge)
	linalg.Scale(theta, sign*radius/width)
	linalg.AddScaled(theta, 1, s.estimate)
	shorten(theta, s.ball)
	if far, _ := s.model.tangent(theta, x); sign*far > sign*value {
		return sign * far
	}
	return sign * value
}

func (s *smoothSet) Fit(problem *Problem) float64 {
	n, on := s.gram.Size(), s.model.on(problem.Points)
	start := problem.huberStart(s.model, on, robust.Huber{Ridge: s.ridge, Ball: s.ball}, padded(s.estimate, n))
	if !isLinear(s.model) { // the gradients have moved with the estimate
		gram := make([]float64, n*n)
		for i, x := range problem.Points {
			_, gradient := s.model.tangent(start, x)
			linalg.AddOuter(gram, n, problem.Weights[i], gradient)
		}
		if !linalg.Finite(gram) {
			return math.Inf(1) // the old set stays
		}
		s.gram.Factor(gram, n, s.ridge)
	}
	var worst float64
	s.estimate, worst = newSearch(problem, on, neighbourhood{s.gram, start, problem.reach, s.ball}, neighbourhoodTurns).solve(start)
	s.radius = math.Sqrt(problem.SquaredRadius)
	return worst
}
