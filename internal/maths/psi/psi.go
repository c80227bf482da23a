// Package psi sums Catoni's influence function over a sample and finds where
// the sum takes a given value:
//
//	ψ(u) = sign(u)·log(1 + |u| + u²/2)
//
// It checks nothing: values must be finite and not empty, and theta positive.
package psi

import (
	"math"
	"slices"
)

// large is the size past which a factor or a product of factors is moved into
// the sum of logarithms, so that nothing overflows.
const large = 1e75

// Sum returns the [Balance] at x, and Σψ′(θ(vᵢ − x)).
func Sum(values []float64, theta, x float64) (sum, slope float64) {
	for _, v := range values {
		slope += Slope(theta * (v - x))
	}
	return Balance(values, theta, x), slope
}

// Balance returns Σψ(θ(vᵢ − x)), which falls as x rises.
func Balance(values []float64, theta, x float64) float64 {
	// A logarithm for each value would dominate the cost. So the factors of
	// each sign are multiplied, and each product is kept less 1 for precision.
	var sum, above, below float64
	for _, v := range values {
		u := theta * (v - x)
		size := math.Abs(u)
		if size+above+below > large {
			sum += math.Log1p(above) - math.Log1p(below)
			above, below = 0, 0
			if size > large {
				sum += math.Copysign(2*(math.Log(theta)+math.Log(math.Abs(v-x)))-math.Ln2, u)
				continue
			}
		}
		half := 0.5 + size/4
		up, down := (size+u)*half, (size-u)*half // one is |u| + u²/2, and the other 0
		above, below = above*(1+up)+up, below*(1+down)+down
	}
	return sum + math.Log1p(above) - math.Log1p(below)
}

// Slope returns ψ′(u).
func Slope(u float64) float64 {
	size := math.Abs(u)
	if size > large {
		return 2 / size
	}
	return (1 + size) / (1 + size*(1+size/2))
}

// Root returns the x at which Σψ(θ(vᵢ − x)) = target, searching from start.
// With a target of 0 this is Catoni's estimate of the mean.
func Root(values []float64, theta, target, start float64) float64 {
	// The root lies between those of samples that hold only the least value
	// and only the greatest.
	shift := inverse(target/float64(len(values))) / theta
	low, high := slices.Min(values)-shift, slices.Max(values)-shift
	if math.IsInf(shift, 0) {
		return low
	}
	return solve(func(x float64) (sum, slope float64) { return Sum(values, theta, x) }, theta, target, low, high, start)
}

// Group is so many Copies of an observation that is itself a weighted Sum of
// values. Weight and Copies must be positive.
type Group struct{ Sum, Weight, Copies float64 }

// GroupRoot is [Root] for groups: the x at which
// ΣCopies·ψ(θ(Sum − x·Weight)) = target.
func GroupRoot(groups []Group, theta, target, start float64) float64 {
	var copies, heaviest float64
	for _, g := range groups {
		copies, heaviest = copies+g.Copies, max(heaviest, g.Weight)
	}
	shift := inverse(target/copies) / theta
	low, high := math.Inf(1), math.Inf(-1)
	for _, g := range groups {
		low, high = min(low, (g.Sum-shift)/g.Weight), max(high, (g.Sum-shift)/g.Weight)
	}
	return solve(func(x float64) (sum, slope float64) {
		for _, g := range groups {
			each, eachSlope := Sum([]float64{g.Sum}, theta, x*g.Weight)
			sum, slope = sum+g.Copies*each, slope+g.Copies*eachSlope*g.Weight/heaviest
		}
		return sum, slope
	}, theta*heaviest, target, low, high, start)
}

// Tuning returns the θ for n values of a given deviation, and the bound on
// |Σψ| within which their mean lies at the given confidence.
func Tuning(n, deviation, confidence float64) (theta, bound float64) {
	z := math.Log(2 / (1 - confidence))
	return math.Sqrt(2*z/n) / deviation, 2 * z
}

// solve finds where a sum that falls by θ·slope meets target, between low and
// high: Newton's method, with bisection when that strays.
func solve(at func(x float64) (sum, slope float64), theta, target, low, high, start float64) float64 {
	x := min(max(start, low), high)
	lastStep := math.Inf(1)
	for low < high {
		sum, slope := at(x)
		if sum > target {
			low = x
		} else {
			high = x
		}
		next := x + (sum-target)/(theta*slope)
		step := math.Abs(next - x)
		if step <= 1e-13*math.Abs(x) || sum == target {
			break
		}
		if theta*step < 1e-7 && next >= low && next <= high {
			return next // ψ is so nearly straight over this step that it lands on the root
		}
		if !(next > low && next < high && step <= lastStep/2) {
			next = low/2 + high/2
			if next <= low || next >= high {
				break
			}
		}
		x, lastStep = next, math.Abs(next-x)
	}
	return x
}

// inverse returns the u at which ψ(u) = y.
func inverse(y float64) float64 {
	twice := 2 * math.Expm1(math.Abs(y))
	if twice > large {
		return math.Copysign(math.Sqrt(twice), y)
	}
	return math.Copysign(twice/(1+math.Sqrt(1+twice)), y)
}
