// Package form knows what a decision can choose: one of a list of actions, a
// slate, or an amount from a range. It draws, credits and exports each.
//
// A slate and an amount are stored as a choice of one action, with the rest
// beside it. So the learner and the digest have no case for either.
package form

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Decision is a decision's row, decoded.
type Decision struct {
	Row *store.Decision
	Offer
	form form
}

// form is what differs between a list, a slate and a range.
type form interface {
	// offered returns the actions of a stored decision.
	offered(row *store.Decision) ([]ballast.Action, error)
	// draw chooses, and writes the choice to the row.
	draw(d *Decision, by *Drawer) error
	// answer completes what the row says of the choice.
	answer(d *Decision, a *Answer)
	// restate returns held's answer for asked, which has the same form, or nil if
	// that does not offer it.
	restate(held, asked *Decision) *Answer
	// sameQuestion and sameChoice compare two decisions of the form.
	sameQuestion(x, y *Decision) bool
	sameChoice(x, y *Decision) bool
	// outcomes returns what a policy learns from a total, with nil for a part that
	// has earned nothing.
	outcomes(d *Decision, total store.Total) ([]*ballast.Outcome, error)
	// export completes the row's line.
	export(row *store.Decision, line *event.Line) error
}

// Of returns a row's form, which the releases before schema 3 did not store.
func Of(row *store.Decision) store.Form {
	switch {
	case row.Form != 0:
		return row.Form
	case row.Slate != nil:
		return store.SlateForm
	case bytes.HasPrefix(row.Actions, []byte("{")):
		return store.RangeForm
	}
	return store.ListForm
}

func formOf(row *store.Decision) (form, error) {
	switch Of(row) {
	case store.SlateForm:
		return decodeSlate(row.Slate)
	case store.RangeForm:
		return decodeRange(row.Actions)
	}
	return list{}, nil
}

// Decode reads a stored decision.
func Decode(row *store.Decision) (d *Decision, err error) {
	d = &Decision{Row: row}
	if d.form, err = formOf(row); err != nil {
		return nil, err
	}
	if d.Context, err = ParseContext(row.Context); err != nil {
		return nil, err
	}
	if d.Actions, err = d.form.offered(row); err != nil {
		return nil, err
	}
	return d, nil
}

// Draw chooses for a new decision, and completes its row.
func (d *Decision) Draw(by *Drawer) error { return d.form.draw(d, by) }

// Answer is what a decision tells its caller. Its actions' features must not be changed.
type Answer struct {
	ID            string         `json:"id"`
	Index         int            `json:"index" doc:"The position of the action among those offered, from 0."`
	Action        ballast.Action `json:"action"`
	Probability   float64        `json:"probability"`
	Probabilities []float64      `json:"probabilities"`
	ModelVersion  int64          `json:"model_version" doc:"The last entry of the log that changed the model."`
	Estimates     []float64      `json:"estimates,omitempty" doc:"With scores: each action's mean reward in this context, as the model now estimates it."`
	Slate         []FilledSlot   `json:"slate,omitempty" doc:"With slots: the slate, whose first slot the other keys describe."`
	Amount        *float64       `json:"amount,omitempty" doc:"With a range: the amount, whose own is the probability. The index, action and probabilities are those of the range's bands."`
	// Minimize says that lower estimates are better.
	Minimize bool `json:"-"`
}

// Answer returns what was chosen.
func (d *Decision) Answer() Answer {
	row := d.Row
	answer := Answer{
		ID: row.ID, Index: row.Chosen, Action: d.Actions[row.Chosen],
		Probability: row.Probability, Probabilities: row.Probabilities, ModelVersion: row.ModelVersion,
	}
	d.form.answer(d, &answer)
	return answer
}

// Restate returns d's answer in the terms of a new request. It returns nil
// unless that has the same form, and offers all that was chosen.
func (d *Decision) Restate(asked *Decision) *Answer {
	if Of(d.Row) != Of(asked.Row) {
		return nil
	}
	return d.form.restate(d, asked)
}

// SameQuestion reports whether two decisions were asked the same, however its
// JSON was laid out.
func (d *Decision) SameQuestion(other *Decision) bool {
	return Of(d.Row) == Of(other.Row) && slices.Equal(d.Context.Items(), other.Context.Items()) && d.form.sameQuestion(d, other)
}

// SameChoice reports whether they also chose the same.
func (d *Decision) SameChoice(other *Decision) bool {
	return d.SameQuestion(other) && d.Row.Chosen == other.Row.Chosen && d.form.sameChoice(d, other)
}

// Outcomes returns what a policy learns from a finished decision that has earned
// a total. Each part has its place, and is nil if it has earned nothing.
func (d *Decision) Outcomes(total store.Total) ([]*ballast.Outcome, error) {
	return d.form.outcomes(d, total)
}

// Export returns a stored decision's line, but for its lists of rewards.
func Export(row *store.Decision) (event.Line, error) {
	f, err := formOf(row)
	values, badContext := contextValues(row.Context)
	if err := cmp.Or(err, badContext); err != nil {
		return event.Line{}, err
	}
	if values == nil {
		values = ballast.Features{}
	}
	line := event.Line{
		Sequence: row.Sequence, ID: row.ID, Time: store.Time(row.Time), Unit: row.Unit, Context: values,
		Chosen: row.Chosen, Probability: row.Probability, Probabilities: row.Probabilities, ModelVersion: row.ModelVersion,
		Reward: row.Reward, Variance: row.Variance, Metrics: row.Metrics, Weight: row.Weight, Status: event.Status(row.Status),
		Frozen: row.Is(store.Frozen), Erased: row.Erased != 0, Holdout: row.Holdout, HeldOut: row.Is(store.HeldOut),
	}
	if row.Holdout > 0 {
		line.Baseline = &row.Baseline
	}
	if row.Is(store.ByUnit) {
		line.HoldoutBy = event.ByUnit
	}
	err = f.export(row, &line)
	return line, err
}
