package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/blend"
	"github.com/ballast-bandits/ballast/internal/learner/drift"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// shapeWeights are the forests' weights beside the fit that is trusted.
func (r *regime) shapeWeights() *blend.Blend { return &r.shape[r.trusted()] }

// judge scores every model on a reward that none has learned or, for a
// revision, on a change to one.
func (r *regime) judge(f *forecast, reward parts, weight float64, revision bool) {
	variance := r.tails.Noise.Variance(running.Clipped)
	o := blend.Observation{
		Body: reward.body, Tail: reward.tail,
		Noise: variance * max(f.deviation*f.deviation, 1), TailNoise: r.tails.Accounts.Spread(nil),
		Weight: weight, Revision: revision,
	}
	innovation := reward.body
	if !revision { // the body stands with the action's mean tail, so that it too has the reward's mean
		o.Body, o.Tail, innovation = o.Body+f.tail, o.Tail-f.tail, innovation-f.Means[running.Clipped]
	}
	r.judgeForests(f, o)
	if r.sorted {
		return
	}
	if !revision {
		o.Body -= r.blended(f)
	}
	r.judgeLevels(f, o)
	if !f.newcomer {
		deviation := math.Sqrt(variance) * f.deviation
		r.judgeStaleness(f, innovation/deviation, (o.Body+o.Tail)/deviation, deviation, revision)
	}
}

// judgeForests compares them with each fit, as either may come to be trusted.
// An event counts the more the less its action has been played in contexts like
// it, because that is where models disagree on what to do.
func (r *regime) judgeForests(f *forecast, o blend.Observation) {
	o.Weight *= 3 * f.novelty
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
	if !o.Revision && r.trusted() == running.Clipped {
		// Rare rewards that the estimate allows for would leave all others to one side.
		residual += (1 - r.shapeWeights().Total()) * f.tail
	}
	in := &r.input
	for k, mean := range r.levels.Observe(in.action.Identity, in.context.Categories, residual, levelReach*f.bound, o.Revision) {
		o.Differences[k] = mean
	}
	r.recent.Observe(&recentBlend, &o)
}

func (r *regime) judgeStaleness(f *forecast, linear, blended, deviation float64, revision bool) {
	keep, all := r.staleness.Observe(&drift.Innovation{
		Linear: linear, Blended: blended,
		Momentum: r.linear.Momentum(&r.row, drift.Memory(r.remembered)) / deviation,
		Leverage: f.Variance / f.local.InRegression(), Revision: revision,
	})
	if r.toKeep = min(r.toKeep, keep); all {
		r.forgetShape(keep)
	}
}
