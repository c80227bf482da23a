package learner

import "github.com/ballast-bandits/ballast/internal/learner/running"

// warmUp queues events until medians can give the rewards a centre and a scale
// that no single event decides.
func (r *state) warmUp(e *entry) {
	if !e.Follows() && r.runs.JudgeOpener() {
		r.doubtRun(e)
	}
	if r.inDoubt(e) {
		r.queue.add(e, onceBelieved)
		return
	}
	r.queue.add(e, onceScaled)
	if r.events <= warmUpEvents || e.Reward != r.centre || r.queue.full() {
		r.start(warmUpEvents, warmUpDiffering)
	}
	r.sketch()
}

// start lets the queued events be learned, if there are so many and so many of
// them differ from their median. Rewards at the centre need no scale, and are
// learned without one when the queue is full.
func (r *state) start(events, differing int) {
	var rewards []float64
	for i := range r.queue.entries {
		if x := &r.queue.entries[i]; x.due == onceScaled {
			rewards = append(rewards, x.Reward)
		}
	}
	fresh := r.remembered == 0
	if len(rewards) == 0 || fresh && len(rewards) < events && !r.queue.full() {
		return
	}
	if fresh {
		r.centre = running.Median(rewards)
	}
	scale, differ := running.MedianDistance(nil, rewards, r.centre)
	r.scaled = differ >= differing
	if !r.scaled && !r.queue.full() {
		return
	}
	if fresh {
		r.measure()
	}
	if r.scaled {
		r.tails.Noise.Start(scale, r.remembered+float64(len(rewards)-differ))
	}
	r.queue.reschedule(0, func(x *entry) bool { return x.due == onceScaled && (r.scaled || x.Reward == r.centre && !x.revises) })
}

// measure fits the priors to the width of the first events.
func (r *state) measure() {
	r.arrange()
	for _, x := range r.queue.entries[:min(len(r.queue.entries), warmUpEvents)] {
		r.input.context.Encode(&r.context, x.Context)
		r.input.action.Encode(&r.actions, &x.Action)
		r.linear.Measure(&r.input.context, &r.input.action)
	}
	r.upkeep(0)
}

// sketch makes what it can of the first few events, for estimates alone.
func (r *state) sketch() {
	r.provisional = nil
	if r.scaled || r.events >= warmUpEvents || len(r.queue.entries) == 0 {
		return
	}
	p := newState()
	p.queue.budget = r.queue.budget
	for i := range r.queue.entries {
		x := &r.queue.entries[i]
		p.actions.Observe(x.Action.Features)
		p.context.Observe(x.Context)
		p.queue.add(x, onceScaled)
	}
	p.start(1, 1)
	for p.queue.hasDue(0) {
		p.learnDue()
	}
	r.provisional = p
}
