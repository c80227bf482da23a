package jsonl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/amount"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Log reads lines that have the keys of the service's export.
type Log struct {
	*Reader
	options parse.Options
	notes   *parse.Notes

	last   event.Reader
	queued []parse.Event // the slots of a slate that are still to come
	// The last line's range.
	from  ballast.Range
	grid  *amount.Grid
	bands []ballast.Action
}

// jsonEvent is an event, with what its line said on the way to it.
type jsonEvent struct {
	parse.Event
	line                   *event.Reader
	unknown                []byte
	hasContext, hasActions bool
}

// NewLog starts on a file.
func NewLog(lines Lines, o parse.Options, selected *parse.Selection, warnings *parse.Notes) *Log {
	return &Log{Reader: NewReader(lines, selected), options: o, notes: warnings}
}

// Event reads the next event.
func (j *Log) Event() (parse.Event, error) {
	if len(j.queued) > 0 {
		slot := j.queued[0]
		j.queued = j.queued[1:]
		return slot, nil
	}
	if err := j.nextLine(); err != nil {
		return parse.Event{}, err
	}
	j.last = event.Reader{Line: event.Line{Probabilities: j.last.Probabilities[:0]}}
	e := jsonEvent{Event: parse.Event{Line: j.lines.Last()}, line: &j.last}
	e.Aside = jsonscan.Cells(j.line, j.options.Aside, "context")
	j.Fields(func(key []byte) { j.field(&e, key) })
	if err := j.End(); err != nil {
		return parse.Event{}, parse.BadLine(e.Line, err)
	}
	if reason := j.leftOut(e.line); reason != nil {
		return parse.Event{}, reason
	}
	if err := j.finish(&e); err != nil {
		return parse.Event{}, parse.BadLine(e.Line, err)
	}
	j.selection.Apply(&e.Event, &j.builder)
	if e.line.Slots == nil || j.options.ContextsOnly {
		return e.Event, nil
	}
	if err := j.splitSlate(&e); err != nil {
		return parse.Event{}, parse.BadLine(e.Line, err)
	}
	return j.Event()
}

// leftOut returns the reason not to learn from a line, if there is one.
func (j *Log) leftOut(line *event.Reader) error {
	if j.options.SkipLate {
		line.LateRewards = nil
	}
	switch {
	case j.options.ContextsOnly:
	case line.Frozen:
		return parse.ErrFrozen
	case line.Undone:
		return parse.ErrUndone
	case line.Status == event.Dropped && !slices.ContainsFunc(line.LateRewards, event.Received.Stands):
		return parse.ErrNoOutcome
	}
	return nil
}

func (j *Log) field(e *jsonEvent, key []byte) {
	switch {
	case string(key) == "context":
		e.hasContext = true
		j.context()
	case strings.EqualFold(string(key), cmp.Or(j.options.Eligible, "actions")):
		e.hasActions = true
		j.actions()
	case !e.line.Outcome(&j.Scanner, key):
		j.other(e, key)
	}
}

// actions reads an array into the offer, or text as a column would hold it.
func (j *Log) actions() {
	if j.Peek() == '"' {
		listed, err := parse.Eligible(string(j.Text()))
		j.Fail(err)
		for _, action := range listed {
			j.Fail(j.offer.Add(action))
		}
		return
	}
	j.Array(func() {
		j.action(func(key []byte) {
			if string(key) != "reward" && string(key) != "mean" && string(key) != "variance" {
				j.notes.Add(`The key %s of an action is ignored: features go under "features".`, parse.Quote(key))
			}
			j.Skip()
		})
	})
}

// other reads a key that matters only if it names the cluster.
func (j *Log) other(e *jsonEvent, key []byte) {
	value := j.Name()
	if name := j.options.Cluster; name != "" && strings.EqualFold(name, string(key)) {
		e.Cluster = parse.ClusterNamed(string(value))
		j.selection.Meet(name)
		return
	}
	if j.options.ByUnit && j.options.Cluster == "" && string(key) == parse.Unit {
		e.Cluster = parse.ClusterNamed(string(value))
	}
	if cell, _ := parse.AsideName(j.options.Aside, string(key)); cell == "" && string(key) != "id" && string(key) != "time" && string(key) != "unit" {
		e.unknown = key
	}
}

func (j *Log) finish(e *jsonEvent) (err error) {
	if e.unknown != nil && !e.hasContext && e.line.Status == "" {
		j.notes.Add(`The key %s is ignored: features go under "context".`, parse.Quote(e.unknown))
	}
	switch {
	case len(j.offer.Actions) > 0:
		e.Actions, err = j.offer.List()
	case j.options.Eligible != "":
		err = fmt.Errorf("it lists no action under the key %q", j.options.Eligible)
	case e.line.Range != nil:
		e.Actions, err = j.bandsOf(*e.line.Range)
	case !j.options.ContextsOnly:
		err = errors.New(`it lists no actions: a line needs the keys "actions", "chosen" and "reward", with any features under "context"`)
	case e.hasActions:
		err = errors.New(`its "actions" are empty: leave the key out to offer them all`)
	case !e.hasContext:
		err = errors.New(`it has neither "context" nor "actions"`)
	}
	if err != nil || j.options.ContextsOnly {
		return err
	}
	return j.outcome(e)
}

// outcome gives the event what its line chose and earned.
func (j *Log) outcome(e *jsonEvent) (err error) {
	line, isAmount := e.line, len(j.offer.Actions) == 0
	if isAmount {
		err = line.ResolveAmount(j.grid)
	} else {
		err = line.Resolve(len(e.Actions))
	}
	if err == nil {
		err = line.CountLate()
	}
	if err != nil {
		return err
	}
	e.Chosen, e.Action, e.Probability = line.Chosen, e.Actions[line.Chosen], line.Probability
	e.Reward, e.Variance, e.Weight = *line.Reward, line.Variance, line.Weight
	if isAmount {
		e.Action.Features = ballast.Features{amount.Feature: *line.Amount}
	}
	if len(j.options.Metrics) == 0 {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(line.Metrics)) {
		if name, _ := parse.AsideName(j.options.Metrics, key); name != "" {
			e.Aside = append(e.Aside, parse.Cell{Name: name, Text: strconv.FormatFloat(line.Metrics[key], 'g', -1, 64)})
		}
	}
	return nil
}
