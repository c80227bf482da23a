package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/pace"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Request asks for a decision.
type Request struct {
	ID      string          `json:"id,omitempty"`
	Unit    string          `json:"unit,omitempty"` // who the decision is for
	Context json.RawMessage `json:"context,omitempty"`
	Actions json.RawMessage `json:"actions,omitempty"` // by default the bandit's own
	Scores  bool            `json:"scores,omitempty"`
	Slots   *int            `json:"slots,omitempty"` // asks for a slate
	Range   *ballast.Range  `json:"range,omitempty"` // asks for an amount
	// Places say more of each slot, if they are given.
	Places []slate.Place `json:"-"`
	// Deferred keeps the decision from being learned, unless Activate is
	// called within its window.
	Deferred bool `json:"-"`
	// ByID is for a caller that can list no actions, and is told only an id.
	ByID bool `json:"-"`
	// Sticky is for a caller that asks each time that it needs the answer. The
	// unit then keeps its decision for at least the reward window.
	Sticky bool `json:"-"`
}

// Decision answers a Request.
type Decision = form.Answer

// Decide draws an action and stores the decision. A request that repeats an id
// gets the first answer again, or a Conflict if it asks something else. Under
// sticky, a unit gets its latest decision again.
func (s *Service) Decide(ctx context.Context, name string, request Request) (Decision, error) {
	if err := cmp.Or(checkSegment("id", request.ID), checkSegment("unit", request.Unit)); err != nil {
		return Decision{}, err
	}
	offer, err := request.parse()
	if err != nil {
		return Decision{}, invalid(err)
	}
	var answer Decision
	err = s.withBandit(ctx, name, func(b *bandit) (err error) {
		answer, err = s.decide(ctx, b, &request, offer)
		return err
	})
	return answer, err
}

// parse returns the request's context, and its actions if it lists any.
func (r *Request) parse() (offer form.Offer, err error) {
	offer.Context, err = form.ParseContext(r.Context)
	switch lists := !form.ListsNone(r.Actions); {
	case err != nil:
	case r.Range != nil && lists:
		err = errors.New("give either actions or a range, not both")
	case r.Range != nil && r.Slots != nil:
		err = errors.New("slots are filled from a list of actions, not from a range")
	case lists:
		offer.Actions, err = form.ParseActions(r.Actions)
	}
	return offer, err
}

// ask returns the decision that the request asks for, which is still to be drawn.
func (r *Request) ask(row *store.Decision, offer form.Offer) (*form.Decision, error) {
	switch {
	case r.Range != nil:
		return form.NewRange(row, offer.Context, *r.Range)
	case r.Slots != nil:
		return form.NewSlate(row, offer, *r.Slots, r.Places)
	}
	return form.NewList(row, offer), nil
}

func (s *Service) decide(ctx context.Context, b *bandit, request *Request, offer form.Offer) (Decision, error) {
	view := b.view.Load()
	row := &store.Decision{Join: view.join(request.ID, s.now()), Context: request.Context, Actions: request.Actions}
	row.Unit = request.Unit
	row.Flags |= flagIf(request.Deferred, store.Deferred)
	if offer.Actions == nil && request.Range == nil {
		if refusal := request.checkStored(view.offer); refusal != nil {
			return Decision{}, s.refuseUnlessStale(ctx, b, view, refusal)
		}
		offer.Actions, row.Actions = view.offer, view.Actions
		row.Flags |= store.StoredOffer
	}
	d, err := request.ask(row, offer)
	if err != nil {
		return Decision{}, invalid(err)
	}
	var estimates []float64
	if request.Scores {
		err := b.score(ctx, view, func(f *fold) (err error) {
			if estimates, err = f.policy.Estimate(d.Context, d.Actions); err != nil {
				return invalid(err)
			}
			return nil
		})
		if err != nil {
			return Decision{}, err
		}
	}
	sticky := view.Sticky
	if request.Sticky {
		sticky = max(sticky, view.RewardWindow)
	}
	answer, err := s.answer(ctx, b, view, d, sticky)
	if len(estimates) == len(answer.Probabilities) { // unless it is a retry, and the stored offer has changed
		answer.Estimates, answer.Minimize = estimates, view.Minimize
	}
	return answer, err
}

// checkStored says why a bandit's stored actions cannot answer the request, if so.
func (r *Request) checkStored(actions []ballast.Action) error {
	switch {
	case r.ByID && (actions == nil || slices.ContainsFunc(actions, func(a ballast.Action) bool { return a.ID == "" })):
		return Refuse(Conflict, `this call needs the bandit's "actions" setting, with an id for each action`)
	case actions == nil:
		return Refuse(Invalid, "%v: send them, or store them as the bandit's setting", form.ErrNoActions)
	}
	return nil
}

// refuseUnlessStale first makes sure that no other replica has changed the settings.
func (s *Service) refuseUnlessStale(ctx context.Context, b *bandit, view *view, refusal error) error {
	_, row, err := s.refresh(ctx, b.name)
	if err != nil {
		return err
	}
	if row.ID != b.id || row.Revision != view.revision {
		return errStale
	}
	return refusal
}

