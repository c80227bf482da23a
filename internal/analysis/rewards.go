package analysis

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/stats"
)

// rewardSummary is the range and spread of a log's rewards.
type rewardSummary struct {
	count, mean, deviations float64
	least, most             float64
	graded                  bool // some are neither 0 nor 1
}

func (r *rewardSummary) add(reward float64) {
	if r.count++; r.count == 1 {
		r.least, r.most = reward, reward
	}
	step := reward - r.mean
	r.mean += step / r.count
	r.deviations += step * (reward - r.mean)
	r.least, r.most = min(r.least, reward), max(r.most, reward)
	r.graded = r.graded || reward != 0 && reward != 1
}

func (r *rewardSummary) deviation() float64 { return math.Sqrt(r.deviations / r.count) }

// limits are those that a mean is taken to keep within: 0 and 1 for rewards
// that are one or the other, and otherwise 0 if the rewards have one sign.
func (r *rewardSummary) limits() (low, high float64) {
	switch {
	case !r.graded:
		return 0, 1
	case r.least >= 0:
		return 0, math.Inf(1)
	case r.most <= 0:
		return math.Inf(-1), 0
	}
	return math.Inf(-1), math.Inf(1)
}

// confine moves an estimate, and its ends if it has any, to within limits.
func confine(i stats.Interval, low, high float64) stats.Interval {
	within := func(v float64) float64 { return min(max(v, low), high) }
	if !i.Bounded() {
		return stats.Unbounded(within(i.Mean))
	}
	return stats.Interval{Mean: within(i.Mean), Low: within(i.Low), High: within(i.High)}
}
