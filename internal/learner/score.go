package learner

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/learner/drift"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/explore"
	"github.com/ballast-bandits/ballast/internal/learner/forest"
	"github.com/ballast-bandits/ballast/internal/learner/regress"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/tails"
)

// Scorer holds the working space for scoring actions. Its zero value is ready.
// It is not safe for concurrent use.
type Scorer struct {
	// Costs, unless empty, has one for each action. Probabilities explores and
	// chooses by the means less these. The estimates stay as they are.
	Costs []float64

	input  input
	linear regress.Scorer
	forest forest.Scorer

	// For each action. The means leave out the centre and the common offset.
	estimates []explore.Estimate
	shifts    []drift.Shift
	keys      []uint64

	hasPoints bool // whether any action is a point on a curve
}

// Estimate writes each action's mean reward to means.
func (s *Scorer) Estimate(m *Model, context []feature.Item, actions []Action, means []float64) {
	r := cmp.Or(m.provisional, m.regime)
	s.score(r, context, actions)
	for i, e := range s.estimates {
		means[i] = r.centre + r.shifts.Common + e.Mean
	}
}

// Probabilities writes the distribution to draw from: a sharp softmax over
// optimistic scores, with shares set aside for open questions, and a little
// uniform play.
func (s *Scorer) Probabilities(m *Model, context []feature.Item, actions []Action, probabilities []float64) {
	if !m.scaled {
		clear(probabilities)
		draw.MixUniform(probabilities, 1)
		return
	}
	s.score(m.regime, context, actions)
	for i, cost := range s.Costs {
		s.estimates[i].Mean -= cost
	}
	explore.Scores(s.estimates, math.Sqrt(m.tails.Noise.Variance(running.Clipped)), m.tails.Accounts.Actions(), probabilities)
	explore.Softmax(s.estimates, probabilities)
	for i := range m.tails.Extremes.Held {
		x := &m.tails.Extremes.Held[i]
		if tried := slices.Index(s.keys, x.Identity); tried >= 0 && x.Identity != encode.Anonymous {
			explore.Reserve(probabilities, tried, explore.Trial(s.estimates, tried, x.Tail-x.Credited, x.Plays, m.remembered))
		}
	}
	s.probe(m, probabilities)
	floor := max(m.MinExploration, explore.Floor(m.remembered))
	if s.hasPoints {
		floor = max(floor, explore.CurveFloor(m.remembered))
	}
	if m.runs.Down() || m.shifts.Inquiring() && !m.sorted {
		floor = max(floor, drift.InquiryShare)
	}
	draw.MixUniform(probabilities, floor)
}

// probe sets aside plays for the actions that would be best but for a shift.
func (s *Scorer) probe(m *Model, probabilities []float64) {
	top, budget, highest := explore.Top(s.estimates), drift.InquiryShare, &s.shifts[0]
	for i := range s.shifts {
		if s.shifts[i].Offset > highest.Offset {
			highest = &s.shifts[i]
		}
	}
	for i := range s.shifts {
		own, cause := &s.shifts[i], highest
		if own.Offset < 0 {
			cause = own
		}
		if mean := s.estimates[i].Mean; own.Offset <= 0 && mean < top && mean+math.Abs(cause.Offset) > top && budget > 0 && (cause == own || cause.Offset > 0) {
			share := min(m.shifts.Probe(own, cause), budget)
			explore.Reserve(probabilities, i, share)
			budget -= share
		}
	}
}

func (s *Scorer) score(r *regime, context []feature.Item, actions []Action) {
	in, fit := &s.input, r.trusted()
	in.context.Encode(&r.context, context)
	s.linear.Start(r.linear, fit, &in.context)
	shaped, recent := r.shapeWeights().Total() > 0, r.recent.Total() > 0 && !r.sorted
	if shaped || recent {
		in.context.Describe()
	}
	if shaped {
		s.forest.Start(&r.forest, r.shapeWeights().Weights, in.context.Values)
	}
	local := r.tails.LocalTo(&in.context)
	scale := r.tails.Noise.Variance(fit) * local.Unit(fit)
	s.estimates, s.shifts, s.keys = s.estimates[:0], s.shifts[:0], s.keys[:0]
	s.hasPoints = false
	for i := range actions {
		in.action.Encode(&r.actions, &actions[i])
		s.hasPoints = s.hasPoints || in.action.IsPoint()
		e := s.scoreLinear(r, fit, local, scale)
		if shaped {
			s.addShape(r, &e)
		}
		if recent {
			s.addRecent(r, &e, r.tails.Noise.Variance(running.Clipped)*local.Unit(running.Clipped)*local.InRegression())
		}
		shift := r.shifts.Of(in.action.Identity)
		e.Mean += shift.Offset
		s.estimates, s.shifts, s.keys = append(s.estimates, e), append(s.shifts, shift), append(s.keys, in.action.Identity)
	}
}

// scoreLinear is the linear model's estimate of the input's action. scale turns
// its variances into the rewards' units.
func (s *Scorer) scoreLinear(r *regime, fit running.Fit, local tails.Local, scale float64) explore.Estimate {
	b := s.linear.Estimate(&s.input.action)
	e := explore.Estimate{Mean: b.Mean, Variance: scale * b.Variance, Plays: b.Plays}
	var account *tails.Account
	if identity := s.input.action.Identity; identity != encode.Anonymous {
		account = r.tails.Accounts.Find(identity)
		own := local.For(account)
		e.Evidence, e.Variance = own.Action/b.Variance, e.Variance*own.Overconfidence(account)
	} else if s.input.action.IsPoint() {
		e.Age = r.remembered
	}
	if account != nil {
		e.Age = max(min(r.remembered, float64(r.events-account.Since)), 0)
	}
	if fit == running.Clipped {
		tail := r.tails.Accounts.Tail(account)
		if e.Mean, e.OtherVariance = e.Mean+tail.Mean, tail.Variance; tail.Mean < r.tails.Accounts.Tail(nil).Mean {
			e.OtherVariance /= 4 // doubt about losses is less cause to explore than doubt about gains
		}
	}
	return e
}

// addShape blends in the forests, both their means and their deviations.
func (s *Scorer) addShape(r *regime, e *explore.Estimate) {
	tail := r.tails.Accounts.Tail(r.tails.Accounts.Find(s.input.action.Identity)).Mean
	linear, left, weights := e.Mean, 1.0, &r.shapeWeights().Weights
	for k, tree := range s.forest.Estimate(&s.input.action) {
		if tree.Known {
			e.Mean += weights[k] * (withTail(forest.Kind(k).Fit(), tree.Mean, tail) - linear)
			e.Deviation, left = e.Deviation+weights[k]*tree.Deviation, left-weights[k]
		}
	}
	e.Variance, e.OtherVariance = left*left*e.Variance, left*left*e.OtherVariance
}

// addRecent adds the recent levels, given the variance of the noise.
func (s *Scorer) addRecent(r *regime, e *explore.Estimate, noise float64) {
	for kind := range drift.Levels {
		if weight := r.recent.Weights[kind]; weight > 0 {
			b := r.levels.Estimate(kind, s.input.action.Identity, s.input.context.Categories)
			e.Mean, e.OtherVariance = e.Mean+weight*b.Mean, e.OtherVariance+levelDoubt*weight*weight*noise*b.Variance
		}
	}
}
