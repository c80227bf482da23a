package ballast

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// MaxActions is the most actions that one decision can be among.
const MaxActions = 5000

const maxWeight = 1e12

var errBlankAction = errors.New("it has neither an id nor features")

// Validate reports why no policy would decide among actions in this context,
// if none would.
func Validate(context Context, actions []Action) error {
	if err := checkActionList(actions); err != nil {
		return err
	}
	if err := feature.Check(context); err != nil {
		return contextError(err)
	}
	var offered feature.Size
	for i, action := range actions {
		size, err := feature.Measure(action.Features)
		if err := cmp.Or(err, offered.AddAction(size)); err != nil {
			return actionError(i, err)
		}
	}
	return nil
}

// Validate reports why no policy would learn from o, if none would.
func (o Outcome) Validate() error {
	if err := o.checkAllButFeatures(); err != nil {
		return err
	}
	if err := feature.Check(o.Context); err != nil {
		return contextError(err)
	}
	if err := feature.Check(o.Action.Features); err != nil {
		return chosenActionError(err)
	}
	return nil
}

func (o Outcome) checkAllButFeatures() error {
	const largest = feature.MaxMagnitude
	switch {
	case !(math.Abs(o.Reward) <= largest):
		return fmt.Errorf("reward is %v: it must be finite and at most %g in size", o.Reward, largest)
	case o.Variance != nil && !(*o.Variance >= 0 && *o.Variance <= largest*largest):
		return fmt.Errorf("variance is %v: it must be from 0 to %g", *o.Variance, largest*largest)
	case !(o.Weight >= 0 && o.Weight <= maxWeight):
		return fmt.Errorf("weight is %v: it must be from 0 to %g", o.Weight, maxWeight)
	case o.Action.isBlank():
		return chosenActionError(errBlankAction)
	}
	return nil
}

func checkActionList(actions []Action) error {
	if len(actions) == 0 {
		return errors.New("the list of actions is empty")
	}
	if len(actions) > MaxActions {
		return fmt.Errorf("%d actions are more than the limit of %d", len(actions), MaxActions)
	}
	if i := slices.IndexFunc(actions, Action.isBlank); i >= 0 {
		return actionError(i, errBlankAction)
	}
	if id := repeatedID(actions); id != "" {
		return fmt.Errorf("duplicate action id %q", id)
	}
	return nil
}

// repeatedID returns an id that two actions share, or "". It keeps positions
// in an open-addressed table, which for a short list stays on the stack.
func repeatedID(actions []Action) string {
	table := make([]uint16, 128)
	if 2*len(actions) > len(table) {
		table = make([]uint16, 1<<bits.Len(uint(2*len(actions))))
	}
	mask := uint64(len(table) - 1)
	for i := range actions {
		id := actions[i].ID
		if id == "" {
			continue
		}
		slot := maphash.String(idSeed, id) & mask
		for ; table[slot] != 0; slot = (slot + 1) & mask {
			if actions[table[slot]-1].ID == id {
				return id
			}
		}
		table[slot] = uint16(i + 1)
	}
	return ""
}

var idSeed = maphash.MakeSeed()

func (a Action) isBlank() bool { return a.ID == "" && len(a.Features) == 0 }

func contextError(err error) error       { return fmt.Errorf("context: %w", err) }
func chosenActionError(err error) error  { return fmt.Errorf("action: %w", err) }
func actionError(i int, err error) error { return fmt.Errorf("actions[%d]: %w", i, err) }
