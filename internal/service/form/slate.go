package form

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// maxSlateWork bounds a slate's slots times the bytes of its context and
// actions, since each slot is a decision among them all.
const maxSlateWork = 32 << 20

// FilledSlot is one place of a slate.
type FilledSlot struct {
	Index       int            `json:"index"`
	Action      ballast.Action `json:"action"`
	Probability float64        `json:"probability" doc:"Given the slots that were filled before."`
}

// slotted is a choice of a slate, with the rewards so far. The rest of its row
// describes the slot that was filled first, and has the total.
type slotted struct {
	list
	slate.Filled
	// First has the probabilities of slot 0, if that was not filled first.
	First []float64 `json:"first,omitempty"`
}

// NewSlate returns a decision that is still to fill so many slots. Places may
// say more of each.
func NewSlate(row *store.Decision, offer Offer, slots int, places []slate.Place) (*Decision, error) {
	if err := cmp.Or(slate.Check(slots, len(offer.Actions)), checkSlateWork(slots, row)); err != nil {
		return nil, err
	}
	s := &slotted{Filled: slate.Filled{Slots: make([]slate.Slot, slots)}}
	for i, place := range places {
		s.Slots[i].Place = place
	}
	row.Form = store.SlateForm
	return &Decision{row, offer, s}, nil
}

func checkSlateWork(slots int, row *store.Decision) error {
	if bytes := len(row.Context) + len(row.Actions); slots*bytes > maxSlateWork {
		return fmt.Errorf("%d slots times %d bytes of context and actions is more than the limit of 32 MiB", slots, bytes)
	}
	return nil
}

func decodeSlate(stored []byte) (*slotted, error) {
	s := new(slotted)
	if err := json.Unmarshal(stored, s); err != nil {
		return nil, fmt.Errorf("the stored slate: %w", err)
	}
	return s, nil
}

func slateOf(d *Decision) *slotted {
	s, _ := d.form.(*slotted)
	return s
}

func (s *slotted) encode() []byte {
	encoded, _ := json.Marshal(s) // its values came from JSON, or have been checked
	return encoded
}

// first returns what the usual keys say of a slate: its slot 0.
func (s *slotted) first(row *store.Decision) (index int, probability float64, probabilities []float64) {
	probabilities = row.Probabilities
	if s.Order()[0] != 0 {
		probabilities = s.First
	}
	return s.Slots[0].Index, s.Slots[0].Probability, probabilities
}

// draw fills each slot. A slate that is held out has the baseline and then the
// request's own order, so with a holdout all slates are filled in order.
func (s *slotted) draw(d *Decision, by *Drawer) error {
	if err := by.Limits.fill(d.Actions, len(s.Slots)); err != nil {
		return err
	}
	row, order := d.Row, by.SlotOrder(len(s.Slots))
	if by.Holdout > 0 {
		slices.Sort(order)
	}
	s.SetOrder(order)
	held := 0.0 // the chance that the slate is held out, given its slots so far
	choices, err := slate.FillAround(&s.Filled, d.Actions, order, func(slot int, left []ballast.Action, open []int) (picked int, chances []float64, err error) {
		context, err := s.Context(d.Context, slot)
		if err != nil {
			return 0, nil, err
		}
		if slot != order[0] {
			return by.chooseNext(row, context, left, &held)
		}
		if err := by.choose(row, context, left, by.baselineIn(left)); err != nil {
			return 0, nil, err
		}
		if row.Chosen == row.Baseline {
			held = row.Holdout / row.Probability
		}
		row.Baseline = open[row.Baseline]
		return row.Chosen, row.Probabilities, nil
	})
	if err != nil {
		return err
	}
	row.Chosen, row.Probabilities = choices[order[0]].Index, choices[order[0]].Probabilities
	if order[0] != 0 {
		s.First = choices[0].Probabilities
	}
	row.Slate = s.encode()
	return nil
}

func (s *slotted) answer(d *Decision, a *Answer) {
	for _, slot := range s.Slots {
		a.Slate = append(a.Slate, FilledSlot{slot.Index, d.Actions[slot.Index], slot.Probability})
	}
	a.Index, a.Probability, a.Probabilities = s.first(d.Row)
	a.Action = d.Actions[a.Index]
}

func (s *slotted) restate(held, asked *Decision) *Answer {
	if !s.samePlaces(slateOf(asked)) {
		return nil
	}
	answer, moved := held.Answer(), !slices.EqualFunc(held.Actions, asked.Actions, isAction)
	for i := range answer.Slate {
		slot := &answer.Slate[i]
		if moved {
			slot.Index = slices.IndexFunc(asked.Actions, func(a ballast.Action) bool { return isAction(a, slot.Action) })
		}
		if slot.Index < 0 {
			return nil
		}
		slot.Action = asked.Actions[slot.Index]
	}
	return among(answer, held.Actions, asked.Actions)
}

func (s *slotted) samePlaces(other *slotted) bool {
	return slices.EqualFunc(s.Slots, other.Slots, func(a, b slate.Slot) bool {
		return a.ID == b.ID && slices.Equal(a.Excluded, b.Excluded) &&
			(len(a.Features)+len(b.Features) == 0 || reflect.DeepEqual(a.Features, b.Features))
	})
}

func (s *slotted) sameQuestion(x, y *Decision) bool {
	return s.samePlaces(slateOf(y)) && sameActions(x.Actions, y.Actions)
}

func (s *slotted) sameChoice(_, other *Decision) bool {
	return slices.EqualFunc(s.Slots, slateOf(other).Slots, func(a, b slate.Slot) bool { return a.Index == b.Index })
}

func (s *slotted) outcomes(d *Decision, total store.Total) ([]*ballast.Outcome, error) {
	outcomes := make([]*ballast.Outcome, len(s.Slots))
	if total.Reward == nil {
		return outcomes, nil
	}
	credited, err := decodeSlate(total.Slate)
	if err != nil {
		return nil, err
	}
	credited.Default(d.Row.DefaultReward)
	for i, slot := range credited.Slots {
		context, err := credited.Context(d.Context, i)
		if err != nil {
			return nil, err
		}
		if reward, ok := credited.Earned(i); ok {
			outcomes[i] = &ballast.Outcome{Context: context, Action: d.Actions[slot.Index], Reward: reward, Weight: d.Row.Weight}
		}
	}
	return outcomes, nil
}

func (s *slotted) export(row *store.Decision, line *event.Line) error {
	if row.Status == store.Rewarded || row.Status == store.Defaulted {
		s.Default(row.DefaultReward)
	}
	line.Filled = s.Filled
	line.Chosen, line.Probability, line.Probabilities = s.first(row)
	return s.list.export(row, line)
}
