// Package linalg holds the small dense kernels that run on every decision.
// A matrix is a slice in row order, and of a symmetric one only the upper
// triangle is read or written. Callers own the buffers and check the lengths.
package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// longVector is the length from which a call to assembly pays.
const longVector = 16

// Dot returns Σ xᵢyᵢ over the length of x. y may be longer.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	sum := 0.0
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// AddScaled adds scale·x to the start of dst.
func AddScaled(dst []float64, scale float64, x []float64) {
	dst = dst[:len(x)]
	if len(x) >= longVector {
		floats.AddScaled(dst, scale, x) // it rounds as the loop does, on which old models rely
		return
	}
	for i, v := range x {
		dst[i] += scale * v
	}
}

// Scale multiplies x by scale.
func Scale(x []float64, scale float64) {
	for i := range x {
		x[i] *= scale
	}
}

// Norm returns ‖x‖, even where its square overflows or underflows.
func Norm(x []float64) float64 {
	if square := Dot(x, x); square > 1e-280 && square < 1e280 {
		return math.Sqrt(square)
	}
	norm := 0.0
	for _, v := range x {
		norm = math.Hypot(norm, v)
	}
	return norm
}

// Finite reports whether x is free of NaN and infinities.
func Finite(x []float64) bool {
	for _, v := range x {
		if !(math.Abs(v) <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

// AddOuter adds scale·xxᵀ to the symmetric n×n matrix a. A short x ends in
// zeros. It costs O(n) for each entry of x that is not zero.
func AddOuter(a []float64, n int, scale float64, x []float64) {
	for i, v := range x {
		if v != 0 {
			AddScaled(a[i*n+i:], scale*v, x[i:])
		}
	}
}
