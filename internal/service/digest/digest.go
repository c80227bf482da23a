// Package digest keeps what the dashboard shows of a bandit's log, in a few
// hundred blocks of sums however long the log is.
//
// A digest depends on nothing but the log's entries and their order. The service
// folds it beside the model and saves it with the snapshot, so it is equal on
// all replicas, and outlives restarts and retention.
// docs/dashboard.md gives the method.
package digest

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/stats"
)

const (
	// tidyEvery is the number of decisions between two rounds of upkeep.
	tidyEvery = 1024
	// maxRatio is ope's bound on an importance weight.
	maxRatio = 1e12
	// never is a probability so small that no log would hold a play of it.
	never = 1e-9
)

// Decision is a finished decision. Every time in this package that is a number
// is in microseconds since 1970.
type Decision struct {
	Sequence      int64 // its place in the log
	Time          int64 // of deciding
	ID, Unit      string
	Actions       []ballast.Action
	Chosen        int
	Probability   float64   // given that it was not held out; 0 if it is not known
	Probabilities []float64 // likewise of each action, or empty
	Reward        *float64  // nil if it was dropped
	Defaulted     bool
	Weight        float64 // 0 means 1
	Form          Form

	// Trial says that it could have been held out, HeldOut that it was, and
	// ByUnit that its unit settled which.
	Trial, HeldOut, ByUnit bool
}

// Form is what a decision chose.
type Form int

// The forms.
const (
	OneAction Form = iota
	Page           // Chosen is the slot that was filled first, and Reward is the whole page's
	Amount         // Actions are the bands of a range
)

func (d *Decision) weight() float64 { return cmp.Or(d.Weight, 1) }

// importance is its weight in an estimate for the chosen action.
func (d *Decision) importance() float64 { return d.weight() * min(1/d.Probability, maxRatio) }

// square is the squared importance to be expected for an action on offer, which
// is known before the draw. The real one would look best just when the rare
// plays that matter most are missing.
func (d *Decision) square(action int) float64 {
	switch {
	case len(d.Probabilities) == 0 && action == d.Chosen:
		return d.importance() * d.importance()
	case len(d.Probabilities) > 0 && d.Probabilities[action] > never:
		return d.weight() * d.weight() / d.Probabilities[action]
	}
	return 0
}

// explores reports whether it tells what the bandit earns, and what other actions
// would have.
func (d *Decision) explores() bool { return d.Probability > 0 && !d.HeldOut }

// Digest summarises a log. Its zero value is empty.
type Digest struct {
	decisions int
	form      Form // of the latest decision
	timeline
	roster  roster
	tail    stats.TailSketch
	trial   trial
	history history
}

// Add takes in the next decision, in time that grows only with its actions.
func (d *Digest) Add(decision Decision) {
	// The first blocks are smaller, so that a short log has enough of them.
	b := d.place(decision.Time, min(freshBlock, d.decisions/resolution))
	d.decisions, d.form = d.decisions+1, decision.Form
	chosen := d.roster.play(decision.Actions[decision.Chosen].ID)
	if chosen >= 0 {
		b.action(chosen).plays++
	}
	if decision.Reward != nil {
		if !decision.Defaulted {
			b.rewarded++
		}
		d.score(b, &decision, chosen)
	}
	if d.decisions%tidyEvery == 0 {
		d.tidy()
	}
}

// score adds a decision's reward to a block. chosen is its action's slot.
func (d *Digest) score(b *block, decision *Decision, chosen int) {
	reward, weight := *decision.Reward, decision.weight()
	d.tail.Add(reward, 0)
	d.trial.add(decision)
	b.rewards.merge(moments{weight: weight, mean: reward, weightSquares: weight * weight})
	b.enter(decision)
	if chosen >= 0 {
		b.action(chosen).chosen.add(weight, reward)
	}
	if !decision.explores() {
		return
	}
	share, importance := 1/float64(len(decision.Actions)), decision.importance()
	b.uniform.offered.add(weight, reward)
	b.uniform.played.add(share*importance, reward)
	if chosen >= 0 {
		b.action(chosen).played.add(importance, reward)
	}
	unfollowed := 0
	for i := range decision.Actions {
		square := decision.square(i)
		b.uniform.squares += share * share * square
		if slot := d.roster.offer(decision.Actions[i].ID); slot >= 0 {
			t := b.action(slot)
			t.offered.add(weight, reward)
			t.squares += square
		} else {
			unfollowed++
		}
	}
	b.unfollowed = max(b.unfollowed, unfollowed)
}

