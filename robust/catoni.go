package robust

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/psi"
)

// maxSampleValue keeps sums of squared differences finite.
const maxSampleValue = 1e140

// Interval is an estimate of a mean with its confidence interval.
type Interval struct {
	Mean, Low, High float64
}

// Catoni returns Catoni's estimate of the mean: the x at which
//
//	Σψ(θ(vᵢ − x)) = 0,  ψ(u) = sign(u)·log(1 + |u| + u²/2).
//
// Values within about 1/θ of x count as they do in an average, and those
// further out only by their logarithm. [Mean] chooses θ for you. The cost is a
// few passes over values.
func Catoni(values []float64, theta float64) (float64, error) {
	if err := checkSample(values); err != nil {
		return 0, err
	}
	if !(theta > 0 && theta <= math.MaxFloat64) {
		return 0, fmt.Errorf("theta is %v: it must be positive and finite", theta)
	}
	return psi.Root(values, theta, 0, values[0]), nil
}

// Mean returns Catoni's estimate of the mean of n independent values, and an
// interval for it at a confidence such as 0.95. With z = log(2/(1 − confidence))
// and θ = √(2z/n)/deviation, the interval holds the x at which
//
//	|Σψ(θ(vᵢ − x))| ≤ 2z,
//
// and is close to Mean ± deviation·√(2z/n) in a large sample.
//
// If deviation is at least the true standard deviation, the interval covers the
// mean with at least that confidence, for any n and any distribution. With an
// estimate in its place, the coverage is approximate: [Scale] gives the steadier
// estimate of the mean, and the sample's standard deviation the safer interval.
// No estimate allows for a tail that the sample does not show.
//
// A deviation of 0 is accepted only if the values are all equal.
func Mean(values []float64, deviation, confidence float64) (Interval, error) {
	if err := checkSample(values); err != nil {
		return Interval{}, err
	}
	if !(confidence > 0 && confidence < 1) {
		return Interval{}, fmt.Errorf("confidence is %v: it must be between 0 and 1", confidence)
	}
	if deviation == 0 && slices.Min(values) == slices.Max(values) {
		return Interval{values[0], values[0], values[0]}, nil
	}
	theta, bound := psi.Tuning(float64(len(values)), deviation, confidence)
	if !(theta > 0 && theta <= math.MaxFloat64) {
		return Interval{}, fmt.Errorf("deviation is %v: it must be positive and finite", deviation)
	}
	mean := psi.Root(values, theta, 0, values[0])
	return Interval{mean, psi.Root(values, theta, bound, mean), psi.Root(values, theta, -bound, mean)}, nil
}

func checkSample(values []float64) error {
	if len(values) == 0 {
		return errors.New("the sample is empty")
	}
	for i, v := range values {
		if !(math.Abs(v) <= maxSampleValue) {
			return fmt.Errorf("values[%d] is %v: it must be finite and at most %g in size", i, v, maxSampleValue)
		}
	}
	return nil
}