// answer makes d a new decision, unless an earlier one stands for it.
func (s *Service) answer(ctx context.Context, b *bandit, view *view, asked *form.Decision, sticky Duration) (Decision, error) {
	w, d := &write{bandit: b}, asked.Row
	var latest *store.Join
	if sticky > 0 && d.Unit != "" {
		var held *Decision
		var err error
		if latest, held, err = s.stick(ctx, b, view, asked, sticky); err != nil {
			return Decision{}, err
		} else if held != nil {
			return *held, nil
		}
		w.unit = d.Unit
		if latest != nil {
			d.Time = max(d.Time, latest.Time) // so that it is the latest, whatever the replicas' clocks
		}
	}
	if d.ID == "" {
		d.ID = newID(d.Time)
	} else {
		w.decisions = []string{d.ID}
	}
	if view.isLimited(asked) && w.decisions != nil {
		if first, err := s.earlier(ctx, b, asked); first != nil || err != nil {
			return *cmp.Or(first, new(Decision)), err
		}
	}
	drawn, err := s.draw(ctx, b, view, asked)
	if errors.Is(err, pace.ErrNothingLeft) {
		return s.refuseSpent(ctx, b, view, asked, sticky, err)
	} else if err != nil {
		return Decision{}, err
	}
	taken := false
	w.apply = func(l *ledger) error {
		if now := l.latest[store.LatestOf(w.unit)]; now != nil && (latest == nil || now.ID != latest.ID) {
			return errStale // another request for the unit has won
		}
		taken = l.decisions[d.ID] != nil
		if taken {
			return nil
		}
		if l.row.Revision != view.revision {
			return errStale
		}
		if drawn.limits != nil {
			if err := l.spend(view.limits, drawn.limits.Round, asked, drawn.Given()); err != nil {
				return err
			}
		}
		l.add(d)
		l.countBaseline(d)
		l.row.Unseen += int64(drawn.unseen)
		return nil
	}
	if err := s.commit(ctx, w); err != nil {
		return Decision{}, err
	}
	if taken {
		earlier, err := s.store.Decision(ctx, b.id, d.ID)
		if err != nil {
			return Decision{}, err
		}
		return s.retry(ctx, asked, earlier)
	}
	s.recent.keep(b, asked)
	if view.Holdout > 0 && d.Holdout == 0 {
		s.warn(b, "the baseline is not on offer, so there is no holdout", "baseline", view.Baseline)
	}
	return drawn.Answer, nil
}

// refuseSpent first looks for the answer of a twin of the request, which may
// have taken the last gift just now.
func (s *Service) refuseSpent(ctx context.Context, b *bandit, view *view, asked *form.Decision, sticky Duration, spent error) (Decision, error) {
	twin, err := s.earlier(ctx, b, asked)
	if twin == nil && err == nil && sticky > 0 && asked.Row.Unit != "" {
		_, twin, err = s.stick(ctx, b, view, asked, sticky)
	}
	if twin == nil && err == nil {
		err = s.refuseUnlessStale(ctx, b, view, Refuse(LimitReached, "%v", spent))
	}
	return *cmp.Or(twin, new(Decision)), err
}

// drawn is a decision that is still to be committed.
type drawn struct {
	form.Answer
	limits *form.Limits // that it was drawn under, or nil
	unseen int          // features that a warm-started model has not met
}

// draw asks the model and chooses.
func (s *Service) draw(ctx context.Context, b *bandit, view *view, d *form.Decision) (out drawn, err error) {
	err = b.score(ctx, view, func(f *fold) (err error) {
		if d.Row.Form == store.SlateForm && f.needsVariance() {
			return invalid(fmt.Errorf("policy %s needs each reward's variance, which a slate does not keep", view.Policy))
		}
		if counter, ok := f.policy.(unseenCounter); ok && f.Warm {
			if out.unseen, err = counter.UnseenFeatures(d.Context, d.Actions); err != nil {
				return invalid(err)
			}
		}
		d.Row.ModelVersion, out.limits = f.Version, b.beginLimits(view, f.policy, d)
		err = d.Draw(&form.Drawer{
			Weigh: f.policy.Probabilities, SlotOrder: func(slots int) []int { return slate.Order(f.policy, slots) },
			Uniform: s.random.Float64, Limits: out.limits,
			Bandit: b.name, Baseline: view.Baseline, Holdout: view.Holdout, ByUnit: view.HoldoutBy == HoldoutByUnit, MinExploration: view.MinExploration,
		})
		if errors.Is(err, pace.ErrNothingLeft) {
			return err
		} else if err != nil {
			return invalid(err)
		}
		out.Answer = d.Answer()
		if out.limits != nil {
			out.limits.Round.Record(out.Given()...)
		}
		return nil
	})
	return out, err
}

type unseenCounter interface {
	UnseenFeatures(ballast.Context, []ballast.Action) (int, error)
}
