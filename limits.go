package ballast

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/core/pace"
)

// ErrNothingLeft marks the error of a decision for which the limits leave no
// action on offer, or too few for its slots.
var ErrNothingLeft = pace.ErrNothingLeft

// Limit bounds how often an action is given: by a share or by a count. The
// zero Limit never gives it. Each action of a slate counts.
type Limit struct {
	// Share is the most that it may have of all decisions, from 0 to 1.
	Share float64
	// Count is the most times that it may be given in each period, or ever.
	Count int64
	// Per is the length of a period, or 0 for none. A day starts at midnight
	// UTC, and a week on Monday.
	Per time.Duration
}

// MarshalJSON writes {"share": 0.2}, {"count": 1000} or {"count": 1000, "per": "1d"}.
func (l Limit) MarshalJSON() ([]byte, error) { return pace.Limit(l).MarshalJSON() }

// UnmarshalJSON reads what MarshalJSON writes.
func (l *Limit) UnmarshalJSON(data []byte) error { return (*pace.Limit)(l).UnmarshalJSON(data) }

// SetCosts says what giving each action costs, by id and in the reward's unit.
// From now on the bandit chooses by the mean reward net of the cost. Rewards and
// estimates stay gross, so a cost can change without anything being learned again.
func (b *Bandit) SetCosts(costs map[string]float64) error {
	if err := pace.CheckCosts(costs); err != nil {
		return err
	}
	b.exclusively(func() { b.costs = maps.Clone(costs) })
	return nil
}

// Costs returns the costs in force.
func (b *Bandit) Costs() map[string]float64 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return maps.Clone(b.costs)
}

// appendCosts appends a cost for each action, unless none has any. The caller
// holds the lock.
func (b *Bandit) appendCosts(costs []float64, actions []Action) []float64 {
	if len(b.costs) > 0 {
		for i := range actions {
			costs = append(costs, b.costs[actions[i].ID])
		}
	}
	return costs
}

// SetLimits replaces the limits, which are by id. A share, or a count for each
// period, is paced so that it goes to the contexts that gain most. What has been
// given of a count still counts, unless its period changes.
//
// While there are limits, decisions take turns. What is used is saved with the
// model, so two processes that load one file may each give what was left.
func (b *Bandit) SetLimits(limits map[string]Limit) error {
	next := make(map[string]pace.Limit, len(limits))
	for id, limit := range limits {
		next[id] = pace.Limit(limit)
	}
	if err := pace.CheckLimits(next); err != nil {
		return err
	}
	r := &b.rations
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pacer.SetLimits(next)
	r.recount()
	return nil
}

// Limits returns the limits in force.
func (b *Bandit) Limits() map[string]Limit {
	limits := map[string]Limit{}
	for id, limit := range b.rations.pacer.Limits() {
		limits[id] = Limit(limit)
	}
	return limits
}

// Left returns how many more times each action with a count may be given, in
// its current period.
func (b *Bandit) Left() map[string]int64 {
	r := &b.rations
	r.mu.Lock()
	defer r.mu.Unlock()
	left := r.given(time.Now())
	for id, given := range left {
		left[id] = max(r.tallies[id].limit.Count-given, 0)
	}
	return left
}

// rations is a bandit's limits, with what is used of them.
type rations struct {
	limited atomic.Bool

	mu        sync.Mutex // held through a decision, and taken before the bandit's other locks
	pacer     pace.Pacer
	decisions int
	tallies   map[string]*tally // one for each count
}

type tally struct {
	limit         pace.Limit
	period, given int
}

// at returns t in the period of now. A clock that goes back starts no new one.
func (t tally) at(now time.Time) tally {
	if period := int(t.limit.Period(now)); period > t.period {
		t.period, t.given = period, 0
	}
	return t
}

// recount makes the tallies those of the pacer's limits.
func (r *rations) recount() {
	limits, tallies := r.pacer.Limits(), map[string]*tally{}
	for id, limit := range limits {
		if !limit.IsCount() {
			continue
		}
		tallies[id] = &tally{limit: limit}
		if old := r.tallies[id]; old != nil && old.limit.Per == limit.Per {
			tallies[id].period, tallies[id].given = old.period, old.given
		}
	}
	r.tallies = tallies
	r.limited.Store(len(limits) > 0)
}

