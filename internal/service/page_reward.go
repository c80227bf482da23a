package service

import (
	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/store"
)

// checkSlot refuses a reward for a slot that its decision lacks.
func checkSlot(j *store.Join, r *store.Reward) error {
	if r.Slot == nil {
		return nil
	}
	switch page := pageOf(j.Slate); {
	case page == nil:
		return Refuse(Invalid, "the reward names a slot, but decision %q was made without slots", j.ID)
	case *r.Slot < 0 || *r.Slot >= len(page.Slots):
		return Refuse(Invalid, "slot is %d: it must be from 0 to %d", *r.Slot, len(page.Slots)-1)
	}
	return nil
}

// hasFirst reports whether r would be a second reward. Each slot of a page has
// a first one of its own, and so has the page as a whole.
func hasFirst(j *store.Join, r *store.Reward) bool {
	page := pageOf(j.Slate)
	if page == nil {
		return j.Reward != nil
	}
	return *page.Part(r.Slot) != nil && (r.Slot == nil || !page.Slots[*r.Slot].Defaulted)
}

// isComplete reports whether a decision has its reward: a page has if each of
// its slots has earned something.
func isComplete(j *store.Join) bool {
	if page := pageOf(j.Slate); page != nil {
		for slot := range page.Slots {
			if _, ok := page.Earned(slot); !ok {
				return false
			}
		}
	}
	return j.Reward != nil
}

// creditSlot adds a reward to its part of a page.
func creditSlot(j *store.Join, r *store.Reward) error {
	page := pageOf(j.Slate)
	if page == nil {
		return nil
	}
	page.Add(r.Slot, r.Value)
	for slot := range page.Slots {
		earned, _ := page.Earned(slot)
		if err := checkReward(earned, nil, 0); err != nil {
			return Refuse(Invalid, "with the slot's other rewards added, %v", err)
		}
	}
	j.Slate = page.encode()
	return nil
}

// finishedPage returns a page whose slots without a reward have the default.
func finishedPage(stored []byte, defaultReward *float64) *storedPage {
	page := pageOf(stored)
	if page != nil {
		page.Default(defaultReward)
	}
	return page
}

// teachPage takes the model from what it was told of a page, which is nil at
// first, to what is now known of it.
func (f *fold) teachPage(e *step, told, known []byte) error {
	before, after := finishedPage(told, e.Decision.DefaultReward), finishedPage(known, e.Decision.DefaultReward)
	for slot, s := range after.Slots {
		context, err := after.Context(e.offer.context, slot)
		if err != nil {
			return err
		}
		outcome, learned := ballast.Outcome{Context: context, Action: e.offer.actions[s.Index], Weight: e.Decision.Weight}, false
		if before != nil {
			outcome.Reward, learned = before.Earned(slot)
		}
		switch reward, ok := after.Earned(slot); {
		case ok && !learned:
			outcome.Reward = reward
			err = f.policy.Learn(outcome)
		case ok && reward != outcome.Reward:
			err = f.revise(outcome, reward)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
