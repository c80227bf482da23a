// Package ellipsoid maximises a linear function over the part of a ball that
// lies in an ellipsoid, which is a linear bandit's confidence set.
package ellipsoid

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// Axes are the eigenvectors of a symmetric matrix, by rising eigenvalue.
type Axes struct {
	Values  []float64
	Vectors [][]float64
}

// NewAxes decomposes an n×n matrix whose eigenvalues are known to be at least
// floor. It reports false if the matrix has overflowed.
func NewAxes(matrix []float64, n int, floor float64) (Axes, bool) {
	if n == 0 {
		return Axes{}, true
	}
	var eigen mat.EigenSym
	if !linalg.Finite(matrix) || !eigen.Factorize(mat.NewSymDense(n, matrix), true) {
		return Axes{}, false
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	a := Axes{Values: eigen.Values(nil)}
	for i := range n {
		a.Values[i] = max(a.Values[i], floor)
		a.Vectors = append(a.Vectors, mat.Col(nil, i, &vectors))
	}
	return a, true
}

// Along returns x's coordinates along the axes. A short x ends in zeros, and
// the rest of a long one is left out.
func (a Axes) Along(x []float64) []float64 {
	coordinates := make([]float64, len(a.Vectors))
	for i, vector := range a.Vectors {
		coordinates[i] = linalg.Dot(x[:min(len(x), len(vector))], vector)
	}
	return coordinates
}

// Combine is the inverse of Along.
func (a Axes) Combine(coordinates []float64) []float64 {
	x := make([]float64, len(a.Vectors))
	for i, vector := range a.Vectors {
		linalg.AddScaled(x, coordinates[i], vector)
	}
	return x
}

// InBall is the θ with ‖θ‖ ≤ B and (θ − center)ᵀA(θ − center) ≤ β². It is kept
// along A's axes and in units of B, as the u with ‖u‖ ≤ 1 and
// Σ stiffness·(u − center)² ≤ 1. One last axis stands for the coordinates that
// A does not have.
type InBall struct {
	axes              Axes
	ball              float64
	stiffness, center []float64
}

// NewInBall returns the set for the A that has these axes, and the eigenvalue
// beyond on any further coordinates. The center must be in the ball.
func NewInBall(axes Axes, beyond float64, center []float64, radius, ball float64) *InBall {
	s := &InBall{axes, ball, append(slices.Clone(axes.Values), beyond), append(axes.Along(center), 0)}
	linalg.Scale(s.stiffness, min(ball/radius*ball/radius, 1e100))
	linalg.Scale(s.center, 1/ball)
	return s
}

// Support returns the greatest sign·⟨x, θ⟩ in the set.
//
// Any blend of the two inequalities describes an ellipsoid that holds the set,
// and by duality the least of their maxima is the answer. Bisection finds it:
// the blend needs more of whichever inequality its maximiser breaks.
func (s *InBall) Support(x []float64, sign float64) float64 {
	length := linalg.Norm(x)
	if length == 0 {
		return 0
	}
	direction := append(s.axes.Along(x), linalg.Norm(x[min(len(x), len(s.axes.Values)):]))
	linalg.Scale(direction, sign/length)

	least, low, high := 1.0, -100.0, 100.0 // the logarithm of the ball's weight
	for high-low > 1e-6 {
		middle := (low + high) / 2
		value, outside := s.blendedMaximum(direction, math.Exp(middle))
		if value < least {
			least = value
		}
		if outside {
			low = middle
		} else {
			high = middle
		}
	}
	return s.ball * length * least
}

// blendedMaximum maximises ⟨u, direction⟩ subject to
// Σ stiffness·(u − center)² + weight·‖u‖² ≤ 1 + weight. It also reports whether
// the maximiser is outside the ball.
func (s *InBall) blendedMaximum(direction []float64, weight float64) (value float64, outside bool) {
	room, spread := 1+weight, 0.0
	for i, stiffness := range s.stiffness {
		give := 1 / (stiffness + weight)
		room -= weight * s.center[i] * s.center[i] * stiffness * give
		spread += direction[i] * direction[i] * give
	}
	stretch := math.Sqrt(max(room, 0) / spread)
	var inBall, inEllipsoid float64
	for i, stiffness := range s.stiffness {
		offset := (stretch*direction[i] - weight*s.center[i]) / (stiffness + weight)
		u := s.center[i] + offset
		value += u * direction[i]
		inBall += u * u
		inEllipsoid += stiffness * offset * offset
	}
	// One sum is above 1 and the other below. At an extreme weight one of them
	// rounds to 1, so they are compared with each other.
	return value, inBall > inEllipsoid
}
