package form

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const maxCachedList = 16 << 10 // bytes of JSON

// actionLists remembers the lists of actions that were parsed lately, since
// most callers offer the same ones again and again. Nothing may change them.
var actionLists = actionCache{seed: maphash.MakeSeed()}

// ParseActions reads a list that any policy would take. Nothing may change it.
func ParseActions(data []byte) ([]ballast.Action, error) { return actionLists.parse(data) }

type actionCache struct {
	seed  maphash.Seed
	slots [64]atomic.Pointer[actionList]
}

type actionList struct {
	text    string
	actions []ballast.Action
}

// parse is parseActions, and also refuses a list that no policy would take.
func (c *actionCache) parse(data []byte) ([]ballast.Action, error) {
	slot := &c.slots[maphash.Bytes(c.seed, data)%uint64(len(c.slots))]
	if held := slot.Load(); held != nil && held.text == string(data) {
		return held.actions, nil
	}
	// Besides its features, an action counts as itself, its id and their object.
	if holdsMore(data, feature.MaxOfferValues+3*ballast.MaxActions) {
		return nil, feature.ErrTooManyOffered
	}
	actions, err := parseActions(data)
	if err != nil {
		return nil, err
	}
	if err := ballast.Validate(nil, actions); err != nil {
		return nil, err
	}
	if len(data) <= maxCachedList {
		slot.Store(&actionList{string(data), actions})
	}
	return actions, nil
}
