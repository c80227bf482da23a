package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/blend"
	"github.com/ballast-bandits/ballast/internal/learner/change"
	"github.com/ballast-bandits/ballast/internal/learner/expert"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// judge scores every model on a reward that none has learned, and sets its residual.
// A later slot of a slate is no test, as the models may have learned its reward from the first.
func (r *state) judge(e *entry, f *forecast, reward *expert.Reward, taught *lesson) {
	reward.Final = reward.Body + reward.Tail + f.account.MeanRevision()
	residual := reward.Final - f.blended
	if !e.Follows() {
		// The body stands with the action's mean tail, so that it too has the reward's mean.
		taught.stakes = r.experts.judge(blend.Observation{
			Body: reward.Body + f.tail - f.linear(f.trusted), Tail: reward.Tail - f.tail, Weight: e.Weight,
			Noise:     r.tails.Noise.Variance(running.Clipped) * max(f.deviation*f.deviation, 1),
			TailNoise: r.tails.Accounts.Spread(f.account),
		}, reward.Timely)
	}
	if !e.Follows() && reward.Timely && !f.newcomer {
		r.judgeStaleness(f, reward.Body-f.Means[running.Clipped], residual)
	}
	if f.trusted == running.Clipped {
		// Rare rewards that the estimate allows for would leave all others to one side.
		residual += f.left * f.tail
	}
	reward.Residual, reward.Reach = residual, levelReach*f.bound
}

// judgeBatch looks for change among sorted rewards.
func (r *state) judgeBatch(e *entry, f *forecast, reward *expert.Reward) {
	memory := r.batches.Observe(r.input.action.Identity, reward.Final-f.linear(running.Whole), f.account.Rewards, r.order.ClassOf(e.Reward), r.order.Opens() && !e.Follows())
	if keep := memory / r.remembered; keep < 1 {
		r.toKeep = min(r.toKeep, keep)
		r.experts.forget(keep)
		r.jumps.Changed()
	}
}

func (r *state) judgeStaleness(f *forecast, linear, blended float64) {
	deviation := math.Sqrt(r.tails.Noise.Variance(running.Clipped)) * f.deviation
	keep, all := r.staleness.Observe(&change.Innovation{
		Linear: linear / deviation, Blended: blended / deviation,
		Momentum: r.linear.Momentum(&r.row, change.Memory(r.remembered)) / deviation,
		Leverage: f.Variance / f.local.InRegression(),
	})
	r.toKeep = min(r.toKeep, keep)
	if keep < 1 {
		r.jumps.Changed()
	}
	if all {
		r.experts.forget(keep)
	}
}
