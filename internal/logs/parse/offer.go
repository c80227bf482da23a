package parse

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/ballast-bandits/ballast"
)

// Offer collects the actions of a row. Most logs offer the same few in every
// row, so rows share one list, which is checked once.
type Offer struct {
	Actions []ballast.Action
	Last    []ballast.Action
	bare    []ballast.Action
}

// Reset starts a row.
func (o *Offer) Reset() { o.Actions = o.Actions[:0] }

// Add appends an action.
func (o *Offer) Add(action ballast.Action) error {
	if len(o.Actions) == ballast.MaxActions {
		return fmt.Errorf("there are more actions than the limit of %d", ballast.MaxActions)
	}
	o.Actions = append(o.Actions, action)
	return nil
}

// AddNameless is add for a format that allows an action with neither an id nor
// features. Such an action is known by its position.
func (o *Offer) AddNameless(action ballast.Action) error {
	if action.ID == "" && len(action.Features) == 0 {
		action.ID = strconv.Itoa(len(o.Actions))
	}
	return o.Add(action)
}

// List returns the actions, whose features must have been checked already.
func (o *Offer) List() ([]ballast.Action, error) {
	if len(o.Actions) == 0 {
		return nil, errors.New("it lists no actions")
	}
	if slices.EqualFunc(o.Actions, o.Last, SameAction) {
		return o.Last, nil
	}
	o.bare = o.bare[:0]
	for _, action := range o.Actions {
		if len(action.Features) > 0 {
			action.Features = someFeatures
		}
		o.bare = append(o.bare, action)
	}
	if err := ballast.Validate(nil, o.bare); err != nil {
		return nil, err
	}
	o.Last = slices.Clone(o.Actions)
	return o.Last, nil
}

// someFeatures stands in for features that need no second check.
var someFeatures = ballast.Features{"": nil}

// ActionIdentity is an action's id and the address of its features, which a
// reader's repeats of an action mostly share. It is a quick key for caches that
// hold on to the action: equal actions may still differ in it.
type ActionIdentity struct {
	id       string
	features uintptr
}

// IdentityOf returns an action's identity.
func IdentityOf(a ballast.Action) ActionIdentity {
	return ActionIdentity{a.ID, reflect.ValueOf(a.Features).Pointer()}
}

// SameAction reports whether two actions have one identity.
func SameAction(a, b ballast.Action) bool { return IdentityOf(a) == IdentityOf(b) }
