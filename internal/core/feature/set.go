// Package feature turns named values into sparse vectors. Its rules are part
// of the model format, and every way into Ballast goes through them; see
// docs/reference/features.md.
package feature

import "strings"

// Limits on what a feature may be.
const (
	MaxMagnitude = 1e100
	MaxDepth     = 16
)

// Item is one feature. Models use Key and Value alone; the names remain so
// that a Set can be written out again.
type Item struct {
	Key      uint64 // the hash of Name, or of Name=Category
	Value    float64
	Name     string
	Category string // empty for a number
}

// Label is the feature's full name: "age", or "country=DE".
func (it Item) Label() string {
	if it.Category == "" {
		return it.Name
	}
	return it.Name + "=" + it.Category
}

// Set is an immutable list of features, in order of key and without repeats.
// A nil Set is empty.
type Set struct {
	items []Item
}

// SetOf makes a Set of items that are in order of key, without repeats. It
// keeps the slice.
func SetOf(items []Item) *Set { return &Set{items} }

// Items returns the features, which the caller must not change.
func (s *Set) Items() []Item {
	if s == nil {
		return nil
	}
	return s.items
}

// Map returns a new flat map that gives this same Set again.
func (s *Set) Map() map[string]any {
	values := make(map[string]any, len(s.Items()))
	for _, it := range s.Items() {
		if !it.isPlainCategory() {
			values[it.Label()] = it.Value
		}
	}
	for _, it := range s.Items() {
		if !it.isPlainCategory() {
			continue
		}
		switch held := values[it.Name].(type) {
		case nil:
			values[it.Name] = it.Category
		case string:
			values[it.Name] = []string{held, it.Category}
		case []string:
			values[it.Name] = append(held, it.Category)
		default: // a number has the name
			values[it.Label()] = it.Value
		}
	}
	return values
}

// isPlainCategory reports whether a string value can stand for the item. A
// name that holds "=" could clash with another item's label.
func (it Item) isPlainCategory() bool {
	return it.Category != "" && it.Value == 1 && !strings.Contains(it.Name, "=")
}

const largestSmallSet = 23

// newSet copies items. Small sets share one allocation with their header.
func newSet(items []Item) *Set {
	var set *Set
	switch n := len(items); {
	case n == 0:
		return nil
	case n <= 8:
		block := new(struct {
			Set
			space [8]Item
		})
		set, block.items = &block.Set, block.space[:n]
	case n <= largestSmallSet:
		block := new(struct {
			Set
			space [largestSmallSet]Item
		})
		set, block.items = &block.Set, block.space[:n]
	default:
		set = &Set{items: make([]Item, n)}
	}
	copy(set.items, items)
	return set
}
