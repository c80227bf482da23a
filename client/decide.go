package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Request asks for a decision.
type Request struct {
	// ID names the decision, so that a later call with the same request gets
	// the same answer. If it is empty, Decide makes one.
	ID string
	// Unit says who the decision is for, such as a visitor. A bandit may keep a
	// unit's decision, or hold the unit out.
	Unit    string
	Context ballast.Context
	Actions []ballast.Action
	// Fallback is the id of the action to take if the service is unavailable.
	// If it is empty, Decide then returns an error.
	Fallback string
	// StoredActions offers the bandit's own actions, in place of Actions.
	StoredActions bool
	// Scores asks for the decision's Estimates.
	Scores bool
	// Slots asks for a Slate of so many different actions. Its fallback has the
	// Fallback first, and then the Actions in their order.
	Slots int
	// Range asks for an Amount, in place of Actions. Fallback is then an amount
	// as text, such as "19.99".
	Range *ballast.Range
}

// Decision is the action to take. It survives JSON, apart from Cause.
type Decision struct {
	// ID is what Reward takes. It is the request's, except in a fallback, or
	// where a sticky bandit gives the unit its earlier decision.
	ID            string         `json:"id"`
	Index         int            `json:"index"`  // the position of Action among those offered; -1 for a fallback that is not in Actions
	Action        ballast.Action `json:"action"` // a copy of the one offered
	Probability   float64        `json:"probability"`
	Probabilities []float64      `json:"probabilities"` // of each action offered, in their order
	ModelVersion  int64          `json:"model_version"`
	// Estimates are the mean rewards of the actions offered, if Scores asked for them.
	Estimates []float64 `json:"estimates,omitempty"`
	// Slate is the slate that Slots asked for. The fields above describe its first slot.
	Slate []Slot `json:"slate,omitempty"`
	// Amount is what Range asked for, and Probability is its own. Index, Action
	// and Probabilities describe the choice among the range's bands.
	Amount *float64 `json:"amount,omitempty"`
	// Fallback says that the service did not choose the action, and Cause why.
	Fallback bool  `json:"fallback,omitempty"`
	Cause    error `json:"-"`
}

type requestJSON struct {
	ID      string           `json:"id"`
	Unit    string           `json:"unit,omitempty"`
	Context ballast.Features `json:"context,omitempty"`
	Actions []ballast.Action `json:"actions,omitempty"`
	Scores  bool             `json:"scores,omitempty"`
	Slots   int              `json:"slots,omitempty"`
	Range   *ballast.Range   `json:"range,omitempty"`
}

// Decide asks the service for an action. Where it would return [ErrUnavailable]
// and the request has a Fallback, it returns that action and no error. It never
// falls back from a refusal, such as of a wrong key, or if ctx is canceled.
func (c *Client) Decide(ctx context.Context, request Request) (Decision, error) {
	body, err := request.body()
	if err != nil {
		return Decision{}, err
	}
	if request.Range != nil {
		return c.decideAmount(ctx, request, body)
	}
	fallback := slices.IndexFunc(request.Actions, func(a ballast.Action) bool { return a.ID != "" && a.ID == request.Fallback })
	if request.Fallback != "" && fallback < 0 && !request.StoredActions {
		return Decision{}, fmt.Errorf("the fallback %q is not the id of any of the actions", request.Fallback)
	}
	d, err := post(ctx, c, c.decisions, body, body.isAnsweredBy)
	switch {
	case request.Fallback != "" && errors.Is(err, ErrUnavailable):
		d = Decision{
			ID: fallbackMark + body.ID, Index: fallback, Action: ballast.Action{ID: request.Fallback}, Probability: 1,
			Slate: fallbackSlate(request.Slots, fallback), Fallback: true, Cause: err,
		}
		if fallback >= 0 {
			d.Probabilities = make([]float64, len(body.Actions))
			d.Probabilities[fallback] = 1
		}
	case err != nil:
		return Decision{}, err
	}
	if request.StoredActions {
		return d, nil
	}
	d.Action = copyOf(request.Actions[d.Index])
	for i, slot := range d.Slate {
		d.Slate[i].Action = copyOf(request.Actions[slot.Index])
	}
	return d, nil
}

func copyOf(action ballast.Action) ballast.Action {
	if action.Features != nil {
		action.Features = feature.Clone(action.Features)
	}
	return action
}

func (r *requestJSON) isAnsweredBy(d Decision) bool {
	return (d.ID == r.ID || d.ID != "" && r.Unit != "") && d.Index >= 0 && d.Index < len(d.Probabilities) &&
		(len(r.Actions) == 0 || len(d.Probabilities) == len(r.Actions)) && r.fills(d)
}

// body checks the request here, so that a bad one fails in an outage too.
func (r *Request) body() (body requestJSON, err error) {
	if strings.HasPrefix(r.ID, fallbackMark) {
		return body, fmt.Errorf("the id starts with %q, which is kept for fallbacks", fallbackMark)
	}
	if body.ID, err = ownOrNewID(r.ID); err != nil {
		return body, err
	}
	offered := r.Actions
	if r.StoredActions {
		if len(offered) > 0 {
			return body, errors.New("the request has both Actions and StoredActions")
		}
		offered = ballast.Actions("stored")
	}
	if r.Range != nil {
		if len(offered) > 0 {
			return body, errors.New("the request has both a Range and actions")
		}
		if offered, err = r.Range.Bands(); err != nil {
			return body, err
		}
	}
	if err := cmp.Or(checkText("unit", r.Unit), ballast.Validate(r.Context, offered), r.checkSlots()); err != nil {
		return body, err
	}
	body.Unit, body.Scores, body.Actions = r.Unit, r.Scores, slices.Clone(r.Actions)
	body.Slots, body.Range = r.Slots, r.Range
	for i, action := range body.Actions {
		// An action with no id must keep its features, even if all are missing.
		if flat := flatten(action.Features); len(flat) > 0 {
			body.Actions[i].Features = flat
		}
	}
	body.Context = flatten(r.Context)
	return body, nil
}

// flatten returns checked features as the library reads them. encoding/json
// would read some Go types otherwise, such as a number with a MarshalText.
func flatten(features ballast.Context) ballast.Features {
	set, _ := feature.Freeze(features)
	return set.Map()
}
