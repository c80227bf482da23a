package jsonl

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/amount"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/slate"
)

// form is what a line says of a page or an amount.
type form struct {
	page      slate.Page
	lateParts []latePart
	from      *ballast.Range
	amount    *float64
}

type latePart struct {
	slot  *int
	value float64
}

// formField reads a key of a page or an amount, and reports whether it was one.
func (j *Log) formField(f *form, key []byte) bool {
	switch string(key) {
	case "slate":
		j.Fail(json.Unmarshal(j.Skip(), &f.page.Slots))
	case "page_reward":
		f.page.Whole = new(j.Checked(parse.CheckReward))
	case "range":
		if j.Peek() != '{' {
			return false // something else of that name
		}
		j.Fail(json.Unmarshal(j.Skip(), &f.from))
	case "amount":
		if c := j.Peek(); c != '-' && c-'0' > 9 {
			return false
		}
		f.amount = new(j.Number())
	default:
		return false
	}
	return true
}

// finishAmount makes the event a choice among the range's bands.
func (j *Log) finishAmount(e *jsonEvent) (err error) {
	if j.grid == nil || j.from != *e.from {
		if j.bands, err = e.from.Bands(); err != nil {
			j.grid = nil
			return err
		}
		j.from = *e.from
		j.grid, _ = amount.New(j.from.Low, j.from.High, j.from.Step) // Bands has checked it
	}
	switch e.Actions = j.bands; {
	case j.options.ContextsOnly:
		return nil
	case e.amount == nil:
		return errors.New(`it has a "range", but no "amount"`)
	case !e.hasReward:
		return errNoReward
	}
	if _, e.Chosen, err = j.grid.Locate(*e.amount); err != nil {
		return err
	}
	band := j.grid.Bands[e.Chosen]
	e.Action = ballast.Action{ID: band.ID, Features: ballast.Features{amount.Feature: *e.amount}}
	if e.probabilities != nil {
		return j.pickProbability(e)
	}
	e.Probability, err = band.Probability(e.Probability)
	return err
}

// splitPage queues an event for each slot that has a reward, in the page's
// order. Its actions are those that were on offer at its turn.
func (j *Log) splitPage(e *jsonEvent) error {
	p := &e.page
	if err := j.creditPage(e); err != nil {
		return err
	}
	if err := p.Check(len(e.Actions)); err != nil {
		return err
	}
	if e.Cluster == 0 {
		e.Cluster = feature.Mix(uint64(e.Line))
	}
	order, events := p.Order(), make([]parse.Event, 0, len(p.Slots))
	for slot, s := range p.Slots {
		reward, ok := p.Earned(slot)
		if !ok {
			continue
		}
		context, err := p.Context(e.Context, slot)
		if err != nil {
			return err
		}
		event := e.Event
		event.Context, event.Reward = context, reward
		event.Actions, event.Action, event.Probability, event.Variance = nil, e.Actions[s.Index], s.Probability, nil
		if !j.options.ChosenOnly {
			offer := p.Offer(len(e.Actions), order, slices.Index(order, slot))
			for _, index := range offer {
				event.Actions = append(event.Actions, e.Actions[index])
			}
			event.Chosen = slices.Index(offer, s.Index) // there, since the page was filled
		}
		events = append(events, event)
	}
	j.queued = events
	return nil
}

// creditPage settles which rewards belong to which slot.
func (j *Log) creditPage(e *jsonEvent) error {
	p := &e.page
	if p.Whole == nil && !slices.ContainsFunc(p.Slots, func(s slate.Slot) bool { return s.Reward != nil }) && !e.dropped {
		if !e.hasReward {
			return errNoReward
		}
		p.Whole = new(e.Reward) // with any late ones
		return nil
	}
	if j.options.SkipLate {
		return nil
	}
	for _, late := range e.lateParts {
		if late.slot != nil && (*late.slot < 0 || *late.slot >= len(p.Slots)) {
			return fmt.Errorf("a late reward is for slot %d, which the page lacks", *late.slot)
		}
		p.Add(late.slot, late.value)
	}
	return nil
}
