package audit

import "slices"

// maxSpread is how many features a Spread holds, where a row counts as 8 more.
const maxSpread = 1 << 17

// Spread is a sample of bounded size, spread evenly over a log of any length.
// Its zero value is ready.
type Spread[T any] struct {
	// Rows are every 2^thinned-th row.
	Rows          []T
	sizes         []int
	size          int
	seen, thinned int
}

// Due counts a row, and reports whether it belongs in the sample.
func (s *Spread[T]) Due() bool {
	s.seen++
	return (s.seen-1)&(1<<s.thinned-1) == 0
}

// Add takes in a row that is due, and has so many features.
func (s *Spread[T]) Add(row T, features int) {
	s.Rows, s.sizes, s.size = append(s.Rows, row), append(s.sizes, features+8), s.size+features+8
	if s.size <= maxSpread || len(s.Rows) == 1 {
		return
	}
	kept := 0
	for i, row := range s.Rows {
		if i%2 == 0 {
			s.Rows[kept], s.sizes[kept], kept = row, s.sizes[i], kept+1
		} else {
			s.size -= s.sizes[i]
		}
	}
	s.Rows, s.sizes, s.thinned = slices.Delete(s.Rows, kept, len(s.Rows)), s.sizes[:kept], s.thinned+1
}
