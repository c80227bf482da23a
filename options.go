package ballast

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
)

const (
	defaultMinExploration = 0.001
	leastMaxBytes         = 4 << 20
)

// Options are a Bandit's settings. The zero value of each is its default.
type Options struct {
	// Seed makes the draws repeatable: one seed and one input give one history.
	// Zero is no seed. A model file does not hold it: see [Bandit.Reseed].
	Seed uint64
	// Minimize makes lower rewards better, for costs and latencies.
	Minimize bool
	// HalfLife is the number of events after which an event counts half. By
	// default the bandit forgets only when, and as fast as, it finds change.
	HalfLife float64
	// MinExploration is the least share of uniform play, by default 0.001.
	MinExploration float64
	// MaxBytes is about the most memory that the model holds: by default 512 MiB,
	// and at least 4 MiB. Past it, the bandit forgets what it has used least.
	MaxBytes int64
}

// RandomSeed returns a seed that differs from call to call.
func RandomSeed() uint64 { return rand.Uint64() }

func (o Options) validate() error {
	if !(o.HalfLife >= 0) || math.IsInf(o.HalfLife, 1) {
		return fmt.Errorf("half-life is %v: it must be a positive number of events, or 0 for none", o.HalfLife)
	}
	if !(o.MinExploration >= 0 && o.MinExploration <= 1) {
		return fmt.Errorf("minimum exploration is %v: it must be from 0 to 1", o.MinExploration)
	}
	if o.MaxBytes != 0 && (o.MaxBytes < leastMaxBytes || o.MaxBytes > math.MaxInt/2) {
		return fmt.Errorf("the memory budget is %d bytes: it must be at least %d, or 0 for the default", o.MaxBytes, leastMaxBytes)
	}
	return nil
}

func (b *Bandit) apply(o Options) {
	b.model.HalfLife = o.HalfLife
	b.model.MinExploration = cmp.Or(o.MinExploration, defaultMinExploration)
	b.model.SetMaxBytes(int(o.MaxBytes))
}

func (b *Bandit) options() Options {
	return Options{b.seed, b.minimize, b.model.HalfLife, b.model.MinExploration, int64(b.model.MaxBytes())}
}

// Options returns the settings in force.
func (b *Bandit) Options() Options {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.options()
}

// SetHalfLife changes [Options.HalfLife] from now on.
func (b *Bandit) SetHalfLife(events float64) error {
	return b.change(func(o *Options) { o.HalfLife = events })
}

// SetMinExploration changes [Options.MinExploration] from now on.
func (b *Bandit) SetMinExploration(share float64) error {
	return b.change(func(o *Options) { o.MinExploration = share })
}

// SetMaxBytes changes [Options.MaxBytes] from now on.
func (b *Bandit) SetMaxBytes(bytes int64) error {
	return b.change(func(o *Options) { o.MaxBytes = bytes })
}

// Bytes returns about how much memory the model holds.
func (b *Bandit) Bytes() int64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return int64(b.model.Bytes())
}

func (b *Bandit) change(edit func(*Options)) error {
	b.learning.Lock()
	defer b.learning.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	options := b.options()
	edit(&options)
	if err := options.validate(); err != nil {
		return err
	}
	b.apply(options)
	return nil
}

// Reseed makes the draws repeatable from now on, for any seed. A loaded bandit
// draws afresh until it is called.
func (b *Bandit) Reseed(seed uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.seed = seed
	b.stream.Seed(seed)
}
