package catoni

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/ellipsoid"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

// linearSet is a Set of functions ⟨θ, x⟩: the θ in a ball that are also in the
// ellipsoid of the latest fit. A short point ends in zeros.
type linearSet struct {
	ball  float64          // B
	ridge float64          // λ/4B²
	gram  *linalg.Cholesky // Σ weight·xxᵀ + ridge·I

	estimate   []float64
	confidence *ellipsoid.InBall // nil for the whole ball
}

func newLinearSet(ball, lambda float64) *linearSet {
	return &linearSet{ball: ball, ridge: lambda / square(2*ball), gram: new(linalg.Cholesky)}
}

func (s *linearSet) Add(x []float64, weight float64) { addSample(s.gram, x, weight, s.ridge) }

// Coefficient is exact for the whole ball, and so an upper bound for the set.
func (s *linearSet) Coefficient(x []float64, _ bool) float64 { return inverseNorm(s.gram, x, s.ridge) }

func (s *linearSet) Estimate(x []float64) float64 {
	return linalg.Dot(x[:min(len(x), len(s.estimate))], s.estimate)
}

func (s *linearSet) Extreme(x []float64, sign float64) float64 {
	if s.confidence == nil {
		return s.ball * linalg.Norm(x)
	}
	return s.confidence.Support(x, sign)
}

func (s *linearSet) Fit(problem *Problem) float64 {
	n := s.gram.Size()
	gram := make([]float64, n*n)
	for i, x := range problem.Points {
		linalg.AddOuter(gram, n, problem.Weights[i], x)
	}
	axes, ok := ellipsoid.NewAxes(gram, n, 0)
	if !ok {
		return math.Inf(1) // the old set stays
	}
	on := link(nil).on(problem.Points)
	start := problem.huberStart(link(nil), on, robust.Huber{Ridge: s.ridge, Ball: s.ball}, padded(s.estimate, n))
	var worst float64
	s.estimate, worst = newSearch(problem, on, wholeBall{axes, s.ball, s.ridge}, ballTurns).solve(start)
	if !math.IsInf(problem.SquaredRadius, 1) {
		s.confidence = ellipsoid.NewInBall(axes, 0, s.estimate, math.Sqrt(problem.SquaredRadius), s.ball)
	}
	return worst
}

// addSample adds weight·xxᵀ to a matrix that is ridge·I on new coordinates.
func addSample(gram *linalg.Cholesky, x []float64, weight, ridge float64) {
	gram.Grow(len(x), ridge)
	scaled := padded(x, gram.Size())
	linalg.Scale(scaled, math.Sqrt(weight))
	if linalg.Finite(scaled) {
		gram.Update(scaled)
	}
}

// inverseNorm returns ‖x‖ in the norm of that matrix's inverse.
func inverseNorm(gram *linalg.Cholesky, x []float64, ridge float64) float64 {
	n := gram.Size()
	x = padded(x, n)
	return math.Hypot(gram.InverseNorm(x[:n], x[:n]), linalg.Norm(x[n:])/math.Sqrt(ridge))
}

// padded returns a copy of x with at least n entries.
func padded(x []float64, n int) []float64 {
	long := make([]float64, max(n, len(x)))
	copy(long, x)
	return long
}
