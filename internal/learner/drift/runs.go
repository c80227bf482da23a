package drift

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// Runs watches the order of the rewards for runs that chance cannot explain. A
// long run of one value, whatever the action, is a feed that is down. Runs of
// the usual value in turn with runs of all others are batches sorted by reward,
// whose order says nothing of time.
type Runs struct {
	events int

	// The present run of equal rewards.
	value    float64
	length   int
	identity uint64             // of its first action
	mixed    bool               // whether it has had another
	nats     float64            // how unlikely it is
	class    int                // of its value, for repeats
	possible int                // its repeats, until it became impossible
	repeats  [2]running.Average // how often a reward repeats the last: if that was not the usual one, and if it was

	usual float64 // the reward that most events have, if there is one
	lead  int     // its lead in Boyer and Moore's majority vote
	share running.Average

	// The present cycle: a streak of unusual rewards, and then a run of usual ones.
	streak, gains, rest int
	streakNats          float64 // how unlikely the streak is
	refuted             bool    // whether the last such streak had too short a run after it
	batches             int     // cycles for which rewards are taken to come in batches

	opening, later int // the length of the run that came first, and the other rewards since
	opener         float64
	// The rewards that outages have kept from being learned, their value, and
	// how many of them should have had another.
	skippedValue, unreported float64
	skipped, lastSkipped     int // in this cycle, and in the last
}

// Order is what the order of the rewards shows.
type Order int

// The orders.
const (
	Natural    Order = iota
	Outage           // the reward is one of an impossible run, and says nothing of its action
	Lasting          // that run has gone on for so long that it must be believed
	Sorted           // the reward is sound, but its place in the order says nothing of time
	FalseStart       // the rewards began with an outage
	Unsound          // what was skipped as an outage was part of a sorted batch
)

// Down reports whether the rewards' feed seems to be down.
func (r *Runs) Down() bool {
	return r.mixed && r.nats > impossibleRun && r.events-r.length >= leastHistory && !r.unlikely() && r.batches == 0
}

// Batched reports whether the rewards have proved to come in sorted batches.
func (r *Runs) Batched() bool { return r.batches > 0 }

// Age returns the number of rewards seen, and the length of their first run.
func (r *Runs) Age() (events, opening int) { return r.events, r.opening }

func (r *Runs) unlikely() bool { return r.streakNats > unlikelyRun }

// Observe takes in one reward.
func (r *Runs) Observe(reward float64, identity uint64) Order {
	r.events++
	running.Fade(1-1.0/backfillEvents, &r.unreported)
	r.extend(reward, identity)
	r.cycle(reward)
	switch {
	case r.openingWasFalse(reward):
		*r = Runs{}
		return FalseStart
	case r.streakNats > impossibleRun && 10*r.lastSkipped > r.events-r.lastSkipped:
		r.lastSkipped, r.batches = 0, batchCycles
		return Unsound // the runs that were skipped were the zeros of sorted batches
	case r.Down():
		r.skippedValue, r.unreported = reward, r.unreported+1-r.repeats[r.class].Toward(0.5, 1)
		if r.skipped++; r.length > max(longestOutage, r.events/2) {
			*r = Runs{}
			return Lasting
		}
		return Outage
	case r.batches > 0 || r.unlikely() && !r.refuted && 2*r.gains > r.streak && (r.rest > 0 || r.streak <= longestStreak):
		return Sorted
	case r.nats > unlikelyRun && r.events-r.length < leastHistory && r.mixed:
		return Sorted
	}
	return Natural
}

// WasSkipped reports whether a reward that is now revised is taken to be one of
// an outage. As those were not learned, neither should their revisions be.
func (r *Runs) WasSkipped(reward float64) bool {
	if reward != r.skippedValue || r.unreported < 1 {
		return false
	}
	r.unreported--
	return true
}

