package linalg

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// pivotFloor is the share of a diagonal entry below which a pivot is rounding
// error.
const pivotFloor = 1e-14

// Cholesky is a positive definite matrix A, kept as the upper triangular R
// with A = RᵀR. The zero value has no rows. Methods that only read it are safe
// for concurrent use.
type Cholesky struct {
	n int
	r []float64
}

// NewCholesky returns the n×n matrix ridge·I.
func NewCholesky(n int, ridge float64) *Cholesky {
	c := new(Cholesky)
	c.Grow(n, ridge)
	return c
}

// Size returns the number of rows.
func (c *Cholesky) Size() int { return c.n }

// row returns row i of R from its diagonal on.
func (c *Cholesky) row(i int) []float64 { return c.r[i*c.n+i : (i+1)*c.n] }

// Clone returns a copy.
func (c *Cholesky) Clone() *Cholesky { return &Cholesky{c.n, slices.Clone(c.r)} }

// Grow extends A to n rows, if it has fewer, with ridge on the new diagonal.
func (c *Cholesky) Grow(n int, ridge float64) {
	if n <= c.n {
		return
	}
	grown := Cholesky{n, make([]float64, n*n)}
	for i := range n {
		if i < c.n {
			copy(grown.row(i), c.row(i))
		} else {
			grown.row(i)[0] = math.Sqrt(ridge)
		}
	}
	*c = grown
}

// Factor sets A to a + shift·I, for a symmetric n×n matrix a, in O(n³). It
// reports whether that is positive definite to working precision. If not, A is
// a definite matrix with a larger diagonal, which still serves a Newton step.
func (c *Cholesky) Factor(a []float64, n int, shift float64) (definite bool) {
	c.n, c.r = n, append(c.r[:0], a[:n*n]...)
	definite = true
	for i := range n {
		row := c.row(i)
		row[0] += shift
		if floor := max(pivotFloor*(a[i*n+i]+shift), 1e-300); !(row[0] > floor) {
			row[0], definite = floor, false
		}
		Scale(row, 1/math.Sqrt(row[0]))
		for j := 1; j < len(row); j++ {
			if row[j] != 0 {
				AddScaled(c.row(i+j), -row[j], row[j:])
			}
		}
	}
	return definite
}

// Update adds xxᵀ to A by Givens rotations, in O(n²). It overwrites x, which
// must be finite.
func (c *Cholesky) Update(x []float64) {
	for i := range c.n {
		if x[i] == 0 {
			continue
		}
		row := c.row(i)
		pivot := math.Hypot(row[0], x[i])
		cos, sin := row[0]/pivot, x[i]/pivot
		row[0] = pivot
		rest := x[i:][:len(row)]
		for j := 1; j < len(row); j++ {
			row[j], rest[j] = cos*row[j]+sin*rest[j], cos*rest[j]-sin*row[j]
		}
	}
}

// Whiten replaces x with R⁻ᵀx, whose length is √(xᵀA⁻¹x).
func (c *Cholesky) Whiten(x []float64) {
	for i := range c.n {
		if x[i] != 0 {
			row := c.row(i)
			x[i] /= row[0]
			AddScaled(x[i+1:], -x[i], row[1:])
		}
	}
}

// BackSolve replaces x with R⁻¹x. It turns a standard normal vector into one
// with covariance A⁻¹.
func (c *Cholesky) BackSolve(x []float64) {
	for i := c.n - 1; i >= 0; i-- {
		row := c.row(i)
		x[i] = (x[i] - Dot(row[1:], x[i+1:])) / row[0]
	}
}

// Stretch replaces x with Rx, whose length is √(xᵀAx). It undoes BackSolve.
func (c *Cholesky) Stretch(x []float64) {
	for i := range c.n {
		x[i] = Dot(c.row(i), x[i:])
	}
}

// Solve replaces x with A⁻¹x.
func (c *Cholesky) Solve(x []float64) {
	c.Whiten(x)
	c.BackSolve(x)
}

// InverseNorm returns √(xᵀA⁻¹x). It overwrites work, which may be x itself.
func (c *Cholesky) InverseNorm(x, work []float64) float64 {
	work = work[:c.n]
	copy(work, x)
	c.Whiten(work)
	return Norm(work)
}

// Norm returns √(xᵀAx).
func (c *Cholesky) Norm(x []float64) float64 {
	norm := 0.0
	for i := range c.n {
		norm = math.Hypot(norm, Dot(c.row(i), x[i:]))
	}
	return norm
}

// LogDet returns log det A.
func (c *Cholesky) LogDet() float64 {
	sum := 0.0
	for i := range c.n {
		sum += math.Log(c.row(i)[0])
	}
	return 2 * sum
}

// Matrix returns A as a new symmetric matrix, in O(n³).
func (c *Cholesky) Matrix() []float64 {
	a := make([]float64, c.n*c.n)
	for i := range c.n {
		AddOuter(a[i*c.n+i:], c.n, 1, c.row(i))
	}
	return a
}

// Code writes or reads the matrix.
func (c *Cholesky) Code(codec *modelfile.Codec) {
	n := codec.Len(c.n, 8)
	codec.Floats(&c.r)
	if !codec.Reading() || !codec.Require(len(c.r) == n*n, "matrix size") {
		return
	}
	c.n = n
	for i := range n {
		codec.Require(c.row(i)[0] > 0 && Finite(c.row(i)), "matrix")
	}
}
