package learner

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// warmUp holds events back until medians can give the rewards a centre and a
// scale that no single event decides. Rewards at the centre need no scale.
func (r *regime) warmUp(e *Event) {
	r.waiting = append(r.waiting, e.Clone())
	if r.provisional = nil; r.events < warmUpEvents {
		r.sketch()
		return
	}
	if r.events == warmUpEvents {
		r.fixCentre()
	}
	r.release(warmUpDiffering)
}

// sketch makes what it can of the first few events, for estimates alone.
func (r *regime) sketch() {
	p := newRegime()
	for i := range r.waiting {
		e := r.waiting[i].Clone()
		p.actions.Observe(e.Action.Features)
		p.context.Observe(e.Context)
		p.waiting = append(p.waiting, e)
	}
	p.fixCentre()
	p.release(1)
	r.provisional = p
}

func (r *regime) waitingRewards() []float64 {
	var rewards []float64
	for _, e := range slices.Concat(r.waiting, r.revisions) {
		rewards = append(rewards, e.Reward)
	}
	return rewards
}

func (r *regime) fixCentre() {
	r.centre = running.Median(r.waitingRewards())
	r.arrange()
	for i := range r.waiting {
		r.input.context.Encode(&r.context, r.waiting[i].Context)
		r.input.action.Encode(&r.actions, &r.waiting[i].Action)
		r.linear.Measure(&r.input.context, &r.input.action)
	}
	r.upkeep(0)
}

// release learns the waiting events: all of them if so many differ from the
// centre, and otherwise those that equal it.
func (r *regime) release(enough int) {
	scale, differing := running.MedianDistance(nil, r.waitingRewards(), r.centre)
	if r.scaled = differing >= enough; r.scaled {
		r.tails.Noise.Start(scale, r.remembered)
	}
	r.waiting = slices.DeleteFunc(r.waiting, func(e Event) bool {
		ready := r.scaled || e.Reward == r.centre
		if ready {
			r.learnLate(&e)
		}
		return ready
	})
	if r.scaled {
		for _, e := range r.revisions {
			reward := e.Reward
			e.Reward = r.centre
			r.revise(&e, reward)
		}
		r.revisions = nil
	}
}
