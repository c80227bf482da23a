// Package draw holds the last two steps that all policies share: from scores
// to probabilities, and from probabilities to a seeded choice.
package draw

import (
	"math"
	"sync/atomic"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Stream is a SplitMix64 generator. It is safe for concurrent use, without a
// lock, and satisfies math/rand/v2.Source.
type Stream struct {
	state atomic.Uint64
}

// Seed restarts the stream.
func (s *Stream) Seed(seed uint64) { s.state.Store(feature.Mix(seed + 1)) }

// Uint64 returns the next 64 random bits.
func (s *Stream) Uint64() uint64 { return feature.Mix(s.state.Add(0x9e3779b97f4a7c15)) }

// Float64 returns the next uniform number in [0, 1).
func (s *Stream) Float64() float64 { return float64(s.Uint64()>>11) / (1 << 53) }

// Code writes or reads the stream's position.
func (s *Stream) Code(c *modelfile.Codec) {
	state := s.state.Load()
	c.Uint64(&state)
	if c.Reading() {
		s.state.Store(state)
	}
}

// Pick returns the index on which the uniform number u falls. It never
// returns one of probability 0, and returns -1 if there is no other.
func Pick(probabilities []float64, u float64) int {
	picked := -1
	for i, p := range probabilities {
		if p > 0 {
			picked = i
			u -= p
			if u < 0 {
				break
			}
		}
	}
	return picked
}

// Greedy replaces scores with probabilities that the highest scores share
// equally. A NaN counts as the lowest score.
func Greedy(scores []float64) {
	best := math.Inf(-1)
	for i, score := range scores {
		if math.IsNaN(score) {
			scores[i] = math.Inf(-1)
		}
		best = max(best, scores[i])
	}
	ties := 0.0
	for i, score := range scores {
		scores[i] = 0
		if score == best {
			scores[i] = 1
			ties++
		}
	}
	for i := range scores {
		scores[i] /= ties
	}
}

// MixUniform moves the given share of the mass to uniform play.
func MixUniform(probabilities []float64, share float64) {
	floor := share / float64(len(probabilities))
	for i, p := range probabilities {
		probabilities[i] = (1-share)*p + floor
	}
}
