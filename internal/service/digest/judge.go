package digest

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// batches is about how many runs of decisions an interval rests on.
const batches = 128

// fewLarge is the number of large rewards below which their spread is in doubt.
const fewLarge = 100

// judge puts intervals round a period's estimates.
type judge struct {
	total      *block
	blocks     []block
	minimize   bool
	confidence float64
}

// part gives a block's weight in an estimate, and its share of that estimate's
// error by the delta method.
type part func(*block) stats.Total

// interval returns the confidence sequence for an estimate.
func (j judge) interval(estimate, observations, leastVariance float64, of part) stats.Interval {
	size := of(j.total).Weight / batches
	parts := make([]stats.Total, 0, batches+1)
	for i := range j.blocks {
		p := of(&j.blocks[i])
		if n := len(parts); n == 0 || parts[n-1].Weight >= size && p.Weight > 0 {
			parts = append(parts, p)
		} else {
			parts[n-1] = stats.Total{Sum: parts[n-1].Sum + p.Sum, Weight: parts[n-1].Weight + p.Weight}
		}
	}
	return stats.Sequence(estimate, parts, observations, leastVariance, j.confidence)
}

// mean returns the plain mean of some of the rewards, of which there are count.
func (j judge) mean(count int, of func(*block) sum) stats.Interval {
	all := of(j.total)
	if nonZero := float64(count) * float64(j.total.nonZero) / float64(j.total.decisions); !(all.weight > 0) ||
		count < stats.MinEffectiveRows || nonZero < stats.MinNonZero {
		return stats.Unbounded(all.mean())
	}
	return j.interval(all.mean(), float64(count), j.leastVariance(float64(count)), func(b *block) stats.Total {
		s := of(b)
		return stats.Total{Sum: (s.reward - all.mean()*s.weight) / all.weight, Weight: s.weight}
	})
}

// leastVariance is a floor for that of a mean of so many effective rewards.
// With few large rewards, a mean that happened to miss them looks steady. So its
// rewards are then taken to vary at least as much as all the others.
func (j judge) leastVariance(effective float64) float64 {
	if effective*j.total.evenness() < fewLarge {
		return j.total.rewards.variance() / effective
	}
	return 0
}

// value is the part for a rival's value by self-normalised inverse propensity scoring.
func (j judge) value(of func(*block) target) part {
	all := of(j.total).played
	return func(b *block) stats.Total {
		t := of(b)
		return stats.Total{Sum: (t.played.reward - all.mean()*t.played.weight) / all.weight, Weight: t.offered.weight}
	}
}

// rows returns how many unweighted decisions would tell as much as those of a weight.
func (j judge) rows(weight float64) float64 {
	return weight / j.total.rewards.weightSquares * j.total.rewards.weight
}

// rival compares the bandit with another way to play, where that could have played.
func (j judge) rival(of func(*block) target) Rival {
	all := of(j.total)
	offered, seen := j.rows(all.offered.weight), min(all.played.weight, all.offered.weight)
	var r Rival
	if all.squares > 0 {
		r.Effective = seen / all.squares * seen
	}
	switch scored := j.total.uniform.offered.weight; {
	case !(j.rows(j.total.rewards.weight) >= stats.MinRows) || j.total.nonZero < stats.MinNonZero:
		r.Lack = Rewards
	case !(j.rows(scored) >= stats.MinRows):
		r.Lack = Probabilities
	case offered < stats.MinRows:
		r.Lack = Offers
	case r.Effective < stats.MinEffectiveRows || stats.Lopsided(all.played.weight/all.offered.weight, r.Effective, offered):
		r.Lack = Exploration
	case !(r.Effective*j.total.evenness() >= stats.MinNonZero):
		r.Lack = LargeRewards
	}
	if !r.Known() {
		return r
	}
	value, least := j.value(of), j.leastVariance(r.Effective)
	r.Bandit = all.offered.mean()
	r.Value = j.interval(all.played.mean(), r.Effective, least, value)
	r.Lift = j.interval(r.Bandit-r.Value.Mean, r.Effective, least*max(1-r.Effective/offered, 0), func(b *block) stats.Total {
		s := of(b).offered
		return stats.Total{Sum: (s.reward-r.Bandit*s.weight)/all.offered.weight - value(b).Sum, Weight: s.weight}
	})
	if !r.Value.Bounded() || !r.Lift.Bounded() {
		if all.offered.weight < mostly*j.total.uniform.offered.weight {
			return Rival{Lack: Offers, Effective: r.Effective}
		}
		return Rival{Lack: Batches, Effective: r.Effective}
	}
	r.Verdict = verdict(r.Lift, r.Value.Mean, j.minimize)
	return r
}

// verdict judges a lift over a value.
func verdict(lift stats.Interval, value float64, minimize bool) stats.Verdict {
	return stats.VerdictOn(lift, 1e3*math.Abs(value), minimize) // long sums round more than one row does
}
