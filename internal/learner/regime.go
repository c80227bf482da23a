package learner

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/learner/blend"
	"github.com/ballast-bandits/ballast/internal/learner/drift"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/forest"
	"github.com/ballast-bandits/ballast/internal/learner/regress"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/tails"
)

// regime is all that has been learned of rewards in one unit.
type regime struct {
	context, actions encode.Vocabulary
	linear           *regress.Model
	tails            tails.Tails
	forest           forest.Forest
	levels           drift.Recent
	shifts           drift.Shifts
	staleness        drift.Staleness
	shape            [running.Fits]blend.Blend // of the forests, with each fit as the main model
	recent           blend.Blend               // of the recent levels

	centre        float64 // taken off every reward
	scaled        bool
	waiting       []Event // held until the rewards' scale is known
	revisions     []Event // likewise, of events that were learned at the centre
	provisional   *regime // what the first few events show; nil after them
	suspended     []suspended
	novelSurprise float64 // of the last event, if that was a newcomer's
	sorted        bool    // whether the rewards come sorted, so that their order means nothing

	events                 int
	remembered             float64 // events, less those forgotten
	toKeep                 float64 // the share of its evidence that the next upkeep keeps
	lastUpkeep, nextUpkeep int
	shortestInterval       int // between upkeeps, which their cost allows

	input input
	row   regress.Row
}

// suspended is an event that may be the start of a change. It is learned once
// that is known.
type suspended struct {
	Event
	due int
}

func newRegime() *regime {
	r := &regime{context: encode.NewVocabulary(), actions: encode.NewVocabulary(), linear: regress.New(), toKeep: 1}
	r.tails.Noise.Start(1, 0)
	r.upkeep(0)
	r.nextUpkeep = warmUpEvents
	return r
}

// input is a context and an action as the models see them.
type input struct {
	context encode.Context
	action  encode.Action
}

// observe takes in a new event, unless it shows that the rewards' unit has changed.
func (r *regime) observe(e *Event, sorted bool) (rescaled bool) {
	r.sorted = sorted
	r.events++
	r.actions.Observe(e.Action.Features)
	words := r.context.Observe(e.Context)
	if !r.scaled {
		r.warmUp(e)
		return false
	}
	r.input.context.EncodeAt(&r.context, e.Context, words)
	f := r.forecast(e)
	switch r.watch(e, &f) {
	case drift.Rescaled:
		return true
	case drift.Suspicious:
		r.suspended = append(r.suspended, suspended{e.Clone(), r.events + suspendedFor})
	case drift.Usual:
		r.learn(e, &f)
	}
	if len(r.suspended) > 0 && r.suspended[0].due <= r.events {
		r.learnLate(&r.suspended[0].Event)
		r.suspended = slices.Delete(r.suspended, 0, 1)
	}
	return false
}

// watch looks for a sudden change. A reward surprises only as far as it
// surprises both fits, and the blend too. A newcomer's never does: in a log that
// is sorted by a category or by action, each is one in turn.
func (r *regime) watch(e *Event, f *forecast) drift.Finding {
	if r.sorted || r.events < watchedAfter || f.newcomer {
		return drift.Usual
	}
	base := r.centre + r.shifts.Common
	unrevised := f.Means[running.Whole] - f.account.MeanRevision() // as a reward is when it comes
	expected := [...]float64{unrevised, f.Means[running.Clipped], f.Means[running.Whole], r.blended(f)}
	nearest := min(max(e.Reward-base, slices.Min(expected[:])), slices.Max(expected[:]))
	x := drift.Surprise{
		Identity:  r.input.action.Identity,
		Residual:  e.Reward - base - nearest,
		Deviation: f.deviation * math.Sqrt(r.tails.Noise.Variance(running.Clipped)),
		HasSize:   e.Reward != 0,
	}
	if x.HasSize {
		x.Size = math.Log(math.Abs(e.Reward)) - math.Log(math.Abs(base+nearest)+f.deviation*r.tails.Noise.Typical())
	}
	return r.shifts.Observe(&x)
}

func (r *regime) dropSuspended(reward float64) {
	r.suspended = slices.DeleteFunc(r.suspended, func(s suspended) bool { return s.Reward == reward })
}

// learnLate learns an event whose features have been counted.
func (r *regime) learnLate(e *Event) {
	r.input.context.Encode(&r.context, e.Context)
	f := r.forecast(e)
	r.learn(e, &f)
}
