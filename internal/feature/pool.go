package feature

import "sync"

var builders = sync.Pool{New: func() any { return new(Builder) }}

// Freeze is Builder.Freeze for callers that keep no Builder. It is safe for
// concurrent use.
func Freeze(source Source) (*Set, error) {
	b, _ := builders.Get().(*Builder)
	defer builders.Put(b)
	return b.Freeze(source)
}

// Check reports why source cannot be turned into features, if it cannot. It is
// safe for concurrent use.
func Check(source Source) error {
	_, err := Measure(source)
	return err
}

// Measure is Check, and also returns what source expands to.
func Measure(source Source) (Size, error) {
	b, _ := builders.Get().(*Builder)
	defer builders.Put(b)
	_, err := b.Flatten(source)
	return b.Size(), err
}
