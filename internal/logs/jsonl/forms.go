package jsonl

import (
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/amount"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// bandsOf returns a range's bands, and keeps them and its grid for the next line.
func (j *Log) bandsOf(from ballast.Range) (_ []ballast.Action, err error) {
	if j.grid == nil || j.from != from {
		if j.bands, err = from.Bands(); err != nil {
			j.grid = nil
			return nil, err
		}
		j.from = from
		j.grid, _ = amount.New(from.Low, from.High, from.Step) // Bands has checked it
	}
	return j.bands, nil
}

// splitSlate queues an event for each slot that has a reward, in the slate's
// order. Its actions are those that were on offer at its turn.
func (j *Log) splitSlate(e *jsonEvent) error {
	p := &e.line.Filled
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
			event.Chosen = slices.Index(offer, s.Index) // there, since the slate was filled
		}
		events = append(events, event)
	}
	j.queued = events
	return nil
}
