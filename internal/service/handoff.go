package service

import (
	"maps"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// A decision that this replica both makes and finishes can go to its follower
// in memory, without being read and parsed again. The log stays the truth: the
// follower reads from it whatever is not handed over.
const (
	maxRecent         = 4096 // decisions, of all bandits
	maxRecentBytes    = 2 << 10
	maxRecentFeatures = 128
	maxHanded         = 1024 // steps, for one bandit
)

// recent holds the latest small decisions that their first reward will finish.
type recent struct {
	mu    sync.Mutex
	steps map[recentKey]*step
	order [maxRecent]recentKey
	next  int
}

type recentKey struct {
	bandit, time int64 // retention frees an id for another decision
	id           string
}

// keep remembers a committed decision.
func (r *recent) keep(b *bandit, made *form.Decision) {
	d := made.Row
	if !d.Is(store.FinishOnReward) || d.Size > maxRecentBytes || len(made.Context.Items()) > maxRecentFeatures {
		return
	}
	key, e := recentKey{b.id, d.Time, d.ID}, &step{Entry: &store.Entry{Kind: store.OutcomeEntry, Decision: *d}, decoded: new(*made)}
	e.decoded.Row = &e.Decision
	e.Decision.Probabilities = slices.Clone(d.Probabilities) // which the caller is given
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.steps, r.order[r.next])
	r.steps[key], r.order[r.next], r.next = e, key, (r.next+1)%maxRecent
}

// handOver gives the follower what it can of a committed ledger's outcomes.
func (r *recent) handOver(l *ledger) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, logged := range l.outcomes {
		key := recentKey{l.row.ID, logged.join.Time, logged.join.ID}
		if e := r.steps[key]; e != nil {
			delete(r.steps, key)
			if logged.join.Erased != 0 {
				continue
			}
			e.Sequence, e.Time, e.Link, e.Decision.Join = logged.join.Sequence, logged.time, logged.link, *logged.join
			l.bandit.handed.add(e)
		}
	}
}

// handed is steps that wait for a follower, by sequence.
type handed struct {
	mu    sync.Mutex
	steps map[int64]*step
}

func (h *handed) add(e *step) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.steps == nil {
		h.steps = map[int64]*step{}
	}
	if len(h.steps) < maxHanded {
		h.steps[e.Sequence] = e
	}
}

// run removes the unbroken run of steps after a sequence, and any up to it.
func (h *handed) run(after int64) (steps []*step) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.steps[after+1] != nil {
		steps, after = append(steps, h.steps[after+1]), after+1
	}
	maps.DeleteFunc(h.steps, func(sequence int64, _ *step) bool { return sequence <= after })
	return steps
}
