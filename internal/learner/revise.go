package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// Revise changes the reward of an event that was learned, and keeps none of its slices.
func (m *Model) Revise(e *Event, reward float64) {
	if reward == e.Reward || m.reviseUnlearned(e, reward) || m.runs.WasSkipped(e.Reward) {
		return
	}
	m.revise(e, reward)
	m.keepUp(m.HalfLife)
}

// reviseUnlearned changes an event that is still held back, if e is one.
func (r *regime) reviseUnlearned(e *Event, reward float64) bool {
	replace := func(held *Event) bool {
		same := held.Reward == e.Reward && held.SameChoice(e)
		if same {
			held.Reward = reward
		}
		return same
	}
	for i := range r.suspended {
		if replace(&r.suspended[i].Event) {
			return true
		}
	}
	for i := range r.waiting {
		if replace(&r.waiting[i]) {
			if r.provisional != nil {
				r.sketch()
			}
			return true
		}
	}
	return false
}

// revise splits both rewards about today's prediction, and learns the
// difference as it would a new reward, but with no weight of its own.
func (r *regime) revise(e *Event, reward float64) {
	if !r.scaled {
		r.reviseUnscaled(e, reward)
		return
	}
	r.input.context.Encode(&r.context, e.Context)
	f := r.forecast(e)
	t, identity := &r.tails, r.input.action.Identity
	base := r.centre + r.shifts.Common + r.shifts.Of(identity).Offset

	var old, now parts
	if x, held := t.Extremes.Release(identity, e.Reward); held {
		old = parts{x.Body, x.Credited}
	} else {
		old.body, old.tail = r.split(e.Reward-base, &f)
		old.tail = t.Extremes.Allowed(old.tail)
	}
	body, tail := r.split(reward-base, &f)
	now = parts{body, t.Extremes.Allowed(tail)}

	r.judgeRevision(&f, parts{now.body - old.body, now.tail - old.tail}, e.Weight)
	t.Noise.ReviseBody(old.body-f.Means[running.Clipped], now.body-f.Means[running.Clipped], math.Abs(reward-e.Reward)/f.deviation)
	f.account.Revised += e.Weight * (now.body + now.tail - old.body - old.tail)
	r.amend(&f, old, now, e.Weight)
	revised := *e
	revised.Reward = reward
	r.hold(&revised, &f, body, tail, now.tail)
}

// reviseUnscaled holds revisions of rewards at the centre until they give a scale.
func (r *regime) reviseUnscaled(e *Event, reward float64) {
	if r.provisional != nil || r.events == 0 || e.Reward != r.centre {
		return // no such event was learned
	}
	revised := e.Clone()
	revised.Reward = reward
	r.revisions = append(r.revisions, revised)
	r.release(warmUpDiffering)
}
