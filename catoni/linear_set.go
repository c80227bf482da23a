package catoni

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/ellipsoid"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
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

func (s *linearSet) Add(x []float64, weight float64) {
	s.gram.Grow(len(x), s.ridge)
	scaled := padded(x, s.gram.Size())
	linalg.Scale(scaled, math.Sqrt(weight))
	if linalg.Finite(scaled) {
		s.gram.Update(scaled)
	}
}

// Coefficient is exact for the whole ball, and so an upper bound for the set.
func (s *linearSet) Coefficient(x []float64, _ bool) float64 {
	n := s.gram.Size()
	x = padded(x, n)
	return math.Hypot(s.gram.InverseNorm(x[:n], x[:n]), linalg.Norm(x[n:])/math.Sqrt(s.ridge))
}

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
	search := linearSearch{problem: problem, axes: axes, ball: s.ball, ridge: s.ridge, random: rand.New(rand.NewPCG(problem.Seed, 0))}
	var worst float64
	s.estimate, worst = search.solve(padded(s.estimate, n))
	if !math.IsInf(problem.SquaredRadius, 1) {
		s.confidence = ellipsoid.NewInBall(axes, 0, s.estimate, math.Sqrt(problem.SquaredRadius), s.ball)
	}
	return worst
}

// padded returns a copy of x with at least n entries.
func padded(x []float64, n int) []float64 {
	return append(slices.Clone(x), make([]float64, max(0, n-len(x)))...)
}
