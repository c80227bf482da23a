package jsonl

import (
	"errors"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/amount"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Log reads lines that have the keys of the service's export.
type Log struct {
	*Reader
	options parse.Options
	notes   *parse.Notes

	queued []parse.Event // the slots of a page that are still to come
	// The last line's range.
	from  ballast.Range
	grid  *amount.Grid
	bands []ballast.Action
}

// jsonEvent is an event, with what its line said on the way to it.
type jsonEvent struct {
	parse.Event
	form
	chosen                           float64
	probabilities, unknown           []byte
	hasContext, hasChosen, hasReward bool
	hasStatus, defaulted, dropped    bool
	frozen, undone                   bool
	hasLate                          bool
	late                             float64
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
	e := jsonEvent{Event: parse.Event{Line: j.lines.Last()}}
	e.Aside = jsonscan.Cells(j.line, j.options.Aside, "context")
	j.Fields(func(key []byte) { j.field(&e, key) })
	err := j.End()
	if err == nil && !j.options.ContextsOnly {
		if reason := j.settle(&e); reason != nil {
			return parse.Event{}, reason
		}
	}
	if err == nil {
		err = j.finish(&e)
	}
	if err != nil {
		return parse.Event{}, parse.BadLine(e.Line, err)
	}
	j.selection.Apply(&e.Event, &j.builder)
	if e.page.Slots == nil || j.options.ContextsOnly {
		return e.Event, nil
	}
	if err := j.splitPage(&e); err != nil {
		return parse.Event{}, parse.BadLine(e.Line, err)
	}
	return j.Event()
}

func (j *Log) field(e *jsonEvent, key []byte) {
	switch string(key) {
	case "context":
		e.hasContext = true
		j.context()
	case "actions":
		j.Array(func() {
			j.action(func(key []byte) {
				if string(key) != "reward" && string(key) != "mean" && string(key) != "variance" {
					j.notes.Add(`The key %s of an action is ignored: features go under "features".`, parse.Quote(key))
				}
				j.Skip()
			})
		})
	case "chosen":
		e.chosen, e.hasChosen = j.Number(), true
	case "probability":
		e.Probability = j.Checked(parse.CheckProbability)
	case "probabilities":
		e.probabilities = j.Skip()
	case "reward":
		e.Reward, e.hasReward = j.Checked(parse.CheckReward), true
	case "variance":
		e.Variance = new(j.Checked(parse.CheckVariance))
	case "weight":
		e.Weight = j.Checked(parse.CheckWeight)
	case "status":
		status := j.Text()
		e.hasStatus, e.defaulted, e.dropped = true, string(status) == "defaulted", string(status) == "dropped"
	case "frozen":
		e.frozen = j.mark()
	case "undone":
		e.undone = j.mark()
	case "late_rewards":
		j.Array(func() { j.lateReward(e) })
	case "metrics":
		e.Aside = append(e.Aside, j.metrics()...)
	default:
		if !j.formField(&e.form, key) {
			j.other(e, key)
		}
	}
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
	if e.unknown != nil && !e.hasContext && !e.hasStatus {
		j.notes.Add(`The key %s is ignored: features go under "context".`, parse.Quote(e.unknown))
	}
	if e.from != nil && len(j.offer.Actions) == 0 {
		return j.finishAmount(e)
	}
	if j.options.ContextsOnly && len(j.offer.Actions) == 0 {
		if !e.hasContext {
			return errors.New(`it has neither "context" nor "actions"`)
		}
		return nil
	}
	if len(j.offer.Actions) == 0 {
		return errors.New(`it lists no actions: a line needs the keys "actions", "chosen" and "reward", with any features under "context"`)
	}
	if e.Actions, err = j.offer.List(); err != nil || j.options.ContextsOnly || e.page.Slots != nil {
		return err
	}
	switch {
	case !e.hasChosen:
		return errors.New(`it has no "chosen", the chosen action's position from 0`)
	case !e.hasReward:
		return errNoReward
	}
	if err := e.Choose("chosen", e.chosen); err != nil || e.Probability > 0 || e.probabilities == nil {
		return err
	}
	return j.pickProbability(e)
}

var errNoReward = errors.New(`it has no "reward", and its "status" is not "dropped"`)

// pickProbability takes the chosen action's probability from those of all.
func (j *Log) pickProbability(e *jsonEvent) error {
	j.Reset(e.probabilities)
	var all []float64
	if j.Array(func() { all = append(all, j.Number()) }); j.Err != nil || len(all) != len(e.Actions) {
		return errors.New(`"probabilities" must hold a number for each action`)
	}
	e.Probability = all[e.Chosen]
	return parse.CheckProbability(e.Probability)
}
