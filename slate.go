package ballast

import (
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/learner"
)

// MaxSlots is the most slots that a slate can have.
const MaxSlots = slate.MaxSlots

// Slate is a list of different actions: one decision for each slot, in the
// slate's order. A slot's context is the slate's with the category "_slot"
// added, and its probabilities are given the slots that were filled before it.
//
// To learn what one slot earned, learn that decision's Outcome. A slot that
// was shown and earned nothing must be learned too.
type Slate []Decision

// Outcomes returns what a policy needs to learn that the slate as a whole
// earned reward: an outcome for each slot.
func (s Slate) Outcomes(reward float64) []Outcome {
	outcomes := make([]Outcome, len(s))
	for i, d := range s {
		outcomes[i] = d.Outcome(reward)
	}
	return outcomes
}

// DecideSlate draws a different action for each of so many slots. It fills
// them from the first, unless a later slot has clearly mattered more and so should
// get the better action. Each costs one decision.
func (b *Bandit) DecideSlate(context Context, actions []Action, slots int) (Slate, error) {
	if err := checkActionList(actions); err != nil {
		return nil, err
	}
	if err := slate.Check(slots, len(actions)); err != nil {
		return nil, err
	}
	shared, err := b.rules.Freeze(context)
	if err != nil {
		return nil, contextError(err)
	}
	turn := b.takeTurn(slots)
	defer turn.end()
	if err := turn.check(actions); err != nil {
		return nil, err
	}
	filled := make(Slate, slots)
	choices, err := slate.Fill(actions, insideOf{b}.SlotOrder(slots), b.stream.Float64, func(slot int, left []Action, _ []int) ([]float64, error) {
		filled[slot].Context = slate.Context(shared, slot)
		return turn.probabilities(filled[slot].Context, left)
	})
	if err != nil {
		return nil, err
	}
	for slot, c := range choices {
		action, err := actions[c.Index].clone()
		if err != nil {
			return nil, actionError(c.Index, err)
		}
		filled[slot] = Decision{filled[slot].Context, c.Index, action, c.Probabilities[c.Index], c.Probabilities}
	}
	turn.record(filled...)
	return filled, nil
}

// SlotWeights returns how much each slot matters: what an action earns there,
// as a share of what it would earn in the best slot. Only rewards for single
// slots tell the slots apart.
func (b *Bandit) SlotWeights() []float64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.positions.Weights()
}

// observeSlot learns the weight of the event's slot, if it is of one, and may
// bound its reward. The caller holds the lock.
func (b *Bandit) observeSlot(event *learner.Event) {
	slot, ok := slate.Of(event.Context)
	if !ok {
		return
	}
	r := newRequest()
	defer r.release()
	var expected [1]float64
	r.actions = append(r.actions, event.Action)
	r.scorer.Estimate(b.model, slate.Mark(nil, event.Context, b.positions.Leader()), r.actions, expected[:])
	event.Reward = b.positions.Observe(slot, event.Reward, expected[0])
}
