package service

import (
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/slate"
	"github.com/ballast-bandits/ballast/internal/store"
)

// A decision's form is one action, a page or an amount. A page and an amount
// are stored as a choice of one action, with the rest beside it. This file
// puts the two together again.

// addForm completes the answer for a page or an amount.
func (a *Decision) addForm(d *store.Decision, actions []ballast.Action) {
	if stored := amountOf(d.Actions); stored != nil {
		a.Amount, a.Probability = stored.Amount, stored.Probability
	}
	if page := pageOf(d.Slate); page != nil {
		for _, s := range page.Slots {
			a.Slate = append(a.Slate, FilledSlot{s.Index, actions[s.Index], s.Probability})
		}
		a.Index, a.Probability, a.Probabilities = page.first(d)
		a.Action = actions[a.Index]
	}
}

// addOffer gives a line of the log its actions or its range, and its slots.
func addOffer(line *Logged, d *store.Decision) (err error) {
	if stored := amountOf(d.Actions); stored != nil {
		line.Range, line.Amount, line.Probability = &stored.Range, stored.Amount, stored.Probability
		return nil
	}
	if page := pageOf(d.Slate); page != nil {
		if d.Status == store.Rewarded || d.Status == store.Defaulted {
			page.Default(d.DefaultReward)
		}
		line.Page = page.Page
		line.Chosen, line.Probability, line.Probabilities = page.first(d)
	}
	line.Actions, err = parseActions(d.Actions)
	return err
}

// sameChoices reports whether two decisions of one form chose the same amount,
// or the same page.
func sameChoices(x, y *store.Decision) bool {
	if stored := amountOf(x.Actions); stored != nil {
		return sameNumber(stored.Amount, amountOf(y.Actions).Amount)
	}
	page := pageOf(x.Slate)
	return page == nil || slices.EqualFunc(page.Slots, pageOf(y.Slate).Slots, func(a, b slate.Slot) bool { return a.Index == b.Index })
}

// restate is among for a decision of any form. It returns nil unless the new
// request has the same form, and offers all that was chosen.
func restate(held, asked *store.Decision, then, now []ballast.Action) *Decision {
	stored := amountOf(held.Actions)
	if !samePlaces(held, asked) || !keepsAmount(stored, amountOf(asked.Actions)) {
		return nil
	}
	first := answerOf(held, then)
	if stored != nil { // the bands keep their own chances, and the action its amount
		band := first
		band.Probability = held.Probability
		answer := among(band, then, now)
		if answer != nil {
			answer.Action, answer.Probability = first.Action, first.Probability
		}
		return answer
	}
	if !slices.EqualFunc(then, now, isAction) {
		for i, s := range first.Slate {
			if first.Slate[i].Index = slices.IndexFunc(now, func(a ballast.Action) bool { return isAction(a, s.Action) }); first.Slate[i].Index < 0 {
				return nil
			}
		}
	}
	for i, s := range first.Slate {
		first.Slate[i].Action = now[s.Index]
	}
	return among(first, then, now)
}
