package jsonl

import (
	"errors"

	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// mark reads a boolean, which a data frame may have turned into 1, 0 or NaN.
func (j *Log) mark() bool {
	switch value := j.Value(); value {
	case true, 1.0:
		return true
	case false, 0.0, nil:
	default:
		j.Fail(errors.New("it must be true or false"))
	}
	return false
}

// metrics reads an object of metrics, and returns those that the options ask for.
func (j *Log) metrics() []parse.Cell { return jsonscan.Cells(j.Skip(), j.options.Metrics, "") }

func (j *Log) lateReward(e *jsonEvent) {
	var late latePart
	frozen := false
	j.Fields(func(key []byte) {
		switch string(key) {
		case "value":
			late.value = j.Checked(parse.CheckReward)
		case "slot":
			late.slot = new(int(j.Number()))
		case "metrics":
			if cells := j.metrics(); !j.options.SkipLate {
				e.Aside = append(e.Aside, cells...)
			}
		case "frozen":
			frozen = j.mark()
		default:
			j.Skip()
		}
	})
	if !frozen {
		e.hasLate, e.late, e.lateParts = true, e.late+late.value, append(e.lateParts, late)
	}
}

// settle applies what the service recorded of a decision's fate. It returns the
// reason to leave the line out, if there is one.
func (j *Log) settle(e *jsonEvent) error {
	switch {
	case e.frozen:
		return parse.ErrFrozen
	case e.undone:
		return parse.ErrUndone
	case e.hasLate && !j.options.SkipLate:
		if e.defaulted || e.dropped { // the default only stood in for a reward
			e.Reward = 0
		}
		e.Reward, e.hasReward = min(max(e.Reward+e.late, -feature.MaxMagnitude), feature.MaxMagnitude), true
		return nil
	}
	if e.dropped {
		return parse.ErrNoOutcome
	}
	return nil
}
