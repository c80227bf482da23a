package feature

import "sync"

var builders = sync.Pool{New: func() any { return new(Builder) }}

// MaxPooled is the most features whose working space is worth keeping for reuse.
const MaxPooled = 1 << 15

func release(b *Builder) {
	if b.size.Values <= MaxPooled {
		builders.Put(b)
	}
}

// Collect returns the features that add gives to a Builder. It is safe for
// concurrent use.
func Collect(add func(*Builder) error) (*Set, error) {
	b, _ := builders.Get().(*Builder)
	defer release(b)
	b.Reset()
	if err := add(b); err != nil {
		return nil, err
	}
	return b.Set(), nil
}

// Freeze is Builder.Freeze for callers that keep no Builder. It is safe for
// concurrent use.
func Freeze(source Source) (*Set, error) {
	b, _ := builders.Get().(*Builder)
	defer release(b)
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
	defer release(b)
	_, err := b.Flatten(source)
	return b.Size(), err
}
