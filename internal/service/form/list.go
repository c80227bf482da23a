package form

import (
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// list is a choice of one action.
type list struct{}

// NewList returns a decision that is still to choose one of the offer's actions.
func NewList(row *store.Decision, offer Offer) *Decision {
	row.Form = store.ListForm
	return &Decision{row, offer, list{}}
}

func (list) offered(row *store.Decision) ([]ballast.Action, error) { return ParseActions(row.Actions) }

func (list) draw(d *Decision, by *Drawer) error {
	return by.choose(d.Row, d.Context, d.Actions, by.baselineIn(d.Actions))
}

func (list) answer(*Decision, *Answer) {}

func (list) restate(held, asked *Decision) *Answer {
	return among(held.Answer(), held.Actions, asked.Actions)
}

func (list) sameQuestion(x, y *Decision) bool { return sameActions(x.Actions, y.Actions) }

func (list) sameChoice(_, _ *Decision) bool { return true }

func (list) outcomes(d *Decision, total store.Total) ([]*ballast.Outcome, error) {
	if total.Reward == nil {
		return []*ballast.Outcome{nil}, nil
	}
	return []*ballast.Outcome{{
		Context: d.Context, Action: d.Actions[d.Row.Chosen], Reward: *total.Reward, Variance: total.Variance, Weight: d.Row.Weight,
	}}, nil
}

func (list) export(row *store.Decision, line *event.Line) (err error) {
	line.Actions, err = parseActions(row.Actions)
	return err
}

// among restates an answer for another list of actions, or returns nil if its
// action is not in that. One that was not offered at the time had no chance.
func among(answer Answer, then, now []ballast.Action) *Answer {
	if slices.EqualFunc(then, now, isAction) {
		answer.Action = now[answer.Index]
		return &answer
	}
	index := slices.IndexFunc(now, func(a ballast.Action) bool { return isAction(a, answer.Action) })
	if index < 0 {
		return nil
	}
	chances := make(map[string]float64, len(then))
	for i, action := range then {
		chances[actionKey(action)] += answer.Probabilities[i]
	}
	answer.Index, answer.Action, answer.Probabilities = index, now[index], make([]float64, len(now))
	for i, action := range now {
		answer.Probabilities[i] = chances[actionKey(action)]
	}
	answer.Probabilities[index] = answer.Probability
	return &answer
}
