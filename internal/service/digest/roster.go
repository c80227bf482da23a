package digest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// MaxActions is how many actions have sums of their own.
const MaxActions = 64

const (
	maxName = 200 // characters
	// A review of the roster leaves this much of each count of recent plays.
	fade = 0.75
	// An outsider needs this many recent plays, and twice a member's merit.
	minRecentPlays = 16
	maxOutsiders   = 1024
)

// roster gives slots to the first actions that it meets, and later to any that
// is played much more than a member. Since membership rests on earlier
// decisions alone, it does not bias a member's estimates.
type roster struct {
	members   []member
	slots     map[uint64]int // by key
	outsiders map[uint64]*member
}

type member struct {
	key    uint64
	name   string
	plays  int
	recent float64
	late   bool // it took another's slot, so its earlier plays are not counted
}

func newMember(key uint64, id string) member {
	return member{key: key, name: clip(id)}
}

// clip keeps the two ends of a long id, where ids tend to differ.
func clip(id string) string {
	if len(id) > maxName {
		if runes := []rune(id); len(runes) > maxName {
			return string(runes[:maxName/2]) + "…" + string(runes[len(runes)-maxName/2+1:])
		}
	}
	return id
}

// slot returns an action's slot, or -1 if it has none.
func (r *roster) slot(id string) int {
	if slot, ok := r.slots[feature.Hash(id)]; ok && id != "" {
		return slot
	}
	return -1
}

// offer is slot, but first seats the action if there is room.
func (r *roster) offer(id string) int {
	if id == "" {
		return -1
	}
	key := feature.Hash(id)
	if slot, ok := r.slots[key]; ok {
		return slot
	}
	if len(r.members) == MaxActions {
		return -1
	}
	r.members = append(r.members, member{})
	r.seat(len(r.members)-1, newMember(key, id))
	return len(r.members) - 1
}

func (r *roster) seat(slot int, m member) {
	if r.slots == nil {
		r.slots = map[uint64]int{}
	}
	r.members[slot], r.slots[m.key] = m, slot
}

// play counts a play of an action, and returns its slot or -1.
func (r *roster) play(id string) int {
	slot := r.offer(id)
	if slot >= 0 {
		r.members[slot].plays++
		r.members[slot].recent++
	} else if id != "" {
		r.outsider(feature.Hash(id), id).recent++
	}
	return slot
}

func (r *roster) outsider(key uint64, id string) *member {
	if r.outsiders == nil {
		r.outsiders = map[uint64]*member{}
	}
	if r.outsiders[key] == nil {
		r.outsiders[key] = new(newMember(key, id))
	}
	return r.outsiders[key]
}

// ranked returns the outsiders, the most played first.
func (r *roster) ranked() []*member {
	return slices.SortedFunc(maps.Values(r.outsiders), func(a, b *member) int {
		return cmp.Or(cmp.Compare(b.recent, a.recent), cmp.Compare(a.key, b.key))
	})
}

// review seats the outsiders that deserve it, and returns their slots.
func (r *roster) review(decisions int) (changed []int) {
	// A member's share of all plays counts too, so that history keeps its names.
	const remembered = tidyEvery / (1 - fade)
	merit := func(m member) float64 { return max(m.recent, remembered*float64(m.plays)/float64(decisions)) }
	for rank, m := range r.ranked() {
		if m.recent >= minRecentPlays {
			if weakest := slices.MinFunc(r.members, func(a, b member) int { return cmp.Compare(merit(a), merit(b)) }); m.recent > 2*merit(weakest) {
				slot := r.slots[weakest.key]
				delete(r.slots, weakest.key)
				delete(r.outsiders, m.key)
				m.late = true
				r.seat(slot, *m)
				changed = append(changed, slot)
			}
		}
		m.recent *= fade
		if rank >= maxOutsiders || m.recent < 0.5 {
			delete(r.outsiders, m.key)
		}
	}
	for i := range r.members {
		r.members[i].recent *= fade
	}
	return changed
}
