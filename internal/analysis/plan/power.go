package plan

import (
	"math"
	"math/rand/v2"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

const (
	// limit is the standard errors by which means must differ, for a two-sided test at 5%.
	limit = 1.959964
	// aim is a little over four in five, since a log only estimates its tail.
	aim    = 0.82
	trials = 4000
	// A band that an arm is expected to meet so often adds a normal sum.
	common = 30
)

// test is Welch's test of a control against a treatment, whose mean is greater
// by gap and whose deviations are spread times as large.
type test struct {
	control     distribution
	gap, spread float64
	seed        uint64
	// left is the share of the variance that adjusting leaves, with so many values in each arm.
	left func(n float64) float64
}

// arm is the deviations of so many values: a normal sum for the common bands,
// and each rare one with its expected count for a share.
type arm struct {
	n              float64
	mean, variance float64 // of the common bands' sum
	rare           []band
}

func (d distribution) arm(n float64) arm {
	a := arm{n: n}
	for _, b := range d.bands {
		b.share *= n
		if b.share < common && b.share < n/2 {
			a.rare = append(a.rare, b)
			continue
		}
		a.mean += b.share * b.mean
		a.variance += b.share * (b.mean*b.mean + b.variance)
	}
	return a
}

// draw returns an arm's mean deviation, and the estimate of that mean's variance.
func (a arm) draw(random *rand.Rand) (mean, variance float64) {
	sum, squares := a.mean+math.Sqrt(a.variance)*random.NormFloat64(), a.variance
	for _, b := range a.rare {
		if count := poisson(b.share, random.Float64()); count > 0 {
			sum += count*b.mean + math.Sqrt(count*b.variance)*random.NormFloat64()
			squares += count * (b.mean*b.mean + b.variance)
		}
	}
	return sum / a.n, max(squares-sum*sum/a.n, 0) / (a.n - 1) / a.n
}

// poisson returns the quantile u of a count with a small mean.
func poisson(mean, u float64) (count float64) {
	if u < 1-mean {
		return 0
	}
	for mass := math.Exp(-mean); u > mass && mass > 0; mass *= mean / count {
		u, count = u-mass, count+1
	}
	return count
}

// power returns the share of tests, with n values in each arm, in which the means
// differ the right way by more than limit standard errors.
func (t *test) power(n float64) float64 {
	a, random, found := t.control.arm(max(n, 2)), rand.New(rand.NewPCG(t.seed, 0)), 0.0
	gap := t.gap / math.Sqrt(t.left(n))
	for range trials {
		control, controlVariance := a.draw(random)
		treatment, treatmentVariance := a.draw(random)
		if math.Copysign(1, gap)*(gap+t.spread*treatment-control) > limit*math.Sqrt(controlVariance+t.spread*t.spread*treatmentVariance) {
			found++
		}
	}
	return found / trials
}

// size returns the values in each arm at which the power reaches its aim.
func (t *test) size() float64 {
	low, high := float64(stats.MinEffectiveRows), 1e16
	for high > 1.005*low {
		if middle := math.Sqrt(low * high); t.power(middle) < aim {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// normalSize is the textbook's size of an arm, for a power of 80%.
func (t *test) normalSize(deviation, gap float64) float64 {
	const z80 = 0.841621
	root := (limit + z80) * deviation / gap
	return (1 + t.spread*t.spread) * root * root
}
