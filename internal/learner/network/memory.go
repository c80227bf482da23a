package network

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/kernel"
)

// example is an event as it is kept for replay.
type example struct {
	entries        []kernel.Entry // the context's, and then the action's, of which the last is its identity
	inputs         int            // how many are the context's
	weight, target float32
	reward         float64

	identity, digest uint64
	tag              int64
}

// memory is the latest examples, oldest first.
type memory struct {
	examples []example
	entries  int
}

func (m *memory) add(x example) {
	m.examples, m.entries = append(m.examples, x), m.entries+len(x.entries)
}

func (m *memory) bytes() int { return exampleBytes*len(m.examples) + entryBytes*m.entries }

func (m *memory) keepLatest(count, bytes int) {
	for len(m.examples) > count || m.bytes() > min(bytes, maxMemoryBytes) {
		m.entries -= len(m.examples[0].entries)
		m.examples[0], m.examples = example{}, m.examples[1:]
	}
}

// find returns the place of the example with a digest whose reward is nearest, or -1.
func (m *memory) find(digest uint64, reward float64) int {
	found, distance := -1, math.Inf(1)
	for i := len(m.examples) - 1; i >= 0 && distance > 0; i-- {
		if x := &m.examples[i]; x.digest == digest && math.Abs(x.reward-reward) < distance {
			found, distance = i, math.Abs(x.reward-reward)
		}
	}
	return found
}

func (m *memory) sift(keep func(*int64) bool) {
	kept := m.examples[:0]
	for i := range m.examples {
		if x := &m.examples[i]; !keep(&x.tag) {
			m.entries -= len(x.entries)
		} else {
			kept = append(kept, *x)
		}
	}
	clear(m.examples[len(kept):])
	m.examples = kept
}
