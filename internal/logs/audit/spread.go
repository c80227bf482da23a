package audit

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// maxSpread is how many features a Spread holds, where a row counts as 8 more.
const maxSpread = 1 << 17

// Spread is a sample of bounded size, spread evenly over a log of any length.
// It picks rows by a hash of their number, as a stride would meet only one of
// two actions that take turns. Its zero value is ready.
type Spread[T any] struct {
	// Rows are in the log's order.
	Rows  []T
	picks []pick
	size  int
	seen  uint64
	mask  uint64 // the bits that are 0 in the hash of a row that belongs
}

type pick struct {
	hash uint64
	size int
}

// Due counts a row, and reports whether it belongs in the sample.
func (s *Spread[T]) Due() bool {
	s.seen++
	return s.hash()&s.mask == 0
}

// hash is 0 for the first row, so that the sample is never empty.
func (s *Spread[T]) hash() uint64 { return feature.Mix(feature.Mix(s.seen - 1)) }

// Add takes in a row that is due, and has so many features.
func (s *Spread[T]) Add(row T, features int) {
	s.Rows, s.picks, s.size = append(s.Rows, row), append(s.picks, pick{s.hash(), features + 8}), s.size+features+8
	for s.size > maxSpread && len(s.Rows) > 1 {
		s.thin()
	}
}

// thin drops about half of the rows.
func (s *Spread[T]) thin() {
	s.mask = s.mask<<1 | 1
	kept := 0
	for i, p := range s.picks {
		if p.hash&s.mask == 0 {
			s.Rows[kept], s.picks[kept] = s.Rows[i], p
			kept++
		} else {
			s.size -= p.size
		}
	}
	s.Rows, s.picks = slices.Delete(s.Rows, kept, len(s.Rows)), s.picks[:kept]
}
