package draw

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Source gives a policy its random numbers. They are fresh until it is given a
// seed, so that copies of one model do not all draw alike. It is safe for
// concurrent use.
type Source struct {
	seeded atomic.Bool
	stream Stream
}

// Reseeder is a policy whose draws can be made repeatable, as all of ours can.
type Reseeder interface {
	Reseed(seed uint64)
}

// Start takes the Seed of a policy's options, where zero means none.
func (s *Source) Start(seed uint64) {
	if seed != 0 {
		s.Seed(seed)
	}
}

// Seed makes the numbers from now on a function of seed, which may be zero.
func (s *Source) Seed(seed uint64) {
	s.stream.Seed(seed)
	s.seeded.Store(true)
}

// Float64 returns a uniform number in [0, 1).
func (s *Source) Float64() float64 {
	if s.seeded.Load() {
		return s.stream.Float64()
	}
	return rand.Float64()
}

// Code passes over the word that model files reserve for a stream's position.
// Draws are no part of a model, so a Source that was read has no seed.
func (s *Source) Code(c *modelfile.Codec) {
	c.Uint64(new(uint64))
	if c.Reading() {
		s.seeded.Store(false)
	}
}