// extend adds a reward to the run of equal ones, or starts another.
func (r *Runs) extend(reward float64, identity uint64) {
	if r.length > 0 && reward == r.value {
		// The chance of one more repeat, under a Beta belief about that chance.
		past, repeats := &r.repeats[r.class], float64(r.length-1)
		if r.nats -= math.Log((past.Sum + repeats + 0.5) / (past.Weight + repeats + 1)); r.nats <= impossibleRun {
			r.possible++
		}
		r.length++
		r.mixed = r.mixed || identity != r.identity || identity == encode.Anonymous
		return
	}
	if r.length == r.events-1 {
		r.opening, r.opener = r.length, r.value
	}
	// A run counts once it has ended, so that it cannot vouch for itself, and
	// only as far as it was possible.
	ended := &r.repeats[r.class]
	repeats := float64(r.possible)
	ended.Decay(1 - 1.0/64)
	ended.Sum, ended.Weight = ended.Sum+repeats, ended.Weight+repeats+1
	r.value, r.length, r.identity, r.mixed = reward, 1, identity, false
	r.nats, r.possible, r.class = 0, 0, 0
	if reward == r.usual && r.share.Mean() > 0.3 {
		r.class = 1
	}
}

// cycle adds a reward to the present cycle, or starts another.
func (r *Runs) cycle(reward float64) {
	share := r.share.Toward(0, 2)
	if reward == r.usual {
		r.share.AddWithin(1, 20_000)
		r.lead, r.rest = min(r.lead+1, 1<<20), r.rest+1
		return
	}
	r.share.AddWithin(0, 20_000)
	if r.lead--; r.lead < 0 {
		r.usual, r.lead, r.rest, r.streak, r.gains, r.streakNats = reward, 0, 1, 0, 0, 0
		return
	}
	if r.rest > 0 {
		if r.batches = max(r.batches-1, 0); r.unlikely() {
			r.refuted = 20*float64(r.rest)*(1-share) < float64(r.streak)*share
			if !r.refuted && 2*r.gains > r.streak && r.streakNats > batchStreak {
				r.batches = batchCycles
			}
		}
		r.streak, r.gains, r.rest, r.lastSkipped, r.skipped = 0, 0, 0, r.skipped, 0
	}
	if r.streak++; reward > r.usual {
		r.gains++
	}
	if r.streakNats = 0; share > 0.4 && r.streak >= 3 {
		r.streakNats = -float64(r.streak) * math.Log(1-share)
	}
}

// openingWasFalse reports whether other rewards now come so often that the run
// with which the rewards began was impossible.
func (r *Runs) openingWasFalse(reward float64) bool {
	if r.batches > 0 {
		r.opening = 0
	}
	since := r.events - r.opening
	if r.opening < shortestOpening || since > 2*r.opening || reward == r.opener {
		return false
	}
	if r.later++; r.later == since && 2*since < r.opening { // they may be the rest of a sorted batch
		return false
	}
	return r.later >= 12 && float64(r.later)*math.Log1p(float64(r.opening)/float64(since)) > impossibleRun/2
}

// Code writes the state, or reads it into an empty one.
func (r *Runs) Code(c *modelfile.Codec) {
	c.Section("runs", 1, func(c *modelfile.Codec) {
		for _, count := range []*int{&r.events, &r.length, &r.possible, &r.lead, &r.streak, &r.gains, &r.rest, &r.batches, &r.opening, &r.later, &r.skipped, &r.lastSkipped} {
			c.Int(count)
		}
		for _, flag := range []*bool{&r.mixed, &r.refuted} {
			c.Bool(flag)
		}
		for _, a := range []*running.Average{&r.repeats[0], &r.repeats[1], &r.share} {
			a.Code(c)
		}
		c.Float(&r.value, &r.nats, &r.usual, &r.streakNats, &r.opener, &r.skippedValue, &r.unreported)
		c.Uint64(&r.identity)
		modelfile.Index(c, &r.class, len(r.repeats))
	})
}
