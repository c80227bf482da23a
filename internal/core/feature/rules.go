package feature

import (
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Rules say what the values of a context mean to one model, and are saved with
// it. Text that spells a time is that time in seconds, and a number under a
// categorical name is a category. The zero value is the rules of a new model,
// and so is nil. They are safe for concurrent use.
type Rules struct {
	former bool
	codes  atomic.Pointer[map[string]bool]
}

// RulesOf returns the rules of a policy, or nil if it keeps none.
func RulesOf(policy any) *Rules {
	if ruled, ok := policy.(interface{ Rules() *Rules }); ok {
		return ruled.Rules()
	}
	return nil
}

// Former reports whether the model began in format 1 or 2. It then keeps the
// meanings that it was trained under: all text is a category, a time.Duration
// is nanoseconds, and a date in Parquet is days.
func (r *Rules) Former() bool { return r != nil && r.former }

// Categorical returns the names whose numbers are codes, sorted.
func (r *Rules) Categorical() []string { return slices.Sorted(maps.Keys(r.codeNames())) }

// IsCategorical reports whether the numbers under a name are codes.
func (r *Rules) IsCategorical(name string) bool { return r.codeNames()[name] }

// SetCategorical makes the numbers under these names, and no others, categories
// from now on: 94107 is then the same as "94107".
func (r *Rules) SetCategorical(names ...string) {
	codes := make(map[string]bool, len(names))
	for _, name := range names {
		codes[name] = true
	}
	r.codes.Store(&codes)
}

func (r *Rules) codeNames() map[string]bool {
	if r == nil {
		return nil
	}
	if codes := r.codes.Load(); codes != nil {
		return *codes
	}
	return nil
}

// Code writes or reads the rules.
func (r *Rules) Code(c *modelfile.Codec) {
	if c.Version() < 3 {
		r.former = true
		return
	}
	c.Section("rules", 1, func(c *modelfile.Codec) {
		c.Bool(&r.former)
		names := r.Categorical()
		modelfile.Slice(c, &names, c.String)
		if c.Reading() {
			r.SetCategorical(names...)
		}
	})
}

// Flatten is [Builder.Flatten] under the rules.
func (r *Rules) Flatten(b *Builder, source Source) ([]Item, error) {
	items, _, err := r.flatten(b, source)
	return items, err
}

// flatten also reports whether the rules made a difference.
func (r *Rules) flatten(b *Builder, source Source) (items []Item, changed bool, err error) {
	b.nanoseconds = r.Former()
	items, err = b.Flatten(source)
	b.nanoseconds = false
	codes := r.codeNames()
	for i := 0; i < len(items) && !changed; i++ {
		if items[i].Value == 1 || len(codes) > 0 { // the rules pass over other numbers
			_, changed = r.reread(&items[i], codes)
		}
	}
	if err != nil || !changed {
		return items, r.Former() && b.hasDuration, err
	}
	b.added = b.added[:0] // items is other memory
	for i := range items {
		item, _ := r.reread(&items[i], codes)
		b.added = append(b.added, item)
	}
	return b.Items(), true, nil
}

// Freeze is [Freeze] under the rules.
func (r *Rules) Freeze(source Source) (*Set, error) {
	b, _ := builders.Get().(*Builder)
	defer release(b)
	items, changed, err := r.flatten(b, source)
	if set, isSet := source.(*Set); isSet && !changed {
		return set, err
	}
	return newSet(items), err
}

// Read returns source itself, unless the rules give one of its values another
// meaning than [Freeze] does. It leaves a fault for its caller's checks to find.
func (r *Rules) Read(source Source) Source {
	b, _ := builders.Get().(*Builder)
	defer release(b)
	if items, changed, err := r.flatten(b, source); changed && err == nil {
		return newSet(items)
	}
	return source
}

// reread returns what an item means. Reading the result again changes nothing.
func (r *Rules) reread(item *Item, codes map[string]bool) (read Item, changed bool) {
	read = *item
	if !r.Former() {
		read, changed = item.AsTime()
	}
	if len(codes) > 0 && read.Category == "" && codes[read.Name] {
		code := FormatCode(read.Value)
		return Item{Key: categoryKey(read.Name, code), Value: 1, Name: read.Name, Category: code}, true
	}
	return read, changed
}

// FormatCode spells a number that stands for a category.
func FormatCode(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
