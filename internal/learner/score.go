package learner

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/learner/change"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/expert"
	"github.com/ballast-bandits/ballast/internal/learner/explore"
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

	deriver encode.Deriver
	input   input
	linear  regress.Scorer
	experts consultation

	// For each action. The means leave out the centre.
	estimates []explore.Estimate
	jumps     []change.Jump
	keys      []uint64

	hasPoints bool // whether any action is a point on a curve
}

// Estimate writes each action's mean reward to means.
func (s *Scorer) Estimate(m *Model, context []feature.Item, actions []Action, means []float64) {
	r := cmp.Or(m.provisional, m.state)
	s.score(m, r, context, actions)
	for i, e := range s.estimates {
		means[i] = r.centre + e.Mean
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
	s.score(m, m.state, context, actions)
	for i, cost := range s.Costs {
		s.estimates[i].Mean -= cost
	}
	// Where the best action nearly always earns the highest reward there has been, as a
	// good classifier does, there is little to be found.
	noise := math.Sqrt(m.tails.Noise.Variance(running.Clipped))
	stake := min(max(m.rewards.High-m.centre-explore.Top(s.estimates), 0), noise)
	explore.Scores(s.estimates, stake, m.tails.Accounts.Actions(), probabilities)
	explore.Softmax(s.estimates, probabilities)
	for i := range m.tails.Extremes.Held {
		x := &m.tails.Extremes.Held[i]
		if tried := slices.Index(s.keys, x.Identity); tried >= 0 && x.Identity != encode.Anonymous {
			explore.Reserve(probabilities, tried, explore.Trial(s.estimates, tried, x.Tail-x.Credited, x.Plays, m.remembered))
		}
	}
	s.retest(m, stake/noise, probabilities)
	floor := max(m.MinExploration, explore.Floor(m.remembered))
	if s.hasPoints {
		floor = max(floor, explore.CurveFloor(m.remembered))
	}
	if m.runs.Doubted || m.jumps.Inquiring() {
		floor = max(floor, retestShare)
	}
	draw.MixUniform(probabilities, floor)
}

// retest sets aside plays for the actions whose estimates a change may have left too low.
func (s *Scorer) retest(m *Model, worth float64, probabilities []float64) {
	top, budget := explore.Top(s.estimates), retestShare
	for i, identity := range s.keys {
		if s.estimates[i].Mean < top && budget > 0 {
			if share := min(worth*m.jumps.Retest(identity, len(s.keys)), budget); share > 0 {
				explore.Reserve(probabilities, i, share)
				budget -= share
			}
		}
	}
}

// score estimates each action by r, which is the model's state or its provisional one.
func (s *Scorer) score(m *Model, r *state, context []feature.Item, actions []Action) {
	in, fit := &s.input, r.trusted()
	in.context.Encode(&r.context, s.deriver.Context(&m.rules, context))
	s.linear.Start(r.linear, fit, &in.context)
	s.experts.start(&r.experts, in)
	defer s.experts.end()
	local := r.tails.LocalTo(&in.context)
	scale := r.tails.Noise.Variance(fit) * local.Unit(fit)
	noise := r.tails.Noise.Variance(running.Clipped) * local.Unit(running.Clipped) * local.InRegression()
	s.estimates, s.jumps, s.keys = s.estimates[:0], s.jumps[:0], s.keys[:0]
	s.hasPoints = false
	for i := range actions {
		s.encodeAction(m, r, actions[i])
		s.hasPoints = s.hasPoints || in.action.IsPoint()
		e := s.scoreLinear(r, fit, local, scale)
		if len(s.experts.open) > 0 {
			s.consult(r, &e, noise)
		}
		jump := r.jumps.Of(in.action.Identity)
		e.Mean += jump.Offset
		s.estimates, s.jumps, s.keys = append(s.estimates, e), append(s.jumps, jump), append(s.keys, in.action.Identity)
	}
}

func (s *Scorer) encodeAction(m *Model, r *state, action Action) {
	action = s.deriver.Action(&m.rules, action)
	s.input.action.Encode(&r.actions, &action)
}

// scoreLinear is the linear model's estimate of the input's action. scale turns
// its variances into the rewards' units.
func (s *Scorer) scoreLinear(r *state, fit running.Fit, local tails.Local, scale float64) explore.Estimate {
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
	tail := r.tails.Accounts.Tail(account)
	if fit == running.Clipped {
		e.Mean, e.TailVariance = e.Mean+tail.Mean, tail.Variance
	}
	// Doubt about losses is less cause to explore than doubt about gains. The
	// whole fit's own variance has only the gains.
	if account != nil && (fit == running.Whole && account.Tails.Sum < 0 || tail.Mean < r.tails.Accounts.Tail(nil).Mean) {
		e.TailVariance = account.Tails.Variance() / max(account.Tails.Weight, 1) / 4
	}
	return e
}

// consult blends in the experts, both their means and their deviations, given the variance of the noise.
func (s *Scorer) consult(r *state, e *explore.Estimate, noise float64) {
	tail := r.tails.Accounts.Tail(r.tails.Accounts.Find(s.input.action.Identity)).Mean
	opinions, fresh := s.experts.ask(&s.input), r.order.Fresh()
	linear, left, recent := e.Mean, 1.0, 0.0
	for k, weight := range r.experts.blend.Weights {
		voice, opinion := &r.experts.voices[k], &opinions[k]
		if weight == 0 || !opinion.Known || voice.Recent && !fresh {
			continue
		}
		e.Mean += weight * difference(voice, opinion, linear, tail)
		if deviation := weight * opinion.Deviation; voice.Target == expert.Residual {
			recent += deviation * deviation * noise
		} else {
			e.Deviation, left = e.Deviation+deviation, left-weight
		}
	}
	e.Variance, e.OtherVariance = left*left*e.Variance, recent
}