func (r *rations) given(now time.Time) map[string]int64 {
	given := make(map[string]int64, len(r.tallies))
	for id, t := range r.tallies {
		given[id] = int64(t.at(now).given)
	}
	return given
}

// turn is one decision's hold on the rations. It has no round if there are no limits.
type turn struct {
	bandit *Bandit
	slots  int
	now    time.Time
	round  *pace.Round
}

// takeTurn begins a decision of so many slots. The caller must end it.
func (b *Bandit) takeTurn(slots int) turn {
	t, r := turn{bandit: b, slots: slots}, &b.rations
	if r.limited.Load() {
		r.mu.Lock()
		t.now = time.Now()
		t.round = r.pacer.Begin(t.now, pace.Usage{Decisions: int64(r.decisions), Given: r.given(t.now)})
	}
	return t
}

func (t turn) end() {
	if t.round != nil {
		t.bandit.rations.mu.Unlock()
	}
}

// check reports whether the limits leave enough of the actions for all the slots.
func (t turn) check(actions []Action) error {
	if t.round == nil {
		return nil
	}
	return t.round.Check(idsOf(actions), t.slots)
}

func (t turn) probabilities(context Context, actions []Action) ([]float64, error) {
	b := t.bandit
	if t.round == nil {
		return b.weigh(context, actions)
	}
	if err := Validate(context, actions); err != nil {
		return nil, err
	}
	return t.round.Probabilities(pace.Offer{
		IDs: idsOf(actions), Slots: t.slots, MinExploration: b.Options().MinExploration,
		Worth: func() ([]float64, error) {
			worth, err := b.Estimate(context, actions)
			b.mu.RLock()
			defer b.mu.RUnlock()
			for i, mean := range worth {
				worth[i] = b.oriented(mean) - b.costs[actions[i].ID]
			}
			return worth, err
		},
		Weigh: func(open []int) ([]float64, error) {
			left := make([]Action, len(open))
			for k, i := range open {
				left[k] = actions[i]
			}
			return b.weigh(context, left)
		},
	})
}

// record counts the decisions of the turn's slots.
func (t turn) record(slots ...Decision) {
	if t.round == nil {
		return
	}
	r, ids := &t.bandit.rations, make([]string, len(slots))
	for i, d := range slots {
		ids[i] = d.Action.ID
		if tally := r.tallies[d.Action.ID]; tally != nil {
			*tally = tally.at(t.now)
			tally.given++
		}
	}
	r.decisions++
	t.round.Record(ids...)
}

func idsOf(actions []Action) []string {
	ids := make([]string, len(actions))
	for i := range actions {
		ids[i] = actions[i].ID
	}
	return ids
}

// codeLimits writes or reads the costs and the rations. The caller must not
// hold the model's lock.
func (b *Bandit) codeLimits(c *modelfile.Codec) {
	costs := b.Costs()
	c.Section("costs", 1, func(c *modelfile.Codec) {
		ids, read := slices.Sorted(maps.Keys(costs)), map[string]float64{}
		modelfile.Slice(c, &ids, func(id *string) {
			cost := costs[*id]
			c.String(id)
			c.Float(&cost)
			read[*id] = cost
		})
		if c.Reading() {
			c.Require(b.SetCosts(read) == nil, "costs")
		}
	})
	b.rations.mu.Lock()
	defer b.rations.mu.Unlock()
	c.Section("limits", 1, b.rations.code)
}

func (r *rations) code(c *modelfile.Codec) {
	r.pacer.Code(c)
	c.Int(&r.decisions)
	if c.Reading() {
		r.recount()
	}
	for _, id := range slices.Sorted(maps.Keys(r.tallies)) {
		t := r.tallies[id]
		c.Int(&t.period)
		c.Int(&t.given)
		c.Require(t.given >= 0 && t.given <= r.decisions, "count")
	}
}
