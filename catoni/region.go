package catoni

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/ellipsoid"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// region is where a search may go. It keeps gradients in coordinates of its own,
// and measures steps in V.
type region interface {
	// along returns a gradient by θ in those coordinates. It may overwrite it.
	along(gradient []float64) []float64
	// scatter turns normal numbers into a gradient whose direction from θ is uniform in V.
	scatter(normals, theta []float64)
	// promise is what a step would gain if the loss were straight.
	promise(gradient []float64, rate float64) float64
	// move returns the point of the region that is nearest to a step from θ, or nil
	// if the step overflows.
	move(theta, gradient []float64, rate float64) []float64
}

// wholeBall is the θ with ‖θ‖ ≤ ball. A model of format 1 is learned again over it,
// and the search magnifies rounding, so its arithmetic must stay as it is.
type wholeBall struct {
	axes        ellipsoid.Axes // of V
	ball, ridge float64
}

func (r wholeBall) curvature(axis int) float64 { return r.axes.Values[axis] + r.ridge }

func (r wholeBall) along(gradient []float64) []float64 { return r.axes.Along(gradient) }

func (r wholeBall) scatter(normals, _ []float64) {
	for axis := range normals {
		normals[axis] *= math.Sqrt(r.curvature(axis))
	}
}

func (r wholeBall) promise(gradient []float64, rate float64) (gain float64) {
	for axis, g := range gradient {
		gain += rate * g * g / (2 * r.curvature(axis))
	}
	return gain
}

func (r wholeBall) move(theta, gradient []float64, rate float64) []float64 {
	target := r.axes.Along(theta)
	for axis, g := range gradient {
		target[axis] += rate * g / (2 * r.curvature(axis))
	}
	// Newton's method on 1/‖point‖ − 1/B climbs to the constraint's multiplier.
	point := make([]float64, len(target))
	for multiplier, i := 0.0, 0; i < 50; i++ {
		slope := 0.0
		for axis, t := range target {
			point[axis] = t / (1 + multiplier/r.curvature(axis))
			slope += square(point[axis]) / (r.curvature(axis) + multiplier)
		}
		length := linalg.Norm(point)
		if length <= r.ball*(1+1e-12) {
			return r.axes.Combine(point)
		}
		multiplier += (length/r.ball - 1) * length * length / slope
	}
	return nil
}

// neighbourhood is the θ of a ball that lie within radius of center in V. It
// stands in for the last confidence set, over which the paper's min-max runs.
// Over a wide ball, the min-max would be ruled by far rivals that differ on only
// a few samples, all of which Catoni's mean takes for outliers.
type neighbourhood struct {
	gram         *linalg.Cholesky
	center       []float64
	radius, ball float64
}

func (r neighbourhood) along(gradient []float64) []float64 {
	r.gram.Whiten(gradient)
	return gradient
}

// scatter turns towards θ, so that costs are searched as the mirror of rewards.
func (r neighbourhood) scatter(normals, theta []float64) {
	if linalg.Dot(normals, theta) < 0 {
		linalg.Scale(normals, -1)
	}
}

func (r neighbourhood) promise(gradient []float64, rate float64) float64 {
	return rate * linalg.Dot(gradient, gradient) / 2
}

func (r neighbourhood) move(theta, gradient []float64, rate float64) []float64 {
	next := padded(theta, 0)
	linalg.AddScaled(next, -1, r.center)
	r.gram.Stretch(next)
	linalg.AddScaled(next, rate/2, gradient)
	shorten(next, r.radius)
	r.gram.BackSolve(next)
	linalg.AddScaled(next, 1, r.center)
	shorten(next, r.ball)
	if !linalg.Finite(next) {
		return nil
	}
	return next
}

// shorten scales x down to a length of at most limit.
func shorten(x []float64, limit float64) {
	if length := linalg.Norm(x); length > limit {
		linalg.Scale(x, limit/length)
	}
}
