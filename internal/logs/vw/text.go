// Package vw reads the formats of Vowpal Wabbit: its text, and the DSJSON that
// Personalizer writes too.
package vw

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
)

// Text reads Vowpal Wabbit text.
type Text struct {
	lines        *source.Lines
	selection    *parse.Selection
	contextsOnly bool
	chosenOnly   bool // whether other actions are only checked
	notes        *parse.Notes

	context, action       feature.Builder
	texts                 parse.Cache[string]
	names                 strings.Builder               // of one line's features, end to end
	actions               parse.Cache[ballast.Features] // by the text after the bar
	offer                 parse.Offer
	outcome               outcome
	warned, warnedOfValue bool
}

// NewText starts on a text. Its events are read by one of the methods below.
func NewText(s *source.Source, o parse.Options, selected *parse.Selection, warnings *parse.Notes) *Text {
	return &Text{lines: source.NewLines(s), selection: selected, contextsOnly: o.ContextsOnly, chosenOnly: o.ChosenOnly, notes: warnings}
}

// SingleLine reads an event of --cb. Its labels list the actions on offer,
// unless there is just one and it has a cost.
func (v *Text) SingleLine() (parse.Event, error) {
	var line []byte
	for len(line) == 0 {
		next, err := v.lines.Next()
		if err != nil {
			return parse.Event{}, err
		}
		line = bytes.TrimSpace(next)
	}
	labels, features := v.split(line)
	if err := v.refuseOtherProblem(labels); err != nil {
		return parse.Event{}, err
	}
	event := parse.Event{Line: v.lines.Last()}
	v.reset()
	if err := cmp.Or(v.numberedActions(&event, labels), v.features(&v.context, features)); err != nil {
		return parse.Event{}, parse.BadLine(event.Line, err)
	}
	return v.finish(event)
}

func (v *Text) reset() {
	v.context.Reset()
	v.offer.Reset()
	v.outcome = outcome{}
}

func (v *Text) numberedActions(event *parse.Event, labels []byte) (err error) {
	lists := false
	for word, rest := nextWord(labels); len(word) > 0; word, rest = nextWord(rest) {
		l, err := parseLabel(word)
		id := parse.Intern(&v.texts, l.action)
		if number, isNumber := parse.Float(id); isNumber {
			id = strconv.Itoa(int(number))
		}
		if err == nil && (id == "0" || id == "shared") {
			err = errors.New("--cb numbers its actions from 1: if each action has a line, give --format cb_adf")
		}
		if err := cmp.Or(err, v.outcome.take(l, len(v.offer.Actions)), v.offer.Add(ballast.Action{ID: id})); err != nil {
			return err
		}
		lists = l.parts == 1 || len(v.offer.Actions) > 1
	}
	if lists {
		event.Actions, err = v.offer.List()
	}
	return err
}

// MultiLine reads an event of --cb_adf. After a fault it reads on to the
// event's end, so that the next call starts at an event.
func (v *Text) MultiLine() (parse.Event, error) {
	var event parse.Event
	var fault error
	v.reset()
	for {
		line, err := v.lines.Next()
		if err != nil && (event.Line == 0 || !errors.Is(err, io.EOF)) {
			return parse.Event{}, err
		}
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			if event.Line > 0 {
				break
			}
			continue
		}
		event.Line = cmp.Or(event.Line, v.lines.Last())
		labels, features := v.split(line)
		if err := v.refuseOtherProblem(labels); err != nil {
			return parse.Event{}, err
		}
		if err := v.eventLine(&event, labels, features); err != nil && fault == nil {
			fault = parse.BadLine(v.lines.Last(), err)
		}
	}
	if fault != nil {
		return parse.Event{}, fault
	}
	if v.chosenOnly && v.outcome.costs > 0 {
		return v.finish(event)
	}
	var err error
	if event.Actions, err = v.offer.List(); err != nil {
		return parse.Event{}, parse.BadLine(event.Line, err)
	}
	return v.finish(event)
}

func (v *Text) eventLine(event *parse.Event, labels, text []byte) error {
	for word, rest := nextWord(labels); len(word) > 0; word, rest = nextWord(rest) {
		if string(word) == "shared" {
			if v.lines.Last() != event.Line {
				return errors.New("a shared line must start its event: put a blank line before it")
			}
			return v.features(&v.context, text)
		}
		l, err := parseLabel(word)
		if err := cmp.Or(err, v.outcome.take(l, len(v.offer.Actions))); err != nil {
			return err
		}
	}
	features, ok := v.actions.Parsed[string(text)]
	if !ok {
		v.action.Reset()
		if err := v.features(&v.action, text); err != nil {
			return err
		}
		if !v.chosenOnly || len(labels) > 0 {
			features = v.action.Set().Map()
			v.selection.Categorize("", features)
			v.actions.Put(string(text), features)
		}
	}
	return v.offer.AddNameless(ballast.Action{Features: features})
}

func (v *Text) finish(event parse.Event) (parse.Event, error) {
	v.selection.Apply(&event, &v.context)
	switch {
	case v.contextsOnly:
	case v.outcome.costs == 0:
		return parse.Event{}, parse.ErrNoOutcome
	case v.outcome.isAmbiguous():
		return parse.Event{}, parse.BadLine(event.Line, errManyCosts)
	default:
		o := &v.outcome
		event.Chosen, event.Action, event.Probability, event.Reward = o.position, v.offer.Actions[o.position], o.probability, 0-o.cost
	}
	return event, nil
}
