package accumulate

import (
	"cmp"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// minOffers is how often an action must be on offer for its observed share to
// stand for its probability, where the offer varies.
const minOffers = 20

// Offer is the actions that a row chose among. Rows share offers, so nothing may change one.
type Offer struct {
	Actions []ballast.Action
	known   []*Action // nil for one that the survey lacks
	// fixed numbers each action as the reward model does: by its fixed policy, or
	// one past the last. has says of each fixed policy whether its action is there.
	fixed []int
	has   []bool
}

// Has reports whether a fixed policy's action is on offer.
func (o *Offer) Has(fixed int) bool { return o.has[fixed] }

// Reader makes rows of a log's events, which must come with each cluster's together.
type Reader struct {
	design        *Design
	lookup        lookup
	implied, last *Offer
	cluster       uint64
}

// NewReader starts at a log's first row. The design needs only its survey and outcomes.
func (d *Design) NewReader() *Reader {
	var actions []ballast.Action
	var known []*Action
	for _, number := range d.Survey.Implied {
		a := d.Survey.Actions[number]
		actions, known = append(actions, ballast.Action{ID: a.Name}), append(known, a)
	}
	return &Reader{design: d, implied: d.Survey.newOffer(actions, known)}
}

func (s *Survey) newOffer(actions []ballast.Action, known []*Action) *Offer {
	o := &Offer{actions, known, make([]int, len(known)), make([]bool, len(s.Fixed))}
	for i, a := range known {
		o.fixed[i] = s.fixedOf(a)
		if o.fixed[i] < len(o.has) {
			o.has[o.fixed[i]] = true
		}
	}
	return o
}

func (s *Survey) fixedOf(a *Action) int {
	if a == nil || a.Fixed < 0 {
		return len(s.Fixed)
	}
	return a.Fixed
}

func (r *Reader) find(action ballast.Action) *Action {
	if number, ok := r.design.Survey.Numbers[r.lookup.key(action)]; ok {
		return r.design.Survey.Actions[number]
	}
	return nil
}

// Read makes a row of the next event.
func (r *Reader) Read(e *logs.Event, row *Row) (err error) {
	s := r.design.Survey
	*row = Row{Event: *e, StartsUnit: e.Cluster == 0 || e.Cluster != r.cluster, stratum: s.Strata.of(e)}
	r.cluster, row.Weight = e.Cluster, cmp.Or(e.Weight, 1)
	share := 0.0
	if e.Actions == nil {
		row.Offer, row.Chosen, row.action = r.implied, -1, r.find(e.Action)
		if a := row.action; a != nil && a.BlindImplied > 0 {
			share = a.BlindImplied / s.BlindImplied
		}
		if row.action != nil {
			row.Chosen = row.action.Implied
		}
	} else {
		if r.lookup.update(e.Actions, r.find) {
			r.last = s.newOffer(e.Actions, r.lookup.found)
		}
		row.Offer, row.action = r.last, r.last.known[e.Chosen]
		if a := row.action; a != nil && a.Offered >= minOffers && a.BlindPlayed > 0 {
			share = a.BlindPlayed / a.BlindOffered
		}
	}
	if row.stratum != nil && row.action != nil {
		share = cmp.Or(row.stratum.Played[row.action.Number]/row.stratum.Weight, share)
	}
	row.Played, row.Chance = s.fixedOf(row.action), cmp.Or(e.Probability, share, 1/float64(max(len(row.Offer.Actions), 1)))
	row.Outcomes, err = r.design.OutcomesOf(e)
	return err
}
