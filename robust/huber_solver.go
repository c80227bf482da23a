package robust

import (
	"cmp"
	"errors"
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

const (
	maxHuberSteps = 1000
	// huberTolerance is the error at which to stop, in standard errors.
	huberTolerance = 1e-7
	// trustedDrift is the relative change in curvature up to which an old
	// Hessian is used again, and a full step is sure to lower the loss.
	trustedDrift = 0.02
)

var (
	errHuberSingular = errors.New("the features do not determine the fit: drop a redundant one, add samples or set a ridge")
	errHuberOverflow = errors.New("the fit overflows: rescale the features or the responses")
	errHuberStalled  = errors.New("the fit does not converge: rescale the features or raise tau")
)

// huberSolver is Newton's method with each step solved inside the ball.
//
// Far out on the loss's straight part the curvature vanishes and a Newton step
// overshoots. So whenever a step has to be cut short, damping moves the
// curvature towards that of reweighted least squares, which never overshoots.
type huberSolver struct {
	Huber
	samples               []Sample
	theta, gradient, step []float64
	hessian               []float64
	factor                linalg.Cholesky
	residuals, changes    []float64 // z, and what the whole step adds to it
	damping               float64   // from 0 for Newton to 1 for reweighting
	drift                 float64   // bounds the Hessian's relative error
}

func newHuberSolver(h Huber, samples []Sample, theta []float64) *huberSolver {
	d, n := len(theta), len(samples)
	return &huberSolver{
		Huber: h, samples: samples, theta: theta, drift: math.Inf(1),
		gradient: make([]float64, d), step: make([]float64, d), hessian: make([]float64, d*d),
		residuals: make([]float64, n), changes: make([]float64, n),
	}
}

func (s *huberSolver) solve() ([]float64, error) {
	for range maxHuberSteps {
		noise := s.differentiate()
		multiplier, definite := s.factor.StepInBall(s.step, s.hessian, s.gradient, s.theta, s.Ball)
		size := s.factor.Norm(s.step)
		if !linalg.Finite(s.hessian) || !(size <= math.MaxFloat64) {
			return nil, errHuberOverflow
		}
		s.measureStep()
		length := 1.0
		if s.drift > trustedDrift {
			length = s.searchLine(size, multiplier)
		}
		linalg.AddScaled(s.theta, length, s.step)
		if size*min(s.drift, 1) <= huberTolerance*noise+s.roundingError() {
			if !definite && s.Ridge == 0 {
				return nil, errHuberSingular
			}
			return s.theta, nil
		}
		if length < 1 {
			s.damping = min(1, max(0.1, 10*s.damping))
			continue
		}
		s.damping /= 10
		if s.damping < 1e-4 {
			s.damping = 0
		}
	}
	return nil, errHuberStalled
}

// stretch returns √(1 + (z/τ)²). The loss's slope is z over it, and its
// curvature is 1 over its cube.
func stretch(z, tau float64) float64 {
	ratio := math.Abs(z / tau)
	if ratio > 1e8 {
		return ratio
	}
	return math.Sqrt(1 + ratio*ratio)
}

// bend returns the loss's slope over z, and its curvature over the square of that.
func (s *huberSolver) bend(z, tau float64) (weight, curvature float64) {
	switch {
	case !s.Piecewise:
		weight = 1 / stretch(z, tau)
		return weight, weight
	case math.Abs(z) <= tau:
		return 1, 1
	}
	return tau / math.Abs(z), 0
}

func clip(z, tau float64) float64 { return min(max(z, -tau), tau) }

// piece returns which of Huber's three pieces holds z.
func piece(z, tau float64) int { return cmp.Compare(z, clip(z, tau)) }

// differentiate sets the residuals, the gradient and, if it has drifted, the
// Hessian. It returns a typical size of the loss's slopes, which is about one
// standard error in the Hessian's norm.
func (s *huberSolver) differentiate() (noise float64) {
	d := len(s.theta)
	refresh := s.drift > trustedDrift
	if refresh {
		clear(s.hessian)
		for i := range d {
			s.hessian[i*d+i] = s.Ridge
		}
		s.drift = 1e-4 + s.damping // the first term allows for rounding in the solve
	}
	copy(s.gradient, s.theta)
	linalg.Scale(s.gradient, s.Ridge)
	for i := range s.samples {
		sample := &s.samples[i]
		precision := sample.precision()
		z := (sample.Y - linalg.Dot(sample.X, s.theta)) * precision
		weight, bent := s.bend(z, sample.Tau)
		s.residuals[i] = z
		slope := weight * z
		// Weighting keeps a few far samples from loosening the tolerance.
		noise += weight * slope * slope
		linalg.AddScaled(s.gradient, -slope*precision, sample.X)
		if refresh {
			curvature := weight * (s.damping + (1-s.damping)*weight*bent)
			linalg.AddOuter(s.hessian, d, curvature*precision*precision, sample.X)
		}
	}
	return math.Sqrt(min(noise, math.MaxFloat64) / float64(max(len(s.samples), 1)))
}

// measureStep sets the changes and adds to the drift: the logarithm of the
// loss's curvature has a slope of at most 1.5/τ. The piecewise loss's curvature
// changes only where a residual passes τ.
func (s *huberSolver) measureStep() {
	largest := 0.0
	for i := range s.samples {
		sample := &s.samples[i]
		s.changes[i] = -linalg.Dot(sample.X, s.step) * sample.precision()
		if s.Piecewise {
			if z := s.residuals[i]; piece(z, sample.Tau) != piece(z+s.changes[i], sample.Tau) {
				largest = 1
			}
		} else if change := math.Abs(s.changes[i]); change > largest*sample.Tau {
			largest = change / sample.Tau
		}
	}
	s.drift += 1.5 * largest
}

// searchLine returns a share of the step that lowers the loss, given the
// step's size in the Hessian's norm. The loss's tangent falls by at least
// size² − multiplier·‖step‖²/2, so it is enough to bound the rise above the
// tangent. Taking that sample by sample keeps one huge loss from swamping the
// others.
func (s *huberSolver) searchLine(size, multiplier float64) float64 {
	ratio := linalg.Norm(s.step) / size
	fall := 1 - multiplier*ratio*ratio/2 // in units of size², as is the rise
	length := 1.0
	for ; size > 0 && length > 1e-6; length /= 4 {
		rise := s.Ridge * ratio * ratio * length * length / 2
		for i, z := range s.residuals {
			change, tau := length*s.changes[i], s.samples[i].Tau
			if s.Piecewise {
				after := clip(z+change, tau)
				turn := (after - clip(z, tau)) / size
				rise += turn * (turn/2 + (z+change-after)/size)
				continue
			}
			before := stretch(z, tau)
			chord := (2*z + change) / (before + stretch(z+change, tau))
			rise += change / size * (chord - z/before) / size
		}
		if rise <= 0.75*length*fall {
			return length
		}
	}
	return 0
}

// roundingError is the size of step that rounding in the residuals explains.
func (s *huberSolver) roundingError() float64 {
	d, sum := len(s.theta), 0.0
	for i, coefficient := range s.theta {
		sum += math.Abs(coefficient) * math.Sqrt(s.hessian[i*d+i])
	}
	return 1e-14 * sum
}
