package vw

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
)

// DSJSON reads the logs of Personalizer and of Vowpal Wabbit's --dsjson.
type DSJSON struct {
	jsonscan.Scanner
	lines        *source.Lines
	selection    *parse.Selection
	contextsOnly bool
	chosenOnly   bool
	notes        *parse.Notes
	aside        []string
	builder      feature.Builder
	actions      parse.Cache[ballast.Action]
	offer        parse.Offer
}

// dsjsonLine is what one line says.
type dsjsonLine struct {
	context                  map[string]any
	cost, index, probability *float64
	originalCost             *float64 // what the application reported, where that is given apart
	order, probabilities     []float64
	dropRate                 float64
	aside                    []parse.Cell
	skipLearn                bool
	refused                  string // a key of another kind of problem
}

// NewDSJSON starts on a file.
func NewDSJSON(s *source.Source, o parse.Options, selected *parse.Selection, warnings *parse.Notes) *DSJSON {
	return &DSJSON{lines: source.NewLines(s), selection: selected, contextsOnly: o.ContextsOnly, chosenOnly: o.ChosenOnly, notes: warnings, aside: o.Aside}
}

// Event reads the next event.
func (d *DSJSON) Event() (parse.Event, error) {
	var text []byte
	for d.Reset(nil); d.Peek() != '{'; {
		line, err := d.lines.Next()
		if err != nil {
			return parse.Event{}, err
		}
		text = bytes.TrimPrefix(line, []byte("\ufeff"))
		d.Reset(text)
	}
	d.offer.Reset()
	line := dsjsonLine{aside: jsonscan.Cells(text, d.aside, "c")}
	d.Object(func(key []byte) { d.field(&line, key) })
	if d.Err == nil && !d.contextsOnly && line.isApprentice() {
		line.refused = apprentice
	}
	if line.refused != "" {
		return parse.Event{}, fmt.Errorf("line %d: %s", d.lines.Last(), line.refused)
	}
	event, err := d.finish(&line)
	if err != nil && !errors.Is(err, parse.ErrNoOutcome) {
		err = parse.BadLine(d.lines.Last(), err)
	}
	return event, err
}

func (line *dsjsonLine) refuse(key []byte) {
	switch string(key) {
	case "_slots", "_outcomes", "_label_ca":
		line.refused = fmt.Sprintf("%q is Vowpal Wabbit's for slates or continuous actions, and that format is not read", key)
	}
}

func (d *DSJSON) field(line *dsjsonLine, key []byte) {
	if d.Word("null") {
		return
	}
	switch string(key) {
	case "_original_label_cost":
		line.originalCost = new(d.Number())
	case "a":
		d.Array(func() { line.order = append(line.order, d.Number()) })
	case "p":
		d.Array(func() { line.probabilities = append(line.probabilities, d.Number()) })
	case "pdrop":
		line.dropRate = d.Number()
	case "_skipLearn":
		line.skipLearn, _ = d.Value().(bool)
	case "c":
		d.context(line)
	case "_multi":
		line.refused = `"_multi" is outside "c", as in Vowpal Wabbit's --json: only --dsjson and text are read`
		d.Skip()
	default:
		line.refuse(key)
		if !d.label(line, key) {
			d.Skip()
		}
	}
	if d.Err != nil {
		d.Err = fmt.Errorf("%s: %w", parse.Quote(key), d.Err)
	}
}

// numberRepeats gives a different id to each action that repeats another's.
func (d *DSJSON) numberRepeats() {
	seen := make(map[string]int, len(d.offer.Actions))
	for i, action := range d.offer.Actions {
		seen[action.ID]++
		if action.ID != "" && seen[action.ID] > 1 {
			d.offer.Actions[i].ID = fmt.Sprintf("%s#%d", action.ID, seen[action.ID])
			d.notes.Add("Some events offer the _tag %s more than once. Training takes the repeats for that action, and elsewhere they are named like %s.",
				parse.Quote(action.ID), parse.Quote(action.ID+"#2"))
		}
	}
}

// list returns the actions on offer, each with an id of its own.
func (d *DSJSON) list() ([]ballast.Action, error) {
	actions, err := d.offer.List()
	if err == nil {
		return actions, nil
	}
	given := slices.Clone(d.offer.Actions)
	d.numberRepeats()
	actions, err = d.offer.List()
	if d.chosenOnly {
		return given, err
	}
	return actions, err
}

func (d *DSJSON) context(line *dsjsonLine) {
	line.context = map[string]any{}
	d.Object(func(key []byte) {
		switch {
		case d.Word("null"):
		case string(key) == "_multi":
			d.Array(func() { d.Fail(d.offer.AddNameless(d.action(line))) })
		case d.label(line, key):
		default:
			line.refuse(key)
			line.context[string(key)] = d.Value()
		}
	})
}

func (d *DSJSON) action(line *dsjsonLine) ballast.Action {
	text := d.Skip()
	action, ok := d.actions.Parsed[string(text)]
	if ok || d.Err != nil {
		return action
	}
	d.At -= len(text)
	object, labelled := map[string]any{}, false
	d.Object(func(key []byte) {
		if string(key) == "_label" && d.Peek() != 'n' {
			labelled = true
			d.actionLabel(line)
		} else {
			object[string(key)] = d.Value()
		}
	})
	action.ID, _ = object["_tag"].(string)
	// Personalizer repeats the id under "i", which no request holds.
	if marker, _ := object["i"].(map[string]any); len(marker) == 2 && marker["constant"] != nil {
		if id, ok := marker["id"].(string); ok {
			action.ID = cmp.Or(action.ID, id)
			delete(object, "i")
		}
	}
	var err error
	action.Features, err = PersonalizerFeatures(unwrap(object, "j"))
	d.Fail(err)
	if d.Err == nil {
		d.selection.Categorize("", action.Features)
		if !labelled {
			d.actions.Put(string(text), action)
		}
	}
	return action
}

func (d *DSJSON) finish(line *dsjsonLine) (event parse.Event, err error) {
	if err := d.End(); err != nil {
		return parse.Event{}, err
	}
	unlabelled := line.skipLearn || line.cost == nil || line.probability != nil && *line.probability == 0
	if unlabelled && (!d.contextsOnly || line.context == nil) {
		return parse.Event{}, parse.ErrNoOutcome
	}
	event.Line = d.lines.Last()
	if event.Actions, err = d.list(); err != nil {
		return parse.Event{}, err
	}
	d.builder.Reset()
	if err := addObjects(&d.builder, unwrap(line.context, "FromUrl")); err != nil {
		return parse.Event{}, err
	}
	event.Aside = line.aside
	d.selection.Apply(&event, &d.builder)
	if !d.contextsOnly {
		err = line.outcome(&event)
	}
	return event, err
}
