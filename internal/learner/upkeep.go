package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/regress"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// keepUp runs the upkeep if it is due. Its cost sets how often it may be, so
// the cost for each event stays bounded.
func (r *regime) keepUp(halfLife float64) {
	due := r.events >= r.nextUpkeep || r.context.OverBudget() || r.actions.OverBudget() || r.linear.OverBudget() || r.tails.Accounts.OverBudget()
	wanted := r.toKeep < 1 || r.context.Strayed() || r.actions.Strayed()
	if due || wanted && r.events >= r.lastUpkeep+r.shortestInterval {
		r.upkeep(halfLife)
	}
}

// upkeep is the periodic pass over the linear model and the tails: it forgets,
// evicts, moves frequent coefficients into blocks, and fits the priors.
func (r *regime) upkeep(halfLife float64) {
	r.forget(halfLife)
	r.linear.Prune()
	r.arrange()
	noise := 0.0
	if r.scaled {
		noise = r.tails.Noise.Variance(running.Clipped)
	}
	r.linear.Refit(noise)
	r.tails.Accounts.Review()
	r.tails.Noise.Grow(r.remembered)

	interval := min(r.events/8, longestInterval)
	if halfLife > 0 {
		interval = int(min(float64(interval), halfLife/16))
	}
	if r.staleness.Rate > 0 {
		interval = int(min(float64(interval), 0.1/r.staleness.Rate))
	}
	cost := r.linear.Cost() + regress.EntryCost*(r.context.Size()+r.actions.Size())
	r.shortestInterval = min(cost/upkeepPerEvent, r.events)
	r.lastUpkeep, r.nextUpkeep = r.events, r.events+max(interval, r.shortestInterval, 1)
}

func (r *regime) arrange() {
	r.linear.Rescale(r.context.Review(encode.Contexts), r.actions.Review(encode.Actions))
	r.linear.Arrange(r.context.Slots(), r.actions.Slots())
}

// forget applies what staleness has called for, and the half-life.
func (r *regime) forget(halfLife float64) {
	events := float64(r.events - r.lastUpkeep)
	if keep := max(r.toKeep*math.Exp(-r.staleness.Rate*events), 1e-3); keep < 1 {
		r.forgetLinear(keep, ampleShare*r.remembered)
	}
	if r.toKeep = 1; halfLife > 0 {
		keep := max(math.Exp2(-events/halfLife), 1e-3)
		r.forgetLinear(keep, 0)
		r.forgetShape(keep)
		r.context.Decay(keep)
		r.actions.Decay(keep)
	}
}

func (r *regime) forgetLinear(keep, ample float64) {
	r.remembered *= keep
	r.linear.Decay(keep, ample)
	r.tails.Decay(keep)
}

func (r *regime) forgetShape(keep float64) {
	r.forest.Forget(keep)
	for fit := range r.shape {
		r.shape[fit].Decay(keep)
	}
}
