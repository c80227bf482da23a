package robust

import (
	"errors"
	"fmt"
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// Sample is one observation for [Huber].
type Sample struct {
	// X holds the features. One shorter than the others ends in zeros. For an
	// intercept, include a constant.
	X []float64
	Y float64
	// Sigma is the scale σ that the residual is divided by. Zero means 1.
	Sigma float64
	// Tau is the size τ, in units of σ, at which the loss turns from a square
	// into a straight line. It must be positive; +Inf gives least squares.
	Tau float64
}

// Huber is adaptive pseudo-Huber regression, equation (2.4) of Li and Sun,
// "Variance-aware decision making with linear function approximation under
// heavy-tailed rewards" (TMLR 2024). It minimises
//
//	λ‖θ‖²/2 + Σ ℓ((y − ⟨x, θ⟩)/σ)  over ‖θ‖ ≤ B,  where ℓ(z) = τ(√(τ² + z²) − τ).
//
// With τ held fixed, skewed noise biases the fit away from the mean, so τ must
// grow with the number of samples. [Regress] chooses it from the data.
type Huber struct {
	Ridge float64 // λ
	Ball  float64 // B; zero means no constraint
	// Piecewise takes Huber's own loss for ℓ: z²/2 up to |z| = τ, and a straight
	// line beyond.
	Piecewise bool
}

// Fit returns the minimiser θ, as long as the longest X or start. It takes
// damped Newton steps from start, which may be nil and is not changed. A step
// costs O(nd²), and a start near the answer needs one or two.
func (h Huber) Fit(samples []Sample, start []float64) ([]float64, error) {
	if !(h.Ridge >= 0 && h.Ridge <= math.MaxFloat64) {
		return nil, fmt.Errorf("ridge is %v: it must be finite and not negative", h.Ridge)
	}
	if !(h.Ball >= 0) {
		return nil, fmt.Errorf("ball is %v: it must not be negative", h.Ball)
	}
	if !linalg.Finite(start) {
		return nil, errors.New("the start is not finite")
	}
	dimension := len(start)
	for i := range samples {
		if err := samples[i].check(); err != nil {
			return nil, fmt.Errorf("samples[%d]: %w", i, err)
		}
		dimension = max(dimension, len(samples[i].X))
	}
	if dimension > maxHuberDimension {
		return nil, fmt.Errorf("%d features are more than the limit of %d", dimension, maxHuberDimension)
	}
	if h.Ball == 0 {
		h.Ball = math.Inf(1)
	}
	theta := make([]float64, dimension)
	copy(theta, start)
	if length := linalg.Norm(theta); length > h.Ball {
		linalg.Scale(theta, h.Ball/length)
	}
	return newHuberSolver(h, samples, theta).solve()
}

const maxHuberDimension = 4096

func (s *Sample) check() error {
	switch {
	case !linalg.Finite(s.X):
		return errors.New("x is not finite")
	case !(math.Abs(s.Y) <= math.MaxFloat64):
		return fmt.Errorf("y is %v: it must be finite", s.Y)
	case !(s.Sigma >= 0 && s.Sigma <= math.MaxFloat64):
		return fmt.Errorf("sigma is %v: it must be finite and not negative", s.Sigma)
	case !(s.Tau > 0):
		return fmt.Errorf("tau is %v: it must be positive, or +Inf for least squares", s.Tau)
	}
	return nil
}

// precision returns 1/σ.
func (s *Sample) precision() float64 {
	if s.Sigma == 0 {
		return 1
	}
	return 1 / s.Sigma
}
