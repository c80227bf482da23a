package digest

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

const (
	// A block is filled with at most freshBlock decisions. It later joins its
	// neighbour, once resolution times as many as both hold have come after them,
	// and resolution times as long as both span.
	freshBlock = 16
	resolution = 32
	// finestGrain is a span that any block may have.
	finestGrain = int64(time.Minute / time.Microsecond)
)

// timeline is blocks in the order of their first decisions' times. So a decision
// that is imported or corrected counts when it was made. Blocks may overlap.
type timeline struct {
	blocks []block
	newest int64 // the latest time of deciding, if there are blocks
}

// narrow reports whether one block may span these times.
func (t *timeline) narrow(first, last int64) bool {
	return last-first <= max(finestGrain, (t.newest-last)/resolution)
}

// upTo counts the blocks that begin no later than a time.
func (t *timeline) upTo(at int64) int {
	if at >= t.newest {
		return len(t.blocks)
	}
	return sort.Search(len(t.blocks), func(i int) bool { return t.blocks[i].first > at })
}

// place counts a decision in a block that has fewer than room, and returns it.
func (t *timeline) place(at int64, room int) *block {
	if len(t.blocks) == 0 || at > t.newest {
		t.newest = at
	}
	i := t.upTo(at) - 1
	if i < 0 || t.blocks[i].decisions >= room || !t.narrow(t.blocks[i].first, at) {
		i++
		t.blocks = slices.Insert(t.blocks, i, block{first: at, last: at})
	}
	t.blocks[i].count(at)
	return &t.blocks[i]
}

// find returns a block that could hold a decision of that time and weight, or
// failing that the nearest before it, or nil. Where blocks overlap it may be
// another than took the decision, of the same period.
func (t *timeline) find(at int64, weight float64) (nearest *block) {
	for i := t.upTo(at) - 1; i >= 0; i-- {
		if b := &t.blocks[i]; b.rewards.weight >= weight {
			if b.last >= at {
				return b
			}
			nearest = cmp.Or(nearest, b)
		}
	}
	return nearest
}

// coarsen joins the blocks that have grown old.
func (t *timeline) coarsen() {
	kept, newer := len(t.blocks)-1, 0
	for i := kept - 1; i >= 0; i-- {
		b, older := &t.blocks[kept], &t.blocks[i]
		if (b.decisions+older.decisions)*resolution <= newer && t.narrow(older.first, max(b.last, older.last)) {
			b.merge(older)
		} else {
			newer += b.decisions
			kept--
			t.blocks[kept] = *older
		}
	}
	t.blocks = slices.Delete(t.blocks, 0, kept)
}

// dropLarge forgets a large reward that has been corrected, if it is kept.
func (t *timeline) dropLarge(at int64, reward float64) {
	for i := t.upTo(at) - 1; i >= 0; i-- {
		if b := &t.blocks[i]; b.last >= at {
			if n := slices.IndexFunc(b.largest, func(l Large) bool { return l.Time == at && l.Reward == reward }); n >= 0 {
				b.largest = slices.Delete(b.largest, n, n+1)
				return
			}
		}
	}
}
