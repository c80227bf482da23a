package digest

import (
	"math"
	"slices"
)

// A period shows so many of its largest rewards. More are kept, to take the
// places of those that are refunded.
const shownRewards, topRewards = 10, 30

// Large is one of the rewards that are largest in size. It holds nothing of the
// caller's, so retention leaves no id or feature behind.
type Large struct {
	Sequence int64
	Time     int64
	Reward   float64
}

// beats prefers the newer of equals, so that equal rewards do not pile up.
func (l Large) beats(other Large) bool {
	size, otherSize := math.Abs(l.Reward), math.Abs(other.Reward)
	return size > otherSize || size == otherSize && l.Sequence > other.Sequence
}

// topK is the best rewards that have entered, in order.
type topK []Large

func (p *topK) enter(rewards []Large) {
	for _, reward := range rewards {
		place := len(*p)
		for place > 0 && reward.beats((*p)[place-1]) {
			place--
		}
		if place < topRewards {
			*p = slices.Insert((*p)[:min(len(*p), topRewards-1)], place, reward)
		}
	}
}

// placed returns those of the rewards, which have entered, that hold a place.
// Every period ends with the newest block, so a reward that loses to newer ones
// is in no period's top.
func (p topK) placed(rewards []Large) []Large {
	last := p[len(p)-1]
	kept := slices.DeleteFunc(rewards, last.beats)
	if cap(kept) > 2*freshBlock || len(kept) == 0 {
		return append([]Large(nil), kept...)
	}
	return kept
}
