package table

import (
	"math/rand/v2"
	"slices"
)

// A Position counts a table's entries from 1. It is 0 for none.
type Position uint32

// Directory finds a key's position, by open addressing.
type Directory struct {
	Keys  []uint64
	index []Position
}

// scatter keeps chosen names from crowding one part of an index.
var scatter = rand.Uint64() | 1

// home returns the place in the index that holds key, or would.
func (d *Directory) home(key uint64) int {
	mask := len(d.index) - 1
	i := int(key*scatter>>33) & mask
	for d.index[i] != 0 && d.Keys[d.index[i]-1] != key {
		i = (i + 1) & mask
	}
	return i
}

// Position returns the position of key.
func (d *Directory) Position(key uint64) Position {
	if len(d.Keys) == 0 {
		return 0
	}
	return d.index[d.home(key)]
}

func (d *Directory) reindex(capacity int) {
	size := 16
	for size < 4*capacity {
		size *= 2
	}
	d.index = make([]Position, size)
	for i, key := range d.Keys {
		d.index[d.home(key)] = Position(i + 1)
	}
}

// Search is a list of keys to find at once. Its loops are short and have no
// loads that wait for one another, so that their cache misses overlap.
type Search struct {
	keys      []uint64
	positions []Position
}

// Start returns room for n keys.
func (s *Search) Start(n int) []uint64 {
	s.keys, s.positions = slices.Grow(s.keys[:0], n)[:n], slices.Grow(s.positions[:0], n)[:n]
	return s.keys
}

// In returns the keys' positions.
func (s *Search) In(d *Directory) []Position {
	positions, index, keys, factor := s.positions[:len(s.keys)], d.index, d.Keys, scatter
	if len(keys) == 0 || len(positions) == 0 {
		clear(positions)
		return positions
	}
	for i, key := range s.keys {
		positions[i] = index[int(key*factor>>33)&(len(index)-1)]
	}
	for i, key := range s.keys {
		if p := positions[i]; p != 0 && keys[p-1] != key {
			positions[i] = d.Position(key)
		}
	}
	return positions
}
