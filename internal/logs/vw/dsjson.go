package vw

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/feature"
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
	aside        []string
	builder      feature.Builder
	actions      parse.Cache[ballast.Action]
	offer        parse.Offer
}

// dsjsonLine is what one line says.
type dsjsonLine struct {
	context                  map[string]any
	cost, index, probability *float64
	order, probabilities     []float64
	dropRate                 float64
	aside                    []parse.Cell
	skipLearn                bool
	refused                  string // a key of another kind of problem
}

// NewDSJSON starts on a file.
func NewDSJSON(s *source.Source, o parse.Options, selected *parse.Selection) *DSJSON {
	return &DSJSON{lines: source.NewLines(s), selection: selected, contextsOnly: o.ContextsOnly, aside: o.Aside}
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
		line.refused = fmt.Sprintf("%q is for slates or continuous actions, and Ballast chooses one action from a list", key)
	}
}

func (d *DSJSON) field(line *dsjsonLine, key []byte) {
	if d.Word("null") {
		return
	}
	switch string(key) {
	case "_label_cost":
		line.cost = new(d.Checked(parse.CheckReward))
	case "_label_probability":
		line.probability = new(d.Number())
	case "_labelIndex":
		line.index = new(d.Number())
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
		d.Skip()
	}
	if d.Err != nil {
		d.Err = fmt.Errorf("%s: %w", parse.Quote(key), d.Err)
	}
}

func (d *DSJSON) context(line *dsjsonLine) {
	line.context = map[string]any{}
	d.Object(func(key []byte) {
		switch {
		case d.Word("null"):
		case string(key) == "_multi":
			d.Array(func() { d.Fail(d.offer.AddNameless(d.action())) })
		default:
			line.refuse(key)
			line.context[string(key)] = d.Value()
		}
	})
}

func (d *DSJSON) action() ballast.Action {
	text := d.Skip()
	action, ok := d.actions.Parsed[string(text)]
	if ok || d.Err != nil {
		return action
	}
	d.At -= len(text)
	object := d.Members()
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
	if d.Fail(err); d.Err == nil {
		d.selection.Categorize("", action.Features)
		d.actions.Put(string(text), action)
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
	if event.Actions, err = d.offer.List(); err != nil {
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

func (line *dsjsonLine) outcome(event *parse.Event) error {
	if line.index == nil {
		return errors.New(`it has a "_label_cost" but no "_labelIndex"`)
	}
	if err := event.Choose("_labelIndex", *line.index); err != nil {
		return err
	}
	event.Reward, event.Weight = 0-*line.cost, 1/(1-line.dropRate)
	if line.dropRate < 0 || parse.CheckWeight(event.Weight) != nil {
		return fmt.Errorf(`"pdrop" is %v: it must be at least 0 and below 1`, line.dropRate)
	}
	if rank := slices.Index(line.order, *line.index+1); line.probability == nil && rank >= 0 && rank < len(line.probabilities) {
		line.probability = &line.probabilities[rank]
	}
	if line.probability == nil {
		return nil
	}
	event.Probability = *line.probability
	return parse.CheckProbability(event.Probability)
}
