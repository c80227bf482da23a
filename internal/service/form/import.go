package form

import (
	"cmp"
	"errors"

	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Import returns the row of a finished decision that was made elsewhere, whose
// context and actions are given as they were written.
func Import(line *event.Reader, context, actions []byte) (*store.Decision, error) {
	row := &store.Decision{Context: context, Actions: actions}
	features, err := ParseContext(context)
	if err != nil {
		return nil, err
	}
	switch {
	case line.Range == nil && line.Amount == nil:
		err = importChoices(row, line, Offer{Context: features})
	case line.Range == nil || line.Amount == nil || !ListsNone(actions) || line.Slots != nil:
		err = errors.New("range and amount go together, in the place of actions, chosen and slate")
	default:
		err = importRange(row, line)
	}
	if err != nil {
		return nil, err
	}
	row.ID, row.Unit, row.Status, row.Flags = line.ID, line.Unit, string(cmp.Or(line.Status, event.Rewarded)), store.Imported
	row.ModelVersion, row.Weight = line.ModelVersion, line.Weight
	if line.Status != event.Dropped {
		row.Reward, row.Variance, row.Metrics = line.Reward, line.Variance, line.Metrics
	}
	if line.Holdout > 0 {
		row.Holdout, row.Baseline = line.Holdout, *line.Baseline
	}
	if line.Erased {
		row.Erased = 1 // at no entry of this log, and so as good as at the first
	}
	if line.HeldOut {
		row.Flags |= store.HeldOut
	}
	if line.HoldoutBy == event.ByUnit {
		row.Flags |= store.ByUnit
	}
	return row, nil
}

func importRange(row *store.Decision, line *event.Reader) error {
	r := &ranged{Range: *line.Range, Amount: *line.Amount, Probability: line.Probability}
	grid, err := r.grid()
	if err != nil {
		return err
	}
	if err := cmp.Or(line.ResolveAmount(grid), line.CheckHoldout(len(grid.Bands))); err != nil {
		return err
	}
	row.Form, row.Actions = store.RangeForm, r.encode()
	row.Chosen, row.Probability, row.Probabilities = line.Chosen, line.Probability, line.Probabilities
	return nil
}

// importChoices is for a list, or a slate.
func importChoices(row *store.Decision, line *event.Reader, offer Offer) (err error) {
	if offer.Actions, err = ParseActions(row.Actions); err != nil {
		return err
	}
	if err := cmp.Or(line.Resolve(len(offer.Actions)), line.CheckHoldout(len(offer.Actions))); err != nil {
		return err
	}
	row.Form, row.Chosen, row.Probability, row.Probabilities = store.ListForm, line.Chosen, line.Probability, line.Probabilities
	if line.Slots == nil {
		return nil
	}
	s := &slotted{Filled: line.Filled}
	if err := checkSlateWork(len(s.Slots), row); err != nil {
		return err
	}
	for slot := range s.Slots {
		if _, err := s.Context(offer.Context, slot); err != nil {
			return err
		}
	}
	if leader := s.Order()[0]; leader != 0 {
		row.Chosen, row.Probability = s.Slots[leader].Index, s.Slots[leader].Probability
		s.First, row.Probabilities = line.Probabilities, nil
	}
	row.Form, row.Slate = store.SlateForm, s.encode()
	return nil
}
