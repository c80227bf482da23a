package scale

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const (
	// kept is the most values that a meter clips, and keptPlain is more than log n.
	kept, keptPlain = 128, 32
	// largest keeps a sum of squares finite.
	largest = 1e120
	// perMatch is how many more values may be clipped for each wild one of the rarer sign.
	perMatch = 4
)

// meter is a sum of squares that a few huge values cannot dominate, in constant
// space. Each value is clipped at the τ that solves
//
//	Σ min(vᵢ², τ²) = zτ².
//
// z is log n, so that a tail on one side, which moves a mean, soon counts in full.
// Wild values on both sides move it far less, and raise z as far as √n. Either
// way the result tends to the true sum. As in robust.Scale, z is at most half the
// number of values that are not 0.
type meter struct {
	plain          bool // z is log n alone, as in models of format 2
	count, nonzero float64
	top            [kept]float64 // the greatest squares, rising in size, with their values' signs
	rest           float64       // the sum of the others
}

func (m *meter) greatest() []float64 {
	if m.plain {
		return m.top[:keptPlain]
	}
	return m.top[:]
}

func bySize(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) }

func (m *meter) add(value float64) {
	square := largest * largest
	if math.Abs(value) < largest {
		square = value * value
	}
	m.count++
	if square > 0 {
		m.nonzero++
	}
	top := m.greatest()
	m.rest += min(square, math.Abs(top[0]))
	if place, _ := slices.BinarySearchFunc(top, square, bySize); place > 0 {
		copy(top, top[1:place])
		top[place-1] = math.Copysign(square, value)
	}
}

// sum returns Σ min(vᵢ², τ²).
func (m *meter) sum() float64 {
	z := math.Log(m.count)
	if !m.plain {
		most := min(math.Sqrt(m.count), kept)
		_, wild := m.clip(most)
		below := 0
		for _, square := range wild {
			if square < 0 {
				below++
			}
		}
		z = min(most, z+perMatch*float64(min(below, len(wild)-below)))
	}
	sum, _ := m.clip(z)
	return sum
}

// clip returns the sum for a given z, and the squares that it clips.
func (m *meter) clip(z float64) (sum float64, wild []float64) {
	z, sum = max(1, min(z, m.nonzero/2)), m.rest
	top := m.greatest()
	for i, square := range top {
		// With this value and all greater ones clipped, τ² is sum/room.
		if room := z - float64(len(top)-i); room > 0 && math.Abs(square)*room > sum {
			return z * sum / room, top[i:]
		}
		sum += math.Abs(square)
	}
	return sum, nil
}

func (m *meter) code(c *modelfile.Codec) {
	c.Float(&m.count, &m.nonzero, &m.rest)
	top, empty := m.greatest(), 0
	if !m.plain {
		for empty < kept && top[empty] == 0 {
			empty++
		}
		modelfile.Index(c, &empty, kept+1)
	}
	for i := empty; i < len(top); i++ {
		c.Float(&top[i])
	}
	c.Require(m.nonzero >= 0 && m.count >= m.nonzero && m.rest >= 0 && slices.IsSortedFunc(top, bySize) &&
		m.count+m.rest+math.Abs(top[len(top)-1]) <= math.MaxFloat64, "scale")
}
