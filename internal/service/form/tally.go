package form

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Tally credits rewards to a decision. It needs neither context nor actions.
type Tally interface {
	// Check refuses a reward for a slot that the decision lacks.
	Check(r *store.Reward) error
	// HasFirst reports whether r would be a second reward. Each slot of a slate has
	// a first one of its own, and so has the slate as a whole.
	HasFirst(r *store.Reward) bool
	// Complete reports whether every part has a reward.
	Complete() bool
	// Add credits a reward, which takes the place of a default. After an error
	// nothing has changed.
	Add(r *store.Reward) error
	// Finish gives a pending decision its status and its final total.
	Finish()
}

// TallyOf returns the tally that changes j.
func TallyOf(j *store.Join) Tally {
	if j.Slate != nil {
		if s, err := decodeSlate(j.Slate); err == nil { // only encode writes it
			return bySlot{whole{j}, s}
		}
	}
	return whole{j}
}

// whole is the tally of a decision that has one reward: a list's, or a range's.
type whole struct{ *store.Join }

func (w whole) Check(r *store.Reward) error {
	if r.Slot != nil {
		return fmt.Errorf("the reward names a slot, but decision %q was made without slots", w.ID)
	}
	return nil
}

func (w whole) HasFirst(*store.Reward) bool { return w.Reward != nil && w.Status != store.Defaulted }

func (w whole) Complete() bool { return w.Reward != nil }

func (w whole) Add(r *store.Reward) error {
	total, err := w.plus(r)
	if err == nil {
		w.earn(total)
	}
	return err
}

// plus returns the total with a reward added. It has a variance only if every
// part has.
func (w whole) plus(r *store.Reward) (store.Total, error) {
	total := store.Total{Reward: new(r.Value), Variance: r.Variance, Metrics: event.AddMetrics(w.Metrics, r.Metrics)}
	if w.HasFirst(r) {
		total.Reward, total.Variance = new(*w.Reward+r.Value), nil
		if w.Variance != nil && r.Variance != nil {
			total.Variance = new(*w.Variance + *r.Variance)
		}
	}
	if err := cmp.Or(event.CheckReward(*total.Reward, total.Variance), event.CheckMetrics(total.Metrics)); err != nil {
		return total, fmt.Errorf("with the earlier rewards added, %w", err)
	}
	return total, nil
}

func (w whole) earn(total store.Total) {
	w.Total = total
	if w.Status != store.Pending {
		w.Status = store.Rewarded
	}
}

func (w whole) Finish() {
	switch {
	case w.Is(store.Deferred), w.Reward == nil && w.DefaultReward == nil:
		w.Status, w.Total = store.Dropped, store.Total{Slate: w.Slate}
	case w.Reward == nil:
		w.Status, w.Reward = store.Defaulted, w.DefaultReward
	default:
		w.Status = store.Rewarded
	}
}

// bySlot is the tally of a slate.
type bySlot struct {
	whole
	slate *slotted
}

func (b bySlot) Check(r *store.Reward) error {
	if r.Slot != nil && (*r.Slot < 0 || *r.Slot >= len(b.slate.Slots)) {
		return fmt.Errorf("slot is %d: it must be from 0 to %d", *r.Slot, len(b.slate.Slots)-1)
	}
	return nil
}

func (b bySlot) HasFirst(r *store.Reward) bool {
	return b.Status != store.Defaulted && *b.slate.Part(r.Slot) != nil && (r.Slot == nil || !b.slate.Slots[*r.Slot].Defaulted)
}

func (b bySlot) Complete() bool {
	for slot := range b.slate.Slots {
		if _, ok := b.slate.Earned(slot); !ok {
			return false
		}
	}
	return true
}

func (b bySlot) Add(r *store.Reward) error {
	total, err := b.plus(r)
	if err != nil {
		return err
	}
	if b.Status == store.Defaulted {
		b.slate.Whole = nil // where an imported line put its default
	}
	b.slate.Add(r.Slot, r.Value)
	for slot := range b.slate.Slots {
		earned, _ := b.slate.Earned(slot)
		if err := event.CheckReward(earned, nil); err != nil {
			return fmt.Errorf("with the slot's other rewards added, %w", err)
		}
	}
	total.Slate = b.slate.encode()
	b.earn(total)
	b.sumSlots()
	return nil
}

func (b bySlot) Finish() {
	b.whole.Finish()
	b.sumSlots()
}

// sumSlots gives a finished slate its total, in which each slot without a
// reward has the default.
func (b bySlot) sumSlots() {
	if b.Status == store.Rewarded || b.Status == store.Defaulted {
		finished := slate.Filled{Slots: slices.Clone(b.slate.Slots), Whole: b.slate.Whole}
		finished.Default(b.DefaultReward)
		b.Reward = new(min(max(*finished.Total(), -feature.MaxMagnitude), feature.MaxMagnitude))
	}
}
