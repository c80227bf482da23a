package regress

import (
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/table"
	"github.com/ballast-bandits/ballast/internal/maths/kernel"
)

// Scorer holds the working space for scoring actions, which only reads the
// model. Its zero value is ready.
type Scorer struct {
	model   *Model
	fit     running.Fit
	context *encode.Context

	pull      []float64
	pulls     []float64               // the same for the sparse terms
	common    float64                 // the common block's estimate
	described table.Table[termBelief] // the actions' terms met so far in this request

	gain, pullSpace [encode.MaxSlots]float64
}

// Estimate is an action's mean reward. Its variance leaves out what is common
// to all actions.
type Estimate struct {
	running.Belief
	// Plays are those of its identity, less those forgotten. For a point on a
	// curve they are as many as its traits' evidence is worth.
	Plays float64
}

type termBelief struct {
	dense, sparse running.Belief
	hasSparse     bool
}

// Start sets the model, the fit and the context of the estimates that follow.
func (s *Scorer) Start(m *Model, f running.Fit, c *encode.Context) {
	s.model, s.fit, s.context = m, f, c
	s.described.Reset()
	s.common, s.pull = kernel.Dot(c.Dense, m.common.weights[f]), m.pull(f, s.pullSpace[:])
	s.pulls = s.pulls[:0]
	for i, p := range m.locateCells(commonKey, c) {
		x := &c.Sparse[i]
		s.pulls = append(s.pulls, m.priors[groupOf(ownKind, x.Variable)]*m.beliefAt(f, p, commonKind, x).Mean)
	}
}

// Estimate scores one action.
func (s *Scorer) Estimate(a *encode.Action) Estimate {
	e := s.own(a.Identity)
	for _, t := range a.Terms {
		e.Add(s.term(a, t), t.Value)
	}
	if traits := &s.model.traits; len(a.Traits) > 0 {
		a.Traits[0] = 0
		e.Add(traits.belief(s.fit, a.Traits, s.gain[:]), 1)
		e.Mean += traits.weights[s.fit][0]
		a.Traits[0] = 1
		if a.IsPoint() {
			e.Plays = 1 / (traits.variance(a.Traits, s.gain[:]) + running.SmallestWeight)
		}
	}
	return e
}

// SharedVariance is the part of an action's variance that Estimate leaves out.
func (s *Scorer) SharedVariance(a *encode.Action) float64 {
	m, c := s.model, s.context
	var space [encode.MaxSlots]float64
	passed, variance := append(space[:0], c.Dense...), 0.0
	if u := m.units.Find(a.Identity); u != nil && u.block != nil {
		own := u.block.variance(c.Dense, s.gain[:])
		for j, precision := range m.ownPrecisions {
			passed[j] = precision * s.gain[j]
		}
		if a.Identity == encode.Anonymous {
			variance = own
		}
	}
	for i := range c.Sparse {
		x := &c.Sparse[i]
		own := m.beliefAt(s.fit, m.cells.Position(feature.Cross(a.Identity, x.Key)), ownKind, x)
		share := x.Value * own.Variance * m.priors[groupOf(ownKind, x.Variable)]
		variance += share * share * m.beliefAt(s.fit, m.cells.Position(feature.Cross(commonKey, x.Key)), commonKind, x).Variance
	}
	return variance + m.common.variance(passed, s.gain[:])
}

// own is the estimate of an identity's unit, with the common regression behind it.
func (s *Scorer) own(identity uint64) (e Estimate) {
	m, c := s.model, s.context
	u := m.units.Find(identity)
	if u != nil {
		e.Plays = u.count
	}
	if u != nil && u.block != nil {
		e.Belief = u.block.belief(s.fit, c.Dense, s.gain[:])
		e.Mean += kernel.Dot(s.pull, s.gain[:])
	} else {
		e.Belief = m.cellBelief(s.fit, identity, ownKind, c.Placed)
		e.Mean += s.common
	}
	for i, p := range m.locateCells(identity, c) {
		b := m.beliefAt(s.fit, p, ownKind, &c.Sparse[i])
		b.Mean += b.Variance * s.pulls[i]
		e.Add(b, c.Sparse[i].Value)
	}
	if identity == encode.Anonymous {
		e.Variance = 0
	}
	return e
}

// term is the belief of the unit of one of an action's terms.
func (s *Scorer) term(a *encode.Action, t encode.Term) running.Belief {
	m, c := s.model, s.context
	known, added := s.described.Ensure(t.Key)
	if added {
		vector, terms := c.DenseFor(t)
		if u := m.units.Find(t.Key); u != nil && u.block != nil {
			known.dense = u.block.belief(s.fit, vector, s.gain[:])
		} else {
			known.dense = m.cellBelief(s.fit, t.Key, kindOf(t), terms)
		}
	}
	b := known.dense
	if a.CrossesSparse(c) {
		if !known.hasSparse {
			known.sparse, known.hasSparse = m.cellBelief(s.fit, t.Key, kindOf(t), c.Sparse), true
		}
		b.Add(known.sparse, 1)
	}
	return b
}
