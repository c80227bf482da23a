package digest

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// The first maxNumbers numeric features get columns of their own. Categories
// share hashBuckets columns.
const maxNumbers, hashBuckets = 64, 64

// shape is how a column follows from its feature.
type shape int

// A number has a column of each shape, in this order, and a category the first alone.
const (
	tame   shape = iota // a category's count, or a number's logarithm: no wild value sways it
	raw                 // as a large customer's past spend predicts their next
	square              // for a reward that curves
	shapes
)

// traits gives features their columns in a trial's sums. It keeps no names.
type traits struct {
	columns []trait
	first   map[uint64]int // a key's first column
	numbers int
}

type trait struct {
	key   uint64 // a number's, or a hash bucket
	shape shape
}

// add returns sums with a context added, times a weight.
func (t *traits) add(sums []float64, context *feature.Set, weight float64) []float64 {
	for _, item := range context.Items() {
		x := coarse(item.Value)
		key, values := item.Key%hashBuckets, []float64{x}
		if item.Category == "" {
			key, values = item.Key, []float64{tame: math.Copysign(math.Log1p(math.Abs(x)), x), raw: x, square: x * x}
		}
		if first, ok := t.place(key, len(values)); ok {
			sums = grown(sums, first+len(values))
			for i, value := range values {
				sums[first+i] += weight * value
			}
		}
	}
	return sums
}

// place returns the first of a key's columns, which it adds if there is room.
func (t *traits) place(key uint64, columns int) (first int, ok bool) {
	first, ok = t.first[key]
	if ok || columns > 1 && t.numbers == maxNumbers {
		return first, ok
	}
	first = len(t.columns)
	for s := range shape(columns) {
		t.append(trait{key, s})
	}
	return first, true
}

func (t *traits) append(column trait) {
	if t.first == nil {
		t.first = map[uint64]int{}
	}
	switch column.shape {
	case tame:
		t.first[column.key] = len(t.columns)
	case raw:
		t.numbers++
	}
	t.columns = append(t.columns, column)
}

// coarse rounds to four significant bits. That costs a prediction next to
// nothing, and a sum over few units then gives away no one's value.
func coarse(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.Round(fraction*16), exponent-4)
}
