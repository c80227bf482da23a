package pace

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
)

const (
	softness     = 0.15 // of the choice at the price, in spreads of the lifts
	firstBlind   = 3    // over the root of the gifts so far, is the part of them that is given blindly
	leastBlind   = 0.02
	namedInError = 5
)

// Round is one decision under the limits. It is not safe for concurrent use.
type Round struct {
	pacer     *Pacer
	now       time.Time
	decisions int64
	quotes    map[string]*quote
}

// Offer is some actions, and a policy's view of them in one context.
type Offer struct {
	IDs []string
	// Slots is how many the whole decision has. 0 means 1.
	Slots int
	// Worth returns each action's estimated mean net of its cost, with the sign
	// that makes higher better.
	Worth func() ([]float64, error)
	// Weigh returns the policy's probabilities among the actions at some positions.
	Weigh func(open []int) ([]float64, error)
	// MinExploration is the least part of a limit that is given blindly.
	MinExploration float64
}

// Spent reports whether an action cannot be given in this round.
func (r *Round) Spent(id string) bool {
	q := r.quotes[id]
	return q != nil && q.spent
}

// Check returns [ErrNothingLeft] unless enough of the actions are left for so many slots.
func (r *Round) Check(ids []string, slots int) error {
	var spent []string
	for _, id := range ids {
		if r.Spent(id) {
			spent = append(spent, fmt.Sprintf("%.100q", id))
		}
	}
	left := len(ids) - len(spent)
	if left >= slots || len(spent) == 0 {
		return nil
	}
	if len(spent) > namedInError {
		spent = append(spent[:namedInError], fmt.Sprintf("%d more", len(spent)-namedInError))
	}
	if left > 0 {
		return fmt.Errorf("%w for %d of %d slots: the limits of %s are reached", ErrNothingLeft, slots-left, slots, strings.Join(spent, ", "))
	}
	return fmt.Errorf("%w: the limits of %s are reached", ErrNothingLeft, strings.Join(spent, ", "))
}

// Probabilities returns the distribution to draw from, for a decision or for one
// slot of it. A spent action has 0, and while no limit binds the rest have just
// what the policy gives them.
//
// Otherwise the actions with a price compete, by a softmax of worth less price,
// with the best of the others, whose part the policy shares out. A little of
// each limit is given blindly, so that the model can see who else would gain.
func (r *Round) Probabilities(o Offer) ([]float64, error) {
	if err := r.Check(o.IDs, 1); err != nil {
		return nil, err
	}
	m, err := r.open(o)
	if err != nil {
		return nil, err
	}
	probabilities := make([]float64, len(o.IDs))
	rest := m.share(probabilities, o.MinExploration)
	if len(m.free) == 0 {
		floats.Scale(1/(1-rest), probabilities)
		return probabilities, nil
	}
	among, err := o.Weigh(m.free)
	if err != nil {
		return nil, err
	}
	for k, i := range m.free {
		probabilities[i] = rest * among[k]
	}
	return probabilities, nil
}

// market is an offer's actions that are not spent.
type market struct {
	free     []int // the positions of those that the policy weighs
	bestFree float64
	priced   []bid
	spread   float64
}

// bid is an action that its price holds back.
type bid struct {
	position    int
	net         float64 // its lift less its price
	rate, given float64 // its planned share of slots, and its gifts so far
}

// open prices an offer's limited actions, and notes their lifts.
func (r *Round) open(o Offer) (m market, err error) {
	var limited []int
	for i, id := range o.IDs {
		switch q := r.quotes[id]; {
		case q == nil, !q.spent && q.of.IsCount() && q.of.Per == 0:
			m.free = append(m.free, i)
		case !q.spent:
			limited = append(limited, i)
		}
	}
	if len(limited) == 0 {
		return m, nil
	}
	worth, err := o.Worth()
	if err != nil {
		return m, err
	}
	// Lifts are over the best action without a price, so no price moves another's lifts.
	reference := floats.Min(worth)
	m.bestFree = math.Inf(-1)
	for _, i := range m.free {
		reference, m.bestFree = max(reference, worth[i]), 0
	}
	size := 0.0
	for _, i := range limited {
		p := &r.quotes[o.IDs[i]].price
		m.spread, size = m.spread+p.spread/float64(len(limited)), max(size, math.Abs(p.centre))
	}
	m.spread = max(m.spread, 1e-9*size, 1e-200) // equal lifts are told apart by chance
	for _, i := range limited {
		q, lift := r.quotes[o.IDs[i]], min(max(worth[i]-reference, -maxLift/4), maxLift/4)
		price := q.price.at(q.price.target(q.rate), m.spread)
		q.lifts = append(q.lifts, lift)
		if price > 0 || q.rate < 1 && q.price.surplus < 0 {
			q.priced = true
			m.priced = append(m.priced, bid{i, lift - price, q.rate / float64(max(o.Slots, 1)), q.price.given})
		} else {
			m.free, m.bestFree = append(m.free, i), max(m.bestFree, lift)
		}
	}
	slices.Sort(m.free)
	return m, nil
}

// share writes the priced actions' probabilities, and returns what is left.
func (m *market) share(probabilities []float64, minExploration float64) (rest float64) {
	if len(m.priced) == 0 {
		return 1
	}
	top, given := m.bestFree, 0.0
	for _, b := range m.priced {
		top, given = max(top, b.net), given+b.given
	}
	weight := func(net float64) float64 { return math.Exp((net - top) / (softness * m.spread)) }
	total := weight(m.bestFree)
	for _, b := range m.priced {
		total += weight(b.net)
	}
	blind := max(min(firstBlind/math.Sqrt(1+given/float64(len(m.priced))), 0.5), leastBlind, minExploration)
	// No action gets more blind play than it would under uniform play.
	even := 1 / float64(len(m.priced)+min(len(m.free), 1))
	rest = (1-blind)*weight(m.bestFree)/total + blind
	for _, b := range m.priced {
		probabilities[b.position] = (1-blind)*weight(b.net)/total + blind*min(b.rate, even)
		rest -= blind * min(b.rate, even)
	}
	return max(rest, 0)
}
