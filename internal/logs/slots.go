package logs

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/slate"
)

// slotLookahead is how many events are searched for a slot 0.
const slotLookahead = 2000

// slotColumn moves each event's place in the slate, which Options.Slot names,
// into its context. Places may count from 0 or from 1, and slots count from 0.
type slotColumn struct {
	ahead   batch
	started bool
	first   int
}

// FirstPlace is the number that the column Options.Slot gives to slot 0. It is
// known once an event has been read.
func (l *Log) FirstPlace() int { return l.slots.first }

// nextInSlot is next, with the slot in the context.
func (l *Log) nextInSlot() (Event, error) {
	name, s := l.options.Slot, &l.slots
	if name == "" {
		return l.next()
	}
	for ; len(s.ahead.events) == 0 || !s.started; s.started = true {
		if s.ahead.err != nil {
			return Event{}, s.ahead.err
		}
		for len(s.ahead.events) < slotLookahead && s.ahead.err == nil {
			var e Event
			if e, s.ahead.err = l.next(); s.ahead.err == nil {
				s.ahead.events = append(s.ahead.events, e)
			}
		}
		if !s.started && !slices.ContainsFunc(s.ahead.events, func(e Event) bool { return placeOf(&e, name) == 0 }) {
			s.first = 1
		}
	}
	e := s.ahead.events[0]
	s.ahead.events = s.ahead.events[1:]
	switch place := placeOf(&e, name); {
	case place == 0 && s.first == 1:
		return Event{}, l.Blame(&e, fmt.Errorf("%q is 0, but seemed to count from 1: put a row of the first slot near the top", name))
	case place < 0 || place-s.first >= slate.MaxSlots:
		text, _ := e.Cell(name)
		return Event{}, l.Blame(&e, fmt.Errorf("%q is %.40q: a slot must be a whole number, one of %d from 0 or from 1", name, text, slate.MaxSlots))
	default:
		e.Context = slate.Context(e.Context, place-s.first)
		return e, nil
	}
}

// placeOf returns the whole number in an event's cell, or -1.
func placeOf(e *Event, name string) int {
	text, _ := e.Cell(name)
	if place, ok := (Cell{Text: text}).Number(); ok && place >= 0 && place <= slate.MaxSlots && place == math.Trunc(place) {
		return int(place)
	}
	return -1
}
