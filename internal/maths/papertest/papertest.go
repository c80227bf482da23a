// Package papertest is slow, plain arithmetic for the tests that transcribe Li
// and Sun's pseudocode. It shares no code with the algorithms under test.
package papertest

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Identity returns λI.
func Identity(d int, lambda float64) *mat.SymDense {
	h := mat.NewSymDense(d, nil)
	for i := range d {
		h.SetSym(i, i, lambda)
	}
	return h
}

// Solve returns H⁻¹x. It panics if H is singular.
func Solve(h mat.Matrix, x []float64) []float64 {
	var solution mat.VecDense
	if err := solution.SolveVec(h, mat.NewVecDense(len(x), x)); err != nil {
		panic(err)
	}
	return solution.RawVector().Data
}

// InverseNorm returns √(xᵀH⁻¹x).
func InverseNorm(h mat.Matrix, x []float64) float64 { return math.Sqrt(floats.Dot(x, Solve(h, x))) }

// Sample is one term of the loss (2.4).
type Sample struct {
	Phi           []float64
	Y, Sigma, Tau float64
}

// Huber minimises (2.4) over a ball by reweighted least squares. Each pass
// raises the ridge, by bisection, until its solution is inside.
func Huber(samples []Sample, lambda, ball float64) []float64 {
	d := len(samples[0].Phi)
	theta := make([]float64, d)
	for {
		gram, moment := Identity(d, lambda), make([]float64, d)
		for _, s := range samples {
			z := (s.Y - floats.Dot(s.Phi, theta)) / s.Sigma
			weight := 1 / math.Hypot(1, z/s.Tau) / (s.Sigma * s.Sigma)
			gram.SymRankOne(gram, weight, mat.NewVecDense(d, s.Phi))
			floats.AddScaled(moment, weight*s.Y, s.Phi)
		}
		next := Solve(gram, moment)
		if floats.Norm(next, 2) > ball {
			low, high := 0.0, floats.Norm(moment, 2)/ball
			for range 50 {
				extra := (low + high) / 2
				raised := Identity(d, extra)
				raised.AddSym(raised, gram)
				next = Solve(raised, moment)
				if floats.Norm(next, 2) > ball {
					low = extra
				} else {
					high = extra
				}
			}
		}
		if floats.Distance(next, theta, 2) < 1e-10 {
			return next
		}
		theta = next
	}
}
