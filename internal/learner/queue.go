package learner

import (
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// When an entry is due, if not at a count of events.
const (
	onceScaled   = never - 1 // when the rewards' scale is known
	onceBelieved = never     // when its run of equal rewards is believed
)

// entry is an event, or the revision of one, on its way to being learned.
type entry struct {
	Event
	digest  uint64
	serial  int
	due     int
	revises bool
	was     float64 // the reward that it revises
}

// queue holds the events that cannot be learned yet, oldest first.
type queue struct {
	entries []entry
	items   int // features, of all entries
	budget  int // in bytes
	nextDue int // at most the earliest
}

func (x *entry) size() int { return len(x.Context) + len(x.Action.Features) }

func (q *queue) add(x *entry, due int) {
	held := *x
	held.Event, held.due = x.Clone(), due
	q.entries, q.items, q.nextDue = append(q.entries, held), q.items+x.size(), min(q.nextDue, due)
}

// addRevision queues a change of an event's reward.
func (q *queue) addRevision(x *entry, was, now float64, due int) {
	revision := *x
	revision.revises, revision.was, revision.Reward = true, was, now
	q.add(&revision, due)
}

func (q *queue) full() bool { return len(q.entries) > maxQueued || q.bytes() > q.budget }

func (q *queue) bytes() int { return entryBytes*len(q.entries) + itemBytes*q.items }

// reschedule gives a new time to the entries that match.
func (q *queue) reschedule(due int, matches func(*entry) bool) {
	for i := range q.entries {
		if x := &q.entries[i]; matches(x) {
			x.due, q.nextDue = due, min(q.nextDue, due)
		}
	}
}

// hasDue reports whether take has an entry to give at a count of events.
func (q *queue) hasDue(events int) bool { return q.nextDue <= events && q.firstDue(events) >= 0 }

func (q *queue) firstDue(events int) int {
	next := never
	for i := range q.entries {
		if q.entries[i].due <= events {
			return i
		}
		next = min(next, q.entries[i].due)
	}
	q.nextDue = next
	return -1
}

// take removes the oldest entry that is due.
func (q *queue) take(events int) entry {
	i := q.firstDue(events)
	x := q.entries[i]
	copy(q.entries[1:], q.entries[:i])
	q.entries[0], q.entries, q.items = entry{}, q.entries[1:], q.items-x.size()
	return x
}

// find returns the oldest entry of an event, or nil.
func (q *queue) find(e *entry) *entry {
	for i := range q.entries {
		if x := &q.entries[i]; x.digest == e.digest && x.Reward == e.Reward {
			return x
		}
	}
	return nil
}

func (q *queue) drop(unwanted func(*entry) bool) {
	q.entries = sifted(q.entries, func(x *entry) bool { return !unwanted(x) })
	q.recount()
}

// sifted drops, in place, the values that are not kept. keep may change them.
func sifted[T any](values []T, keep func(*T) bool) []T {
	kept := values[:0]
	for i := range values {
		if keep(&values[i]) {
			kept = append(kept, values[i])
		}
	}
	clear(values[len(kept):])
	return kept
}

func (q *queue) recount() {
	q.items, q.nextDue = 0, never
	for i := range q.entries {
		q.items, q.nextDue = q.items+q.entries[i].size(), min(q.nextDue, q.entries[i].due)
	}
}

func (q *queue) code(c *modelfile.Codec) {
	modelfile.Slice(c, &q.entries, func(x *entry) {
		x.Code(c)
		c.Int64(&x.Tag)
		c.Int(&x.Slot)
		c.Uint64(&x.digest)
		c.Int(&x.serial)
		c.Int(&x.due)
		c.Bool(&x.revises)
		c.Float(&x.was)
	})
	if c.Reading() {
		q.recount()
	}
}
