// Package table is the hash table in which the default policy keeps its parts.
package table

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Table maps hashed keys to values, and keeps them in order of arrival, so
// that a pass over it is the same in every process.
type Table[V any] struct {
	Directory
	Values []V
	room   int // entries, if Limit has been called
}

// entryBytes counts the value, the key, the index, and the room to grow.
func (t *Table[V]) entryBytes() int { return 3*(int(reflect.TypeFor[V]().Size())+8)/2 + 16 }

// Bytes is about the memory that the table holds, without what its values point to.
func (t *Table[V]) Bytes() int { return len(t.Keys) * t.entryBytes() }

// Limit lowers the budget of Over and Prune to as many entries as fit in so many bytes.
func (t *Table[V]) Limit(bytes int) { t.room = max(bytes/t.entryBytes(), leastRoom) }

const leastRoom = 512

func (t *Table[V]) within(budget int) int { return min(budget, cmp.Or(t.room, budget)) }

// Over reports whether the table has outgrown its budget of entries.
func (t *Table[V]) Over(budget int) bool { return len(t.Keys) > t.within(budget) }

// Find returns the value under key, or nil.
func (t *Table[V]) Find(key uint64) *V { return t.At(t.Position(key)) }

// At returns the value at a position, or nil for 0.
func (t *Table[V]) At(p Position) *V {
	if p == 0 {
		return nil
	}
	return &t.Values[p-1]
}

// Reserve makes room for n more keys, whose arrival then moves no value.
func (t *Table[V]) Reserve(n int) {
	if len(t.Values)+n > cap(t.Values) { // append would grow a large table in small steps
		more := max(n, min(len(t.Values), 1<<18))
		t.Keys, t.Values = slices.Grow(t.Keys, more), slices.Grow(t.Values, more)
	}
	if 3*(len(t.Keys)+n) > len(t.index) {
		t.reindex(len(t.Keys) + n)
	}
}

// Ensure returns the value under key, and whether it had to be added.
func (t *Table[V]) Ensure(key uint64) (value *V, added bool) {
	if value := t.Find(key); value != nil {
		return value, false
	}
	t.Reserve(1)
	place := t.home(key)
	t.Keys, t.Values = append(t.Keys, key), append(t.Values, *new(V))
	t.index[place] = Position(len(t.Keys))
	return &t.Values[len(t.Keys)-1], true
}

// Prune halves a table that has outgrown its budget. It keeps the values of
// greatest worth and, among equals, the newest.
func (t *Table[V]) Prune(budget int, worth func(*V) float64) {
	if !t.Over(budget) {
		return
	}
	ranked := make([]float64, len(t.Values))
	for i := range t.Values {
		ranked[i] = worth(&t.Values[i])
	}
	slices.Sort(ranked)
	drop := len(ranked) - t.within(budget)/2
	cut := ranked[drop]
	below, _ := slices.BinarySearch(ranked, cut)
	ties := drop - below
	t.Retain(func(value *V) bool {
		w := worth(value)
		if w == cut && ties > 0 {
			ties--
			return false
		}
		return w >= cut
	})
	t.Keys, t.Values = slices.Clone(t.Keys), slices.Clone(t.Values) // give the memory back
}

// Reset empties the table and keeps its memory.
func (t *Table[V]) Reset() {
	if len(t.Keys) > 0 {
		clear(t.Values)
		clear(t.index)
		t.Keys, t.Values = t.Keys[:0], t.Values[:0]
	}
}

// Code writes the table, or reads it into an empty one.
func (t *Table[V]) Code(c *modelfile.Codec, value func(*V)) {
	modelfile.Slice(c, &t.Keys, c.Uint64)
	modelfile.Slice(c, &t.Values, value)
	if c.Reading() && c.Require(len(t.Keys) == len(t.Values), "table") {
		t.reindex(len(t.Keys))
	}
}

// Retain keeps the values that are wanted, and reports whether any went.
func (t *Table[V]) Retain(wanted func(*V) bool) bool {
	kept := 0
	for i := range t.Values {
		if wanted(&t.Values[i]) {
			t.Keys[kept], t.Values[kept] = t.Keys[i], t.Values[i]
			kept++
		}
	}
	if kept == len(t.Keys) {
		return false
	}
	clear(t.Values[kept:])
	t.Keys, t.Values = t.Keys[:kept], t.Values[:kept]
	t.reindex(kept)
	return true
}
