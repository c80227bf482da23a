package accumulate

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Rewards is the range and spread of some rewards.
type Rewards struct {
	stats.Moments
	Least, Most float64
	Graded      bool // some are neither 0 nor 1
}

// Add takes in a reward.
func (r *Rewards) Add(reward float64) {
	r.Merge(Rewards{stats.Moments{Count: 1, Mean: reward}, reward, reward, reward != 0 && reward != 1})
}

// Merge takes in the rewards of other.
func (r *Rewards) Merge(other Rewards) {
	switch {
	case r.Count == 0:
		*r = other
	case other.Count > 0:
		r.Moments.Merge(other.Moments)
		r.Least, r.Most, r.Graded = min(r.Least, other.Least), max(r.Most, other.Most), r.Graded || other.Graded
	}
}

// Limits are those that a mean is taken to keep within: 0 and 1 for rewards
// that are one or the other, and otherwise 0 if the rewards have one sign.
func (r *Rewards) Limits() (low, high float64) {
	switch {
	case !r.Graded:
		return 0, 1
	case r.Least >= 0:
		return 0, math.Inf(1)
	case r.Most <= 0:
		return math.Inf(-1), 0
	}
	return math.Inf(-1), math.Inf(1)
}
