package digest

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const (
	// Units fall into 2^groupBits groups by their keys. All the decisions of a
	// unit are in one group, so groups are independent where decisions are not.
	groupBits = 8
	groups    = 1 << groupBits
	// sketchSize is how many units a sketch tells apart exactly.
	sketchSize = 2048
	// groupSalt keeps the groups unrelated to who is held out.
	groupSalt = 0x6469676573743a31
)

// Key is all that a digest knows of a unit's id: 40 bits of a hash.
type Key uint64

// KeyOf returns a unit's key.
func KeyOf(unit string) Key {
	hash := feature.Mix(feature.Hash(unit) ^ groupSalt)
	return Key(hash>>(64-groupBits)<<32 | uint64(uint32(hash)))
}

func (k Key) group() int { return int(k>>32) % groups }

func (k Key) hash() uint32 { return uint32(k) }

// sketch is a set of units that keeps the least of their hashes.
type sketch struct {
	least []uint32 // in order
	limit uint32   // hashes from here up are not kept; 0 while all are
}

// mayHold is false only for a hash that is surely not in the set.
func (s *sketch) mayHold(hash uint32) bool {
	_, kept := slices.BinarySearch(s.least, hash)
	return kept || s.limit != 0 && hash >= s.limit
}

// add returns how many new units a hash stands for: 0 unless it is surely new,
// and otherwise the inverse of its chance to be kept. Their sum is Cohen's
// unbiased "historic inverse probability" count.
func (s *sketch) add(hash uint32) (units float64) {
	if s.mayHold(hash) {
		return 0
	}
	units = 1
	if s.limit != 0 {
		units = (1 << 32) / float64(s.limit)
	}
	i, _ := slices.BinarySearch(s.least, hash)
	s.least = slices.Insert(s.least, i, hash)
	s.trim()
	return units
}

func (s *sketch) trim() {
	if len(s.least) > sketchSize {
		s.least, s.limit = s.least[:sketchSize], s.least[sketchSize]
	}
}

// merge adds another set.
func (s *sketch) merge(other *sketch) {
	if s.limit == 0 || other.limit != 0 && other.limit < s.limit {
		s.limit = other.limit
	}
	s.least = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.least, other.least))))
	s.drop(func(hash uint32) bool { return s.limit != 0 && hash >= s.limit })
	s.trim()
}

func (s *sketch) drop(unwanted func(hash uint32) bool) {
	s.least = slices.DeleteFunc(s.least, unwanted)
}
