// Package stats holds what every comparison of policies shares: intervals for
// a mean from sums in bounded memory, a sketch of the rewards' tail, and the
// verdict on a lift. docs/methods/inference.md gives the method.
package stats

import (
	"encoding/json"
	"math"
)

// Confidence is that of every interval that a user is shown.
const Confidence = 0.95

// Interval is an estimate with its confidence interval.
type Interval struct {
	Mean, Low, High float64
}

// Unbounded returns the interval of an estimate whose error is unknown. Its
// ends are infinite, so it holds every value and passes no test.
func Unbounded(mean float64) Interval { return Interval{mean, math.Inf(-1), math.Inf(1)} }

// Around returns the interval that reaches equally far on each side of mean.
func Around(mean, radius float64) Interval { return Interval{mean, mean - radius, mean + radius} }

// Bounded reports whether both ends are finite.
func (i Interval) Bounded() bool { return i.Low > math.Inf(-1) && i.High < math.Inf(1) }

// Shift adds a constant to the estimate and its ends.
func (i Interval) Shift(by float64) Interval { return Interval{i.Mean + by, i.Low + by, i.High + by} }

// Cover stretches i to hold other, and keeps i's estimate.
func (i Interval) Cover(other Interval) Interval {
	return Interval{i.Mean, min(i.Low, other.Low), max(i.High, other.High)}
}

// With gives i another estimate, and stretches it to hold that.
func (i Interval) With(mean float64) Interval {
	if math.IsNaN(mean) {
		return i
	}
	return Around(mean, 0).Cover(i)
}

// Total is a batch of rewards: their weighted sum, and the sum of their weights.
type Total struct{ Sum, Weight float64 }

// Number is a figure that JSON shows as null if it is unknown or unbounded.
type Number float64

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}
