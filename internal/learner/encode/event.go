package encode

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Anonymous is the identity of all actions that have only numbers to tell them by.
const Anonymous = 1

// Choice is an action whose features have been flattened.
type Choice struct {
	ID       string
	Features []feature.Item
}

// Identity is the key of the action's id or, failing that, of its categories.
func (a *Choice) Identity() uint64 {
	key, _ := a.identity()
	return key
}

func (a *Choice) identity() (key uint64, categories int) {
	if a.ID != "" {
		return feature.Hash(a.ID), 0
	}
	key = Anonymous
	for i := range a.Features {
		if item := &a.Features[i]; item.Value == 1 {
			key, categories = feature.Cross(key, item.Key), categories+1
		}
	}
	return key, categories
}

// Event is a finished decision. Higher rewards are better.
type Event struct {
	Context []feature.Item
	Action  Choice
	Reward  float64
	Weight  float64
	// Slot is its place in a slate, counted from 1, or 0.
	Slot int
	Tag  int64 // the caller's, by which it finds the copies of the event
}

// Follows reports whether the event may repeat the reward before it, as a slate's total.
func (e *Event) Follows() bool { return e.Slot > 1 }

// Clone returns a copy that shares nothing with e and, like one that was read
// from a file, has no names for its features.
func (e *Event) Clone() Event {
	clone := Event{slices.Clone(e.Context), Choice{e.Action.ID, slices.Clone(e.Action.Features)}, e.Reward, e.Weight, e.Slot, e.Tag}
	for _, items := range [][]feature.Item{clone.Context, clone.Action.Features} {
		for i := range items {
			items[i].Name, items[i].Category = "", ""
		}
	}
	return clone
}

// Digest is a hash of the event's context and action.
func (e *Event) Digest() uint64 {
	digest := feature.Hash(e.Action.ID)
	for _, items := range [...][]feature.Item{e.Context, e.Action.Features} {
		var sum uint64
		for i := range items {
			sum += feature.Mix(items[i].Key ^ math.Float64bits(items[i].Value+0))
		}
		digest = feature.Cross(digest, sum)
	}
	return digest
}

// Code writes or reads the context, the action, the reward and the weight.
func (e *Event) Code(c *modelfile.Codec) {
	c.String(&e.Action.ID)
	c.Float(&e.Reward, &e.Weight)
	for _, items := range []*[]feature.Item{&e.Context, &e.Action.Features} {
		modelfile.Slice(c, items, func(item *feature.Item) {
			c.Uint64(&item.Key)
			c.Float(&item.Value)
		})
	}
}
