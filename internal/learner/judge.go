package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/blend"
	"github.com/ballast-bandits/ballast/internal/learner/drift"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// shapeWeights are the forests' weights beside the fit that is trusted.
func (r *regime) shapeWeights() *blend.Blend { return &r.shape[r.trusted()] }

// judge scores every model on a reward that none has learned.
func (r *regime) judge(f *forecast, reward parts, weight float64) {
	// The body stands with the action's mean tail, so that it too has the reward's mean.
	o := r.observation(f, parts{reward.body + f.tail, reward.tail - f.tail}, weight)
	r.judgeForests(f, o)
	if r.sorted {
		return
	}
	o.Body += f.account.MeanRevision() - r.blended(f)
	r.judgeLevels(f, o)
	if !f.newcomer {
		r.judgeStaleness(f, reward.body-f.Means[running.Clipped], o.Body+o.Tail)
	}
}

// judgeRevision scores the models on a change to a reward. When it comes says
// nothing of time, so the recent levels and the forgetting are left out.
func (r *regime) judgeRevision(f *forecast, change parts, weight float64) {
	o := r.observation(f, change, weight)
	o.Revision = true
	r.judgeForests(f, o)
	r.tails.Contest.Revise(f.linear(running.Whole)-f.linear(running.Clipped), change.body+change.tail, r.tails.Noise.Typical(), weight)
}

func (r *regime) observation(f *forecast, reward parts, weight float64) blend.Observation {
	return blend.Observation{
		Body: reward.body, Tail: reward.tail, Weight: weight,
		Noise:     r.tails.Noise.Variance(running.Clipped) * max(f.deviation*f.deviation, 1),
		TailNoise: r.tails.Accounts.Spread(nil),
	}
}

// judgeForests compares them with each fit, as either may come to be trusted.
func (r *regime) judgeForests(f *forecast, o blend.Observation) {
	for fit := range running.Fits {
		against := o
		if against.Differences = f.differences(fit); !o.Revision {
			against.Body -= f.linear(fit)
		}
		r.shape[fit].Observe(&shapeBlend, &against)
	}
}

// judgeLevels teaches the recent levels what the blend leaves of a reward, and scores them.
func (r *regime) judgeLevels(f *forecast, o blend.Observation) {
	residual := o.Body + o.Tail
	if r.trusted() == running.Clipped {
		// Rare rewards that the estimate allows for would leave all others to one side.
		residual += (1 - r.shapeWeights().Total()) * f.tail
	}
	in := &r.input
	for k, mean := range r.levels.Observe(in.action.Identity, in.context.Categories, residual, levelReach*f.bound) {
		o.Differences[k] = mean
	}
	r.recent.Observe(&recentBlend, &o)
}

func (r *regime) judgeStaleness(f *forecast, linear, blended float64) {
	deviation := math.Sqrt(r.tails.Noise.Variance(running.Clipped)) * f.deviation
	keep, all := r.staleness.Observe(&drift.Innovation{
		Linear: linear / deviation, Blended: blended / deviation,
		Momentum: r.linear.Momentum(&r.row, drift.Memory(r.remembered)) / deviation,
		Leverage: f.Variance / f.local.InRegression(),
	})
	if r.toKeep = min(r.toKeep, keep); all {
		r.forgetShape(keep)
	}
}
