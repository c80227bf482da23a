// Package scale measures how large the rewards and their noise are, for the
// papers' algorithms, which assume that both are known.
package scale

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/setting"
)

const (
	// priorCount is how many residuals as large as the rewards a gauge starts with.
	priorCount = 2
	// tolerance is the factor by which a measure may move before it is acted on.
	tolerance = 1.25
)

// Gauge measures a stream of rewards. The zero value has seen none, and a copy
// is independent of the original.
type Gauge struct {
	rewards, residuals meter
	ratios             meter // of residuals to their stated deviations
}

// NewGauge returns a gauge for a policy that was started in the given model format.
func NewGauge(format int) Gauge {
	plain := format < 3
	return Gauge{rewards: meter{plain: plain}, residuals: meter{plain: plain}}
}

// AddReward takes in a reward.
func (g *Gauge) AddReward(reward float64) { g.rewards.add(reward) }

// AddResidual takes in the error of a prediction that was made before its reward
// was known. doubt is the prediction's own standard error, whose share of the
// error is not noise.
func (g *Gauge) AddResidual(residual, doubt float64) {
	g.residuals.add(residual / math.Hypot(1, doubt/g.Noise()))
}

// Blank reports whether every reward so far was 0.
func (g *Gauge) Blank() bool { return g.rewards.nonzero == 0 }

// Size returns the rewards' root mean square, or 1 while all of them are 0.
func (g *Gauge) Size() float64 {
	if g.Blank() {
		return 1
	}
	return bounded(math.Sqrt(g.rewards.sum() / g.rewards.count))
}

// Noise returns the standard deviation of the noise. It starts at Size.
func (g *Gauge) Noise() float64 {
	size := g.Size()
	if g.residuals.nonzero == 0 {
		return size
	}
	return bounded(math.Sqrt((g.residuals.sum() + priorCount*size*size) / (g.residuals.count + priorCount)))
}

// Code writes or reads the gauge.
func (g *Gauge) Code(c *modelfile.Codec) {
	g.rewards.code(c)
	g.residuals.code(c)
	if !g.rewards.plain {
		g.ratios.code(c)
	}
}

func bounded(size float64) float64 { return min(max(size, setting.Smallest), setting.Largest) }

// Moved reports whether a measure has left the one in use far enough behind to
// be worth the cost of a change.
func Moved(inUse, measured float64) bool {
	return measured > tolerance*inUse || inUse > tolerance*measured
}
