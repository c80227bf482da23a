package allocate

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// nudge is the most by which a worth is changed to break ties, as a part of the
// largest in its row.
const nudge = 1.0 / (1 << 28)

// option is an action that a row may come to take.
type option struct {
	kind     int32
	position int32 // among the row's actions
	worth    float64
}

// shard turns a run of rows into options, the same in every pass.
type shard struct {
	*layout
	seed        uint64
	rows        uint64
	fingerprint uint64
	options     []option
}

// next returns a row's id and its options, which are valid until the next call:
// its best action that uses no limit, and all better ones.
func (s *shard) next(ids []string, worth []float64) (id uint64, options []option) {
	s.rows++
	id = feature.Mix(feature.Mix(s.seed) + s.rows)
	free, ties, size := -1, uint64(0), sizeOf(worth)
	for i, w := range worth {
		switch {
		case s.kindOf[ids[i]] != 0:
		case free < 0 || w > worth[free]:
			free, ties = i, 1
		case w == worth[free]:
			ties++
			if feature.Mix(id-ties)%ties == 0 {
				free = i
			}
		}
	}
	options = s.options[:0]
	for i, w := range worth {
		if kind := s.kindOf[ids[i]]; i == free {
			options = append(options, option{0, int32(i), w})
		} else if kind != 0 && (free < 0 || w > worth[free]) {
			options = append(options, option{int32(kind), int32(i), w - float64(size*nudge*uniform(id+uint64(kind)))})
		}
	}
	for _, o := range options {
		s.fingerprint = feature.Mix((s.fingerprint + id + uint64(o.kind)) ^ math.Float64bits(o.worth))
	}
	s.options = options
	return id, options
}

// sizeOf returns the largest finite worth, either way, and never 0.
func sizeOf(worth []float64) float64 {
	size := 1e-100
	for _, w := range worth {
		if !math.IsInf(w, 0) {
			size = max(size, math.Abs(w))
		}
	}
	return size
}

// uniform returns a number in (0, 1] that is fixed by the key.
func uniform(key uint64) float64 { return float64(feature.Mix(key)>>11+1) / (1 << 53) }

// favourite returns the best option at some charges, and its lead over the next.
func favourite(options []option, charges []float64) (best int, lead float64) {
	first, second := math.Inf(-1), math.Inf(-1)
	for i, o := range options {
		if net := o.worth - charges[o.kind]; net > first {
			best, first, second = i, net, first
		} else {
			second = max(second, net)
		}
	}
	return best, first - second
}