// Revise corrects the reward of a decision that was added, from before to
// decision.Reward, in the period of its deciding. Either, but not both, is nil
// for a decision that is dropped. Sequence is the place in the log of the correction.
func (d *Digest) Revise(decision Decision, before *float64) {
	if decision.Reward == nil {
		decision.Reward = new(0.0)
		d.Revise(decision, before)
		d.unscore(&decision)
		return
	}
	if before == nil {
		if b := d.find(decision.Time, 0); b != nil {
			d.score(b, &decision, d.roster.slot(decision.Actions[decision.Chosen].ID))
		}
		return
	}
	weight, change := decision.weight(), *decision.Reward-*before
	b := d.find(decision.Time, weight)
	if b == nil {
		return
	}
	d.tail.Remove(*before)
	d.tail.Add(*decision.Reward, 0)
	d.trial.revise(&decision, *before)
	b.rewards.revise(weight, *before, *decision.Reward)
	if *before != 0 {
		b.nonZero--
		b.sizes -= weight * math.Abs(*before)
		d.dropLarge(decision.Time, *before)
	}
	b.enter(&decision)

	var importance float64
	if decision.explores() {
		importance = decision.importance()
		b.uniform.offered.reward += weight * change
		b.uniform.played.reward += importance / float64(len(decision.Actions)) * change
	}
	for i := range decision.Actions {
		t := d.followed(b, decision.Actions[i].ID)
		if t == nil {
			continue
		}
		if importance > 0 {
			t.offered.reward += weight * change
		}
		if i == decision.Chosen {
			t.chosen.reward += weight * change
			t.played.reward += importance * change
		}
	}
}

// followed returns an action's tally in a block, or nil if it was not followed then.
func (d *Digest) followed(b *block, id string) *tally {
	slot := d.roster.slot(id)
	if slot < 0 || d.roster.members[slot].late && b.tally(slot) == (tally{}) {
		return nil
	}
	return b.action(slot)
}

// unscore is the inverse of score, for a decision whose reward is 0.
func (d *Digest) unscore(decision *Decision) {
	weight := decision.weight()
	b := d.find(decision.Time, weight)
	if b == nil {
		return
	}
	d.tail.Remove(0)
	d.trial.remove(decision)
	b.rewards.remove(weight, 0)
	if t := d.followed(b, decision.Actions[decision.Chosen].ID); t != nil {
		t.chosen.weight -= weight
	}
	if !decision.explores() {
		return
	}
	share, importance := 1/float64(len(decision.Actions)), decision.importance()
	b.uniform.offered.weight -= weight
	b.uniform.played.weight -= share * importance
	for i := range decision.Actions {
		square := decision.square(i)
		b.uniform.squares -= share * share * square
		if t := d.followed(b, decision.Actions[i].ID); t != nil {
			t.offered.weight -= weight
			t.squares -= square
			if i == decision.Chosen {
				t.played.weight -= importance
			}
		}
	}
}

// tidy joins the blocks that have grown old, and lets go of the actions and
// large rewards that no period would show.
func (d *Digest) tidy() {
	for _, slot := range d.roster.review(d.decisions) {
		for i := range d.blocks {
			if actions := d.blocks[i].actions; slot < len(actions) {
				actions[slot] = tally{}
			}
		}
	}
	d.coarsen()
	var top topK
	for i := range slices.Backward(d.blocks) {
		if b := &d.blocks[i]; len(b.largest) > 0 {
			top.enter(b.largest)
			b.largest = top.placed(b.largest)
		}
	}
}
