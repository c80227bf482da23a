package encode

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/table"
	"github.com/ballast-bandits/ballast/internal/maths/kernel"
)

// Value is a feature as it came, for a model that needs no scaling.
type Value struct {
	Key      uint64  // of a number, or of a category's variable
	Number   float64 // for a category, a code that stands for its value
	Category bool
}

// Category is one that a context has.
type Category struct {
	Key      uint64
	Interval float64 // the mean number of events from one that has it to the next
}

// Context is a context as the models see it.
type Context struct {
	Sparse []Term    // the terms without a dense place
	Placed []Term    // the constant, then the terms with one
	Dense  []float64 // the placed terms, each in its place
	Slopes []float64 // the same without the constant
	Flags  []*Word   // some of the known features whose value never varies
	Search table.Search

	// Describe sets these.
	Values      []Value    // the frequent features, as they came
	Categories  []Category // those that have come before; none if there are many
	HasNewcomer bool

	vocabulary *Vocabulary
	items      []feature.Item
	words      []table.Position
}

// Encode sets c to the context with the given features.
func (c *Context) Encode(v *Vocabulary, items []feature.Item) {
	c.EncodeAt(v, items, v.locate(items, &c.Search))
}

// EncodeAt is Encode for features whose words have been located.
func (c *Context) EncodeAt(v *Vocabulary, items []feature.Item, words []table.Position) {
	c.vocabulary, c.items, c.words = v, items, append(c.words[:0], words...)
	c.Sparse, c.Flags = c.Sparse[:0], c.Flags[:0]
	c.Placed = append(c.Placed[:0], Term{Value: 1, Variable: LevelVariable})
	c.Dense = running.Zeros(c.Dense, kernel.Pad(len(v.slots)))
	for i, p := range words {
		w := v.words.At(p)
		switch item := &items[i]; {
		case w != nil && w.isPresence(item.Value): // the most common cases, without a call
			c.add(item.Key, 1, w.variable, w.slot, false)
		case w != nil && w.constant:
			c.add(measureKey(item.Key), w.scaler.standard(item.Value), w.variable, w.measureSlot, true)
		default:
			var space [2]Term
			for _, t := range appendTerms(space[:0], item, w) {
				c.add(t.Key, t.Value, t.Variable, t.Slot, t.Measure)
			}
		}
		if len(c.Flags) < maxCategories && w != nil && w.scaler.spread == 0 {
			c.Flags = append(c.Flags, w)
		}
	}
	c.Slopes = append(c.Slopes[:0], c.Dense...)
	c.Dense[0] = 1
}

// add takes a term's fields apart: copying one that was just built would stall.
func (c *Context) add(key uint64, value float64, v Variable, slot uint8, measure bool) {
	list := &c.Sparse
	if slot != 0 {
		list, c.Dense[slot] = &c.Placed, value
	}
	*list = append(*list, Term{})
	t := &(*list)[len(*list)-1]
	t.Key, t.Value, t.Variable, t.Measure = key, value, v, measure
}

// DenseFor is the dense part of the context for the unit of an action's term.
// A term that is among the traits has its main effect there, and takes no constant.
func (c *Context) DenseFor(t Term) ([]float64, []Term) {
	if t.Slot != 0 {
		return c.Slopes, c.Placed[1:]
	}
	return c.Dense, c.Placed
}

// Describe sets what only the forest and the watch for changes need.
func (c *Context) Describe() {
	v := c.vocabulary
	c.Values, c.Categories, c.HasNewcomer = c.Values[:0], c.Categories[:0], false
	for i, p := range c.words {
		w := v.words.At(p)
		if w == nil {
			continue
		}
		c.HasNewcomer = c.HasNewcomer || IsNewcomer(w.count, w.since, v.events)
		c.Values = v.appendValue(c.Values, &c.items[i], w)
		if w.category && w.count > 1 {
			c.Categories = append(c.Categories, Category{c.items[i].Key, (v.events - w.since) / w.count})
		}
	}
	if len(c.Categories) > maxCategories {
		c.Categories = c.Categories[:0]
	}
}

func (v *Vocabulary) appendValue(values []Value, item *feature.Item, w *Word) []Value {
	switch {
	case w == nil:
	case w.category:
		return append(values, Value{uint64(w.variable), float64(item.Key >> 12), true})
	case w.measured || w.slot != 0 || v.events < frequentCount:
		return append(values, Value{item.Key, item.Value, false})
	}
	return values
}

// Action is an action as the models see it.
type Action struct {
	Identity uint64
	Terms    []Term
	Traits   []float64 // the dense terms, each in its place; empty if it has none
	Values   []Value
	curved   bool // whether it has a number with a square
}

// IsPoint reports whether the action is a nameless point on a curve, such as a price.
func (a *Action) IsPoint() bool { return a.curved && a.Identity == Anonymous }

// Encode sets a to the given action.
func (a *Action) Encode(v *Vocabulary, action *Choice) {
	var categories int
	a.Identity, categories = action.identity()
	a.curved = false
	a.Terms, a.Traits, a.Values = a.Terms[:0], a.Traits[:0], a.Values[:0]
	for i := range action.Features {
		item := &action.Features[i]
		w := v.words.Find(item.Key)
		if categories == 1 && item.Value == 1 && (w == nil || w.scaler.spread == 0) {
			continue // the identity says it all
		}
		a.Terms, a.Values = appendTerms(a.Terms, item, w), v.appendValue(a.Values, item, w)
		if w != nil && w.squareSlot != 0 {
			z := w.scaler.standard(item.Value)
			a.curved = true
			a.Terms = append(a.Terms, Term{squareKey(item.Key), compress((z*z-1)/math.Sqrt2) * squareScale, w.variable, w.squareSlot, true})
		}
	}
	for i := range a.Terms {
		t := &a.Terms[i]
		t.Key = UnitKey(t.Key)
		if t.Slot != 0 {
			if len(a.Traits) == 0 {
				a.Traits = running.Zeros(a.Traits, kernel.Pad(len(v.slots)))
			}
			a.Traits[t.Slot] = t.Value
		}
	}
}

// UnitKey keeps the key of an action's term apart from the keys of ids.
func UnitKey(key uint64) uint64 { return feature.Mix(key) }

// CrossesSparse reports whether the action's terms meet the context's sparse
// ones. Past a limit they meet only the dense ones.
func (a *Action) CrossesSparse(c *Context) bool { return len(a.Terms)*len(c.Sparse) <= maxCrosses }
