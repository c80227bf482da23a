// Package running holds the small running statistics that the parts of the
// default policy share.
package running

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// SmallestWeight stands in for a weight of zero in a division.
const SmallestWeight = 1e-9

// A Fit is one of the two estimates that the linear model makes.
type Fit int

// The fits.
const (
	Clipped Fit = iota // of rewards clipped near the prediction
	Whole              // of rewards as they are, but for the few largest
	Fits
)

// ByFit holds a number for each fit.
type ByFit [Fits]float64

// Belief is a Gaussian estimate.
type Belief struct{ Mean, Variance float64 }

// Add adds an independent estimate, times scale.
func (b *Belief) Add(other Belief, scale float64) {
	b.Mean += scale * other.Mean
	b.Variance += scale * scale * other.Variance
}

// Average is a weighted running mean.
type Average struct{ Sum, Weight float64 }

// Add adds a value of weight 1.
func (a *Average) Add(value float64) {
	a.Sum += value
	a.Weight++
}

// AddRecent adds to a mean in which a value's weight grows with its place,
// since early residuals say more of the model's ignorance than of the noise.
func (a *Average) AddRecent(value float64) {
	keep := 1 - 0.5/(a.Weight+5)
	a.Sum, a.Weight = keep*a.Sum+value, keep*a.Weight+1
}

// AddWithin adds to a mean of about the last so many values.
func (a *Average) AddWithin(value, memory float64) {
	a.Decay(1 - 1/memory)
	a.Add(value)
}

// Mean is 0 while there are no values.
func (a Average) Mean() float64 { return a.Toward(0, SmallestWeight) }

// Toward is the mean after adding pseudo observations of prior.
func (a Average) Toward(prior, pseudo float64) float64 {
	return (a.Sum + pseudo*prior) / (a.Weight + pseudo)
}

// Decay multiplies the weight of every value by keep.
func (a *Average) Decay(keep float64) { Fade(keep, &a.Sum, &a.Weight) }

// Code writes or reads the average.
func (a *Average) Code(c *modelfile.Codec) { c.Float(&a.Sum, &a.Weight) }

// Moments are the weighted count, sum and sum of squares of some values.
type Moments struct{ Weight, Sum, Squares float64 }

// MomentsOf returns the moments of one value.
func MomentsOf(value, weight float64) Moments {
	return Moments{weight, weight * value, weight * value * value}
}

// Revised is what to add to some moments when one value goes from old to now.
func Revised(old, now, weight float64) Moments {
	return Moments{0, weight * (now - old), weight * (now*now - old*old)}
}

// Plus returns the moments of both sets of values.
func (m Moments) Plus(other Moments) Moments {
	return Moments{m.Weight + other.Weight, m.Sum + other.Sum, m.Squares + other.Squares}
}

// Minus returns the moments without some of the values.
func (m Moments) Minus(other Moments) Moments {
	return Moments{m.Weight - other.Weight, m.Sum - other.Sum, m.Squares - other.Squares}
}

// Mean is 0 while there are no values.
func (m Moments) Mean() float64 { return m.Sum / max(m.Weight, SmallestWeight) }

// Variance is that of the values themselves.
func (m Moments) Variance() float64 {
	return max(m.Squares/max(m.Weight, SmallestWeight)-m.Mean()*m.Mean(), 0)
}

// Decay multiplies the weight of every value by keep.
func (m *Moments) Decay(keep float64) { Fade(keep, &m.Weight, &m.Sum, &m.Squares) }

// Code writes or reads the moments.
func (m *Moments) Code(c *modelfile.Codec) { c.Float(&m.Weight, &m.Sum, &m.Squares) }

// Range is that of some values.
type Range struct {
	Low, High float64
	Values    int // different ones, up to 3
}

// Add takes in a value.
func (r *Range) Add(value float64) {
	switch {
	case r.Values == 0:
		*r = Range{value, value, 1}
	case value != r.Low && value != r.High:
		*r = Range{min(r.Low, value), max(r.High, value), min(r.Values+1, 3)}
	}
}

// TwoValued reports whether every value has been one of the two ends.
func (r *Range) TwoValued() bool { return r.Values == 2 }

// Code writes or reads the range.
func (r *Range) Code(c *modelfile.Codec) {
	c.Float(&r.Low, &r.High)
	c.Int(&r.Values)
}

// Fade multiplies values by keep, and zeroes them before they become slow
// subnormal numbers.
func Fade(keep float64, values ...*float64) {
	for _, v := range values {
		*v *= keep
		if math.Abs(*v) < 1e-300 {
			*v = 0
		}
	}
}

// Sign returns -1, 0 or 1.
func Sign(v float64) float64 {
	if v == 0 {
		return 0
	}
	return math.Copysign(1, v)
}

// Clip brings v within ±bound.
func Clip(v, bound float64) float64 { return min(max(v, -bound), bound) }

// Zeros returns n zeros, in space if it has room.
func Zeros(space []float64, n int) []float64 { return append(space[:0], make([]float64, n)...) }

// Median sorts values, and returns the lower of the middle ones.
func Median(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// MedianDistance is the median distance from centre of the values that differ
// from it, and their number. It works in space.
func MedianDistance(space, values []float64, centre float64) (distance float64, count int) {
	for _, v := range values {
		if v != centre {
			space = append(space, math.Abs(v-centre))
		}
	}
	if len(space) == 0 {
		return 0, 0
	}
	return Median(space), len(space)
}
