package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/slate"
	"github.com/ballast-bandits/ballast/internal/store"
)

// MaxID is the most characters in the id of a decision or reward, or in a unit.
const MaxID = 256

// Request asks for a decision.
type Request struct {
	ID      string          `json:"id,omitempty"`
	Unit    string          `json:"unit,omitempty"` // who the decision is for
	Context json.RawMessage `json:"context,omitempty"`
	Actions json.RawMessage `json:"actions,omitempty"` // by default the bandit's own
	Scores  bool            `json:"scores,omitempty"`
	Slots   *int            `json:"slots,omitempty"` // asks for a page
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

// Decision answers a Request. Its action's features must not be changed.
type Decision struct {
	ID            string         `json:"id"`
	Index         int            `json:"index" doc:"The position of the action among those offered, from 0."`
	Action        ballast.Action `json:"action"`
	Probability   float64        `json:"probability"`
	Probabilities []float64      `json:"probabilities"`
	ModelVersion  int64          `json:"model_version" doc:"The last entry of the log that changed the model."`
	Estimates     []float64      `json:"estimates,omitempty" doc:"With scores: each action's mean reward in this context, as the model now estimates it."`
	Slate         []FilledSlot   `json:"slate,omitempty" doc:"With slots: the page, whose first slot the other keys describe."`
	Amount        *float64       `json:"amount,omitempty" doc:"With a range: the amount, whose own is the probability. The index, action and probabilities are those of the range's bands."`
	// Minimize says that lower estimates are better.
	Minimize bool `json:"-"`
}

// Decide draws an action and stores the decision. A request that repeats an id
// gets the first answer again, or a Conflict if it asks something else. Under
// sticky, a unit gets its latest decision again.
func (s *Service) Decide(ctx context.Context, name string, request Request) (Decision, error) {
	if err := cmp.Or(checkSegment("id", request.ID), checkSegment("unit", request.Unit)); err != nil {
		return Decision{}, err
	}
	var o offer
	var err error
	if o.context, err = freezeContext(request.Context); err == nil && request.Range != nil {
		o.actions, err = request.askAmount()
	} else if err == nil && !listsNone(request.Actions) {
		o.actions, err = actionLists.parse(request.Actions)
	}
	if err != nil {
		return Decision{}, invalid(err)
	}
	var answer Decision
	err = s.withBandit(ctx, name, func(b *bandit) (err error) {
		answer, err = s.decide(ctx, b, &request, o)
		return err
	})
	return answer, err
}

func (s *Service) decide(ctx context.Context, b *bandit, request *Request, o offer) (Decision, error) {
	view := b.view.Load()
	d := &store.Decision{Join: view.join(request.ID, s.now()), Context: request.Context, Actions: request.Actions}
	d.Unit = request.Unit
	if request.Deferred {
		d.Flags |= store.Deferred
	}
	if o.actions == nil {
		if refusal := request.checkStored(view.offer); refusal != nil {
			return Decision{}, s.refuseUnlessStale(ctx, b, view, refusal)
		}
		o.actions, d.Actions = view.offer, view.Actions
		d.Flags |= store.StoredOffer
	}
	if err := request.askPage(d, len(o.actions)); err != nil {
		return Decision{}, invalid(err)
	}
	var estimates []float64
	if request.Scores {
		err := b.score(ctx, view, func(f *fold) (err error) {
			if estimates, err = f.policy.Estimate(o.context, o.actions); err != nil {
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
	answer, err := s.answer(ctx, b, view, d, o, sticky)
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
		return Refuse(Invalid, "%v: send them, or store them as the bandit's setting", errNoActions)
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
func (s *Service) answer(ctx context.Context, b *bandit, view *view, d *store.Decision, o offer, sticky Duration) (Decision, error) {
	w := &write{bandit: b}
	var latest *store.Join
	if sticky > 0 && d.Unit != "" {
		var held *Decision
		var err error
		if latest, held, err = s.stick(ctx, b, view, d, o, sticky); err != nil {
			return Decision{}, err
		} else if held != nil {
			return *held, nil
		}
		if w.unit = d.Unit; latest != nil {
			d.Time = max(d.Time, latest.Time) // so that it is the latest, whatever the replicas' clocks
		}
	}
	if d.ID == "" {
		d.ID = newID(d.Time)
	} else {
		w.decisions = []string{d.ID}
	}
	unseen, err := s.draw(ctx, b, view, d, o)
	if err != nil {
		return Decision{}, err
	}
	taken := false
	w.apply = func(l *ledger) error {
		if now := l.latest[store.LatestOf(w.unit)]; now != nil && (latest == nil || now.ID != latest.ID) {
			return errStale // another request for the unit has won
		}
		if taken = l.decisions[d.ID] != nil; taken {
			return nil
		}
		if l.row.Revision != view.revision {
			return errStale
		}
		l.add(d)
		l.countBaseline(d)
		l.row.Unseen += int64(unseen)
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
		return s.retry(ctx, d, earlier)
	}
	s.recent.keep(b, d, o)
	if view.Holdout > 0 && d.Holdout == 0 {
		s.warn(b, "the baseline is not on offer, so there is no holdout", "baseline", view.Baseline)
	}
	return answerOf(d, o.actions), nil
}

// draw asks the model and chooses. It counts the features that a warm-started
// model has not met.
func (s *Service) draw(ctx context.Context, b *bandit, view *view, d *store.Decision, o offer) (unseen int, err error) {
	err = b.score(ctx, view, func(f *fold) (err error) {
		d.ModelVersion = f.Version
		if d.Slate != nil {
			err = s.fill(b, view.Settings, f, d, o)
		} else {
			d.Probabilities, err = f.policy.Probabilities(o.context, o.actions)
		}
		if err != nil {
			return invalid(err)
		}
		if counter, ok := f.policy.(unseenCounter); ok && f.Warm {
			unseen, err = counter.UnseenFeatures(o.context, o.actions)
		}
		return err
	})
	switch asked := amountOf(d.Actions); {
	case err != nil, d.Slate != nil:
	case asked != nil:
		err = s.chooseAmount(b, *view.Settings, d, o.actions, asked)
	default:
		s.choose(b, view.Settings, d, o.actions)
	}
	return unseen, err
}

func answerOf(d *store.Decision, actions []ballast.Action) Decision {
	answer := Decision{
		ID: d.ID, Index: d.Chosen, Action: actions[d.Chosen],
		Probability: d.Probability, Probabilities: d.Probabilities, ModelVersion: d.ModelVersion,
	}
	answer.addForm(d, actions)
	return answer
}

type unseenCounter interface {
	UnseenFeatures(ballast.Context, []ballast.Action) (int, error)
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// newID returns the time and 80 random bits. Such ids sort by time, so they go
// at the end of the database's index and not all over it.
func newID(now int64) string {
	var raw [17]byte
	binary.BigEndian.PutUint64(raw[:], uint64(now)<<8)
	_, _ = rand.Read(raw[7:]) // it never fails
	return idEncoding.EncodeToString(raw[:])
}

// checkSegment is checkID for what a URL must carry. However they are escaped,
// net/http reads "/" as a trailing slash, and browsers resolve the dots.
func checkSegment(key, id string) error {
	if id == "/" || id == "." || id == ".." {
		return Refuse(Invalid, "%s cannot be just %q, since a reward's URL could not carry it", key, id)
	}
	return checkID(key, id)
}

func checkID(key, id string) error {
	switch {
	case !utf8.ValidString(id):
		return Refuse(Invalid, "%s is not valid UTF-8", key)
	case utf8.RuneCountInString(id) > MaxID:
		return Refuse(Invalid, "%s is longer than the limit of %d characters", key, MaxID)
	}
	return nil
}
