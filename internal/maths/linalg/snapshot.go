package linalg

import "slices"

// Snapshot is a [Cholesky] that no longer changes. Its rows drop their trailing
// zeros, so a diagonal matrix takes O(n) space and time.
type Snapshot struct {
	values []float64
	ends   []int32 // of each row in values
}

// Snapshot returns a copy of the matrix as it is now.
func (c *Cholesky) Snapshot() Snapshot {
	s := Snapshot{ends: make([]int32, c.n)}
	for i := range c.n {
		row := c.row(i)
		for row[len(row)-1] == 0 {
			row = row[:len(row)-1]
		}
		s.values = append(s.values, row...)
		s.ends[i] = int32(len(s.values))
	}
	s.values = slices.Clone(s.values)
	return s
}

// InverseNorm is [Cholesky.InverseNorm].
func (s *Snapshot) InverseNorm(x, work []float64) float64 {
	work = work[:copy(work, x)]
	start := int32(0)
	for i, end := range s.ends {
		if work[i] != 0 {
			work[i] /= s.values[start]
			AddScaled(work[i+1:], -work[i], s.values[start+1:end])
		}
		start = end
	}
	return Norm(work)
}
