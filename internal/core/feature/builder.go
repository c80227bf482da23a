package feature

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
)

const (
	maxCachedNames   = 1 << 16
	maxCachedNameLen = 256
)

// Builder collects features. Its zero value is ready, and once warm it does
// not allocate. It is not safe for concurrent use.
type Builder struct {
	added   []Item
	size    Size
	sorted  []Item
	buckets []int32
	names   map[uint64]string // joined names, by hash

	nanoseconds bool // whether a time.Duration is those, and not seconds
	hasDuration bool
}

// Reset forgets the features added so far.
func (b *Builder) Reset() { b.added, b.size, b.hasDuration = b.added[:0], Size{}, false }

// Size returns how much has been added since Reset.
func (b *Builder) Size() Size { return b.size }

// Number adds a numeric feature, unless the Builder is past a limit.
func (b *Builder) Number(name string, value float64) error {
	b.size.count(name)
	if err := b.size.Check(); err != nil {
		return err
	}
	return b.number(name, value)
}

func (b *Builder) number(name string, value float64) error {
	if !(math.Abs(value) <= MaxMagnitude) {
		return fmt.Errorf("feature %q is %v: it must be finite and at most %g in size", name, value, MaxMagnitude)
	}
	b.added = append(b.added, Item{Key: Hash(name), Value: value, Name: name})
	return nil
}

// Category adds the feature name=category, with value 1. An empty category is
// a missing value. It counts toward the limits, which [Size.Check] reports.
func (b *Builder) Category(name, category string) {
	b.size.count(name)
	b.category(name, category)
}

func (b *Builder) category(name, category string) {
	if category == "" {
		return
	}
	b.added = append(b.added, Item{Key: categoryKey(name, category), Value: 1, Name: name, Category: category})
}

// Join returns "parent.name", or name alone under an empty parent. It
// allocates only for a name that it has not met lately.
func (b *Builder) Join(parent string, name []byte) string { return join(b, parent, name) }

func join[T string | []byte](b *Builder, parent string, name T) string {
	dot := "."
	if parent == "" {
		dot = ""
	}
	key := extend(extend(extend(fnvOffset, parent), dot), name)
	if joined, ok := b.names[key]; ok {
		return joined
	}
	joined := parent + dot + string(name)
	if b.names == nil || len(b.names) >= maxCachedNames {
		b.names = map[uint64]string{}
	}
	if len(joined) <= maxCachedNameLen {
		b.names[key] = joined
	}
	return joined
}

// Set returns a copy of the features added since Reset.
func (b *Builder) Set() *Set {
	if len(b.added) <= largestSmallSet {
		return newSet(b.Items())
	}
	// Sorting into the set's own memory saves a copy.
	kept := b.sorted
	b.sorted = make([]Item, len(b.added))
	set := &Set{items: b.Items()}
	b.sorted = kept
	if 2*len(set.items) < len(b.added) { // it would hold on to its repeats' room
		return newSet(set.items)
	}
	return set
}

// Items returns the features added since Reset, in order of key, with repeats
// summed. The slice is valid until the Builder's next use.
func (b *Builder) Items() []Item {
	b.sort()
	if len(b.sorted) == 0 {
		return nil
	}
	last := 0
	for i := 1; i < len(b.sorted); i++ {
		if kept := &b.sorted[last]; kept.Key == b.sorted[i].Key {
			kept.Value = min(max(kept.Value+b.sorted[i].Value, -MaxMagnitude), MaxMagnitude)
		} else {
			last++
			b.sorted[last] = b.sorted[i]
		}
	}
	return b.sorted[:last+1]
}

// sort is a bucket sort on the keys' top bits, which are uniform. Equal keys
// go in order of value and category, so that neither their sum nor its name
// depends on the input's order.
func (b *Builder) sort() {
	n := len(b.added)
	width := bits.Len(uint(n)) + 1
	b.sorted = slices.Grow(b.sorted[:0], n)[:n]
	b.buckets = slices.Grow(b.buckets[:0], 1<<width)[:1<<width]
	clear(b.buckets)
	for i := range b.added {
		b.buckets[b.added[i].Key>>(64-width)]++
	}
	var start, fullest int32
	for i, count := range b.buckets {
		b.buckets[i], start, fullest = start, start+count, max(fullest, count)
	}
	for i := range b.added {
		next := &b.buckets[b.added[i].Key>>(64-width)]
		b.sorted[*next] = b.added[i]
		*next++
	}
	if fullest > 16 { // insertion would be quadratic
		slices.SortFunc(b.sorted, func(x, y Item) int { return compare(&x, &y) })
		return
	}
	for i := 1; i < n; i++ {
		for j := i; j > 0 && compare(&b.sorted[j], &b.sorted[j-1]) < 0; j-- {
			b.sorted[j], b.sorted[j-1] = b.sorted[j-1], b.sorted[j]
		}
	}
}

func compare(x, y *Item) int {
	if x.Key != y.Key {
		return cmp.Compare(x.Key, y.Key)
	}
	return cmp.Or(cmp.Compare(x.Value, y.Value), cmp.Compare(x.Category, y.Category))
}
