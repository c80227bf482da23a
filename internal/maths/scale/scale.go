// Package scale measures how large the rewards and their noise are, for the
// papers' algorithms, which assume that both are known.
package scale

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/setting"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

const (
	// kept is more than the log n values that a meter ever clips.
	kept = 32
	// largest keeps a sum of squares finite.
	largest = 1e120
	// priorCount is how many residuals as large as the rewards a gauge starts with.
	priorCount = 2
	// tolerance is the factor by which a measure may move before it is acted on.
	tolerance = 1.25
)

// meter is a root mean square that a few huge values cannot dominate, in
// constant space. Each value is clipped at the τ that solves
//
//	Σ min(vᵢ², τ²) = zτ²,  z = log n,
//
// so the result tends to the true root mean square. As in robust.Scale, z is at
// most half the number of values that are not 0.
type meter struct {
	count, nonzero float64
	top            [kept]float64 // the greatest squares, rising
	rest           float64       // the sum of the others
}

func (m *meter) add(value float64) {
	square := largest * largest
	if math.Abs(value) < largest {
		square = value * value
	}
	if m.count++; square > 0 {
		m.nonzero++
	}
	m.rest += min(square, m.top[0])
	if place, _ := slices.BinarySearch(m.top[:], square); place > 0 {
		copy(m.top[:], m.top[1:place])
		m.top[place-1] = square
	}
}

// sum returns Σ min(vᵢ², τ²).
func (m *meter) sum() float64 {
	z := max(1, min(math.Log(m.count), m.nonzero/2))
	sum := m.rest
	for i, square := range m.top {
		// With this value and all greater ones clipped, τ² is sum/room.
		if room := z - float64(kept-i); room > 0 && square*room > sum {
			return z * sum / room
		}
		sum += square
	}
	return sum
}

func (m *meter) code(c *modelfile.Codec) {
	c.Float(&m.count, &m.nonzero, &m.rest)
	for i := range m.top {
		c.Float(&m.top[i])
	}
	c.Require(m.nonzero >= 0 && m.count >= m.nonzero && m.rest >= 0 && m.top[0] >= 0 && slices.IsSorted(m.top[:]) &&
		m.count+m.rest+m.top[kept-1] <= math.MaxFloat64, "scale")
}

// Gauge measures a stream of rewards. The zero value has seen none, and a copy
// is independent of the original.
type Gauge struct {
	rewards, residuals meter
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
}

func bounded(size float64) float64 { return min(max(size, setting.Smallest), setting.Largest) }

// Moved reports whether a measure has left the one in use far enough behind to
// be worth the cost of a change.
func Moved(inUse, measured float64) bool {
	return measured > tolerance*inUse || inUse > tolerance*measured
}
