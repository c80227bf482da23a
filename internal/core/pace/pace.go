// Package pace spreads limited actions over a stream of decisions, so that they
// go to the customers who gain most and not to the first who come.
//
// Each limit has a price, which an action's lift must beat. A [Pacer] keeps the
// prices apart from the model, and needs no word with its peers: if each keeps
// to a share, all together do. Counts are the caller's to keep, since only it
// knows what others have given.
package pace

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// ErrNothingLeft marks a decision for which the limits leave too few actions.
var ErrNothingLeft = errors.New("nothing on offer is left")

// Usage is what all who share the limits have done so far.
type Usage struct {
	// Decisions counts from any fixed start. Only its growth is used.
	Decisions int64
	// Given has, for each count, the gifts in its current [Limit.Period].
	Given map[string]int64
}

// Pacer holds the prices of some limits. Its zero value has none. It is safe
// for concurrent use, but decisions that overlap may each take the last gift of
// a share, which later ones pay back.
type Pacer struct {
	mu    sync.Mutex
	paced map[string]*paced
}

type paced struct {
	Limit
	price   price
	traffic traffic
}

// SetLimits replaces the limits, which must pass [CheckLimits]. An action whose
// limit is unchanged keeps its price.
func (p *Pacer) SetLimits(limits map[string]Limit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	next := make(map[string]*paced, len(limits))
	for id, limit := range limits {
		switch old := p.paced[id]; {
		case old != nil && old.Limit == limit:
			next[id] = old
		case old != nil && old.Per == limit.Per:
			next[id] = &paced{Limit: limit, traffic: old.traffic}
		default:
			next[id] = &paced{Limit: limit}
		}
	}
	p.paced = next
}

// Limits returns a copy of the limits.
func (p *Pacer) Limits() map[string]Limit {
	p.mu.Lock()
	defer p.mu.Unlock()
	limits := make(map[string]Limit, len(p.paced))
	for id, a := range p.paced {
		limits[id] = a.Limit
	}
	return limits
}

// Begin starts a decision: of one action, or of a whole slate. It changes nothing.
func (p *Pacer) Begin(now time.Time, usage Usage) *Round {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &Round{pacer: p, now: now, decisions: usage.Decisions, quotes: make(map[string]*quote, len(p.paced))}
	for id, a := range p.paced {
		r.quotes[id] = a.quote(now, usage.Decisions, usage.Given[id])
	}
	return r
}

// quote is a limit as it stands for one decision.
type quote struct {
	of     *paced
	price  price   // a copy, whose lifts must not be read
	rate   float64 // the planned share of decisions
	spent  bool
	priced bool      // whether its price, and not the policy, weighed it
	lifts  []float64 // one for each slot that it was weighed for
}

func (a *paced) quote(now time.Time, decisions, given int64) *quote {
	q := &quote{of: a, price: a.price, rate: 1}
	switch left := a.Count - given; {
	case !a.IsCount():
		q.rate, q.spent = a.Share, !a.price.inCredit(a.Share)
	case left <= 0:
		q.rate, q.spent = 0, true
	case a.Per > 0:
		q.rate = min(float64(left)/a.traffic.advanced(a.Limit, now, decisions).left(position(a.Limit, now)), 1)
	}
	return q
}

// Record ends a round with the actions that were given, whoever chose them.
// Leave it out for a round that decided nothing.
func (r *Round) Record(given ...string) {
	r.pacer.mu.Lock()
	defer r.pacer.mu.Unlock()
	for id, q := range r.quotes {
		a, gifts := q.of, 0.0
		if slices.Contains(given, id) {
			gifts = 1
		}
		for _, lift := range q.lifts {
			a.price.observe(lift)
		}
		// A decision that could not have it counts too, if the price was what
		// held it back in those that could.
		if len(q.lifts) > 0 {
			a.price.binding = q.priced
		}
		if a.price.binding && q.rate > 0 {
			a.price.steer(gifts - q.price.target(q.rate))
		}
		a.price.settle(q.rate, gifts, !a.IsCount())
		if a.Per > 0 {
			a.traffic = a.traffic.advanced(a.Limit, r.now, r.decisions)
		}
	}
}

// Code writes or reads the limits and their prices.
func (p *Pacer) Code(c *modelfile.Codec) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ids := slices.Sorted(maps.Keys(p.paced))
	modelfile.Slice(c, &ids, c.String)
	if !c.Require(len(ids) <= MaxLimits, "limits") {
		return
	}
	if c.Reading() {
		p.paced = make(map[string]*paced, len(ids))
	}
	for _, id := range ids {
		if c.Reading() {
			p.paced[id] = new(paced)
		}
		a := p.paced[id]
		c.Float(&a.Share)
		codeInt(c, &a.Count)
		codeInt(c, &a.Per)
		c.Require(id != "" && a.check() == nil, "limit")
		a.price.code(c)
		a.traffic.code(c)
	}
}

func codeInt[T ~int64](c *modelfile.Codec, v *T) {
	word := uint64(*v)
	c.Uint64(&word)
	if c.Reading() {
		*v = T(word)
	}
}
