package slate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Filled is a filled slate, as logs and the database hold it.
type Filled struct {
	Slots []Slot `json:"slate,omitempty" doc:"The slots of a slate, in its order."`
	// Whole is the part of the rewards that named no slot.
	Whole *float64 `json:"page_reward,omitempty" doc:"The rewards that named no slot."`
}

// Place is what a caller may say of a slot.
type Place struct {
	ID       string         `json:"id,omitempty"`
	Features map[string]any `json:"features,omitempty"`
	Excluded []int          `json:"excluded,omitempty" doc:"The positions of the actions that may not fill it."`
}

// Slot is a place with what filled it.
type Slot struct {
	Place
	Index       int      `json:"index"`
	Probability float64  `json:"probability,omitempty" doc:"Given the slots that were filled before."`
	Turn        int      `json:"turn,omitempty" doc:"Slots were filled by rising turn, and within a turn in the slate's order."`
	Reward      *float64 `json:"reward,omitempty"`
	Defaulted   bool     `json:"defaulted,omitempty" doc:"Its reward is the default."`
}

// Check reports why p is not a slate of so many actions.
func (p *Filled) Check(actions int) error {
	if err := Check(len(p.Slots), actions); err != nil {
		return err
	}
	for i, s := range p.Slots {
		switch {
		case s.Index < 0 || s.Index >= actions:
			return fmt.Errorf("slate[%d].index is %d: it must be from 0 to %d", i, s.Index, actions-1)
		case slices.ContainsFunc(p.Slots[:i], func(t Slot) bool { return t.Index == s.Index }):
			return fmt.Errorf("slate[%d] repeats action %d", i, s.Index)
		case slices.Contains(s.Excluded, s.Index):
			return fmt.Errorf("slate[%d] holds an action that it excludes", i)
		case s.Probability < 0 || s.Probability > 1:
			return fmt.Errorf("slate[%d].probability is %v: it must be from 0 to 1", i, s.Probability)
		}
		if earned, _ := p.Earned(i); !(math.Abs(earned) <= feature.MaxMagnitude) {
			return fmt.Errorf("the reward of slate[%d] is %v: it must be at most %g in size", i, earned, feature.MaxMagnitude)
		}
	}
	return nil
}

// Order returns the slots in the order in which they were filled.
func (p *Filled) Order() []int {
	order := new(Positions).Order(len(p.Slots))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Slots[a].Turn, p.Slots[b].Turn) })
	return order
}

// SetOrder records the order in which the slots are filled.
func (p *Filled) SetOrder(order []int) {
	if !slices.IsSorted(order) {
		for turn, slot := range order {
			p.Slots[slot].Turn = turn
		}
	}
}

// Earned returns what a slot is credited with: its own reward and the whole
// slate's. With neither, there is nothing to learn.
func (p *Filled) Earned(slot int) (reward float64, ok bool) {
	for _, part := range []*float64{p.Slots[slot].Reward, p.Whole} {
		if part != nil {
			reward, ok = reward+*part, true
		}
	}
	return reward, ok
}

// Total returns the sum of all the rewards, or nil if there is none.
func (p *Filled) Total() (total *float64) {
	total = p.Whole
	for _, s := range p.Slots {
		if s.Reward != nil {
			total = new(*cmp.Or(total, new(0.0)) + *s.Reward)
		}
	}
	return total
}

// Part returns where a reward for a slot, or with nil for the slate, is kept.
func (p *Filled) Part(slot *int) **float64 {
	if slot == nil {
		return &p.Whole
	}
	return &p.Slots[*slot].Reward
}

// Add credits a reward to a slot, or with nil to the slate. It takes the place
// of the defaults that stood in for it.
func (p *Filled) Add(slot *int, reward float64) {
	for i := range p.Slots {
		if s := &p.Slots[i]; s.Defaulted && (slot == nil || *slot == i) {
			s.Reward, s.Defaulted = nil, false
		}
	}
	part := p.Part(slot)
	if *part != nil {
		reward += **part
	}
	*part = &reward
}

// Default gives a reward, unless it is nil, to each slot that has earned none.
func (p *Filled) Default(reward *float64) {
	for i := range p.Slots {
		if _, ok := p.Earned(i); !ok && reward != nil {
			p.Slots[i].Reward, p.Slots[i].Defaulted = reward, true
		}
	}
}

// Context returns a slot's context, with its own features under "_slot.".
func (p *Filled) Context(shared *feature.Set, slot int) (*feature.Set, error) {
	if own := p.Slots[slot].Features; len(own) > 0 {
		values := shared.Map()
		values[Feature] = own
		var err error
		shared, err = feature.Freeze(featureMap(values))
		if err != nil {
			return nil, fmt.Errorf("slot %d: %w", slot, err)
		}
	}
	return Context(shared, slot), nil
}

type featureMap map[string]any

func (m featureMap) Map() map[string]any { return m }
