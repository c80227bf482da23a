package robust

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// Regression is the result of [Regress].
type Regression struct {
	Coefficients []float64
	// Tau is the chosen τ, in the units of y. It is +Inf, which is least
	// squares, when too few residuals are non-zero to call any of them large.
	Tau float64
}

// Regress fits the mean of y as a linear function of the rows of x, with
// nothing to tune. For an intercept, include a constant column.
//
// It alternates a [Huber] fit with solving Σ min(rᵢ², τ²) = (d + log n)·τ² on
// the n residuals. So τ grows like √n, and the bias from skewed noise vanishes
// as fast as the sampling error. It resists heavy tails in y, but neither wild
// values in x nor a fixed share of corrupt rows.
func Regress(x [][]float64, y []float64) (Regression, error) {
	if len(x) != len(y) {
		return Regression{}, fmt.Errorf("x has %d rows and y has %d", len(x), len(y))
	}
	if len(x) == 0 {
		return Regression{}, errors.New("there are no rows to fit")
	}
	samples := make([]Sample, len(x))
	for i, row := range x {
		if len(row) != len(x[0]) {
			return Regression{}, fmt.Errorf("x[%d] has %d columns and x[0] has %d", i, len(row), len(x[0]))
		}
		samples[i] = Sample{X: row, Y: y[i]}
	}
	fit := Regression{Coefficients: make([]float64, len(x[0]))}
	budget := float64(len(x[0])) + math.Log(float64(len(x)))
	sizes := make([]float64, len(x))
	for round := range 100 {
		for i, row := range x {
			sizes[i] = math.Abs(y[i] - linalg.Dot(row, fit.Coefficients))
		}
		tau := censoringLevel(sizes, budget)
		if round > 0 && (math.IsInf(tau, 1) || math.IsInf(fit.Tau, 1) || math.Abs(tau-fit.Tau) <= 1e-4*tau) {
			break
		}
		for i := range samples {
			samples[i].Tau = tau
		}
		coefficients, err := Huber{}.Fit(samples, fit.Coefficients)
		if err != nil {
			return Regression{}, err
		}
		fit = Regression{coefficients, tau}
	}
	return fit, nil
}

// censoringLevel returns the positive τ with Σ min(size², τ²) = budget·τ², or
// +Inf if there is none. It sorts sizes.
func censoringLevel(sizes []float64, budget float64) float64 {
	slices.Sort(sizes)
	below := 0.0 // the norm of the sizes so far
	for i, size := range sizes {
		below = math.Hypot(below, size)
		above := len(sizes) - 1 - i
		if float64(above) >= budget {
			continue
		}
		if !(below > 0) {
			break
		}
		if tau := below / math.Sqrt(budget-float64(above)); above == 0 || tau <= sizes[i+1] {
			return tau
		}
	}
	return math.Inf(1)
}
