// Package digest keeps what the dashboard shows of a bandit's log, in a few
// hundred blocks of sums however long the log is.
//
// A digest depends on nothing but the log's entries and their order. The service
// folds it beside the model and saves it with the snapshot, so it is equal on
// all replicas, and outlives restarts and retention.
// docs/methods/inference.md gives the method.
package digest

import (
	"math"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// tidyEvery is the number of decisions between two rounds of upkeep.
const tidyEvery = 1024

// Digest summarises a log. Its zero value is empty.
type Digest struct {
	decisions int
	undone    int  // those that rollbacks have taken out
	form      Form // of the latest decision
	timeline
	roster   roster
	metrics  metricNames
	tail     stats.TailSketch
	trial    trial
	arrivals arrivals
	history  history
}

// Add takes in the next decision, in time that grows only with its size.
func (d *Digest) Add(decision Decision) {
	// The first blocks are smaller, so that a short log has enough of them.
	b := d.place(decision.Time, min(freshBlock, d.decisions/resolution))
	d.decisions, d.form = d.decisions+1, decision.Form
	chosen := d.roster.play(decision.Actions[decision.Chosen].ID)
	if chosen >= 0 {
		b.action(chosen).plays++
	}
	d.follow(b, &decision, chosen)
	if decision.Reward != nil {
		d.score(b, &decision, chosen)
	}
	if d.decisions%tidyEvery == 0 {
		d.tidy()
	}
}

// follow adds a decision to the counts that tell whether rewards arrive.
func (d *Digest) follow(b *block, decision *Decision, chosen int) {
	if decision.Rewarded {
		d.arrivals.joined++
	}
	switch {
	case !decision.Imported:
		b.countLive(chosen, Share{Finished: 1})
	case decision.Rewarded:
		d.arrivals.imported++
	}
	if decision.answered() {
		d.answer(b, chosen, 0)
	}
}

func (d *Digest) answer(b *block, chosen int, overdue time.Duration) {
	b.countLive(chosen, Share{Answered: 1})
	d.arrivals.answer(overdue, d.newest)
}

// Pass takes note of a decision that a rollback has undone, and counts it nowhere.
func (d *Digest) Pass(decision Decision) { d.trial.pass(&decision) }

// RollBack gives d the figures of a digest of its log up to an earlier point,
// which must not be used again. The settings and the list of changes stay.
func (d *Digest) RollBack(then *Digest) {
	d.undone += d.decisions - then.decisions
	d.decisions, d.timeline, d.roster, d.metrics, d.tail = then.decisions, then.timeline, then.roster, then.metrics, then.tail
	d.trial = d.trial.rolledBack(then.trial)
}

// Undone counts the decisions that rollbacks have taken out of the figures.
func (d *Digest) Undone() int { return max(d.undone, 0) }

// score adds a decision's reward to a block. chosen is its action's slot. Sizes
// and moments are of the reward as it came, and all that is compared is net of costs.
func (d *Digest) score(b *block, decision *Decision, chosen int) {
	reward, weight, cost := *decision.Reward, decision.weight(), d.history.cost(decision)
	d.tail.Add(reward, 0)
	metrics := d.metrics.values(decision.Metrics)
	b.metrics = addScaled(b.metrics, weight, metrics)
	d.trial.add(decision, metrics, cost)
	b.rewards.merge(moments{weight: weight, mean: reward, weightSquares: weight * weight})
	b.enter(decision)
	b.costs += weight * cost
	reward -= cost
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

// Revise corrects a decision that was added, in the period of its deciding. An
// answer counts where it arrives, or the newest decisions would always lack theirs.
func (d *Digest) Revise(c Correction) {
	decision, before := c.After, c.Before.Reward
	chosen := d.roster.slot(decision.Actions[decision.Chosen].ID)
	if len(d.blocks) > 0 && decision.answered() && !c.Before.answered() {
		d.answer(&d.blocks[len(d.blocks)-1], chosen, c.Overdue)
	}
	if before == nil {
		if b := d.find(decision.Time, 0); b != nil {
			d.score(b, &decision, chosen)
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
	from, to := d.metrics.values(c.Before.Metrics), d.metrics.values(decision.Metrics)
	b.metrics = addScaled(addScaled(b.metrics, -weight, from), weight, to)
	d.trial.revise(&c, from, to)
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
	if slot < 0 || d.roster.members[slot].late && b.tally(slot).plays == 0 && b.tally(slot).target == (target{}) {
		return nil
	}
	return b.action(slot)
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
