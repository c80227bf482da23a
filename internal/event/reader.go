package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Reader is a line as it is read. It takes the spellings that data frames write:
// keys in any letter case, null for a key left out, and 1 or 0 for a mark.
//
// A caller walks the line's object with [jsonscan.Scanner.Fields], and reads
// the context and the actions itself, since only it knows what to make of them.
type Reader struct {
	Line
	// Strict refuses a key or a status that Ballast does not write, which a file
	// may have for its own ends.
	Strict bool

	chosen    float64
	hasChosen bool
}

// Outcome reads a key that says what was chosen or earned, and reports whether
// it was one.
func (r *Reader) Outcome(s *jsonscan.Scanner, key []byte) bool {
	switch string(key) {
	case "chosen":
		r.chosen, r.hasChosen = s.Number(), true
	case "probability":
		r.Probability = s.Checked(parse.CheckProbability)
	case "probabilities":
		s.Array(func() { r.Probabilities = append(r.Probabilities, s.Number()) })
	case "reward":
		r.Reward = new(s.Checked(parse.CheckReward))
	case "variance":
		r.Variance = new(s.Checked(parse.CheckVariance))
	case "weight":
		r.Weight = s.Checked(parse.CheckWeight)
	case "metrics":
		r.Metrics = r.metrics(s)
	case "status":
		r.Status = r.status(s)
	case "frozen":
		r.Frozen = mark(s)
	case "undone":
		r.Undone = mark(s)
	case "late_rewards":
		r.LateRewards = r.rewards(s)
	case "slate":
		decode(r, s, &r.Slots)
	case "page_reward":
		r.Whole = new(s.Checked(parse.CheckReward))
	case "range":
		if s.Peek() != '{' && !r.Strict {
			return false // something else of that name
		}
		decode(r, s, &r.Range)
	case "amount":
		if c := s.Peek(); c != '-' && c-'0' > 9 && !r.Strict {
			return false
		}
		r.Amount = new(s.Number())
	default:
		return false
	}
	return true
}

// Record reads one of the other keys that the service writes, and refuses the rest.
func (r *Reader) Record(s *jsonscan.Scanner, key []byte) {
	switch string(key) {
	case "sequence":
		r.Sequence = whole(s)
	case "log_sequence":
		r.LogSequence = whole(s)
	case "erased":
		r.Erased = mark(s)
	case "id":
		r.ID = string(s.Text())
	case "time":
		r.Time = moment(s)
	case "unit":
		r.Unit = string(s.Text())
	case "model_version":
		r.ModelVersion = whole(s)
	case "holdout":
		r.Holdout = s.Number()
	case "baseline":
		r.Baseline = new(int(whole(s)))
	case "holdout_by":
		r.HoldoutBy = string(s.Text())
	case "held_out":
		r.HeldOut = mark(s)
	case "rewards":
		r.Rewards = r.rewards(s)
	case "corrections":
		r.Corrections = r.rewards(s)
	case "ignored_rewards":
		r.IgnoredRewards = r.rewards(s)
	default:
		s.Fail(errUnknownKey)
	}
}

var errUnknownKey = errors.New("there is no such key")

func (r *Reader) status(s *jsonscan.Scanner) Status {
	text := s.Text()
	for _, status := range []Status{Rewarded, Defaulted, Dropped} {
		if string(text) == string(status) {
			return status
		}
	}
	if r.Strict {
		s.Fail(fmt.Errorf("it is %s: use rewarded, defaulted or dropped", parse.Quote(text)))
	}
	return Rewarded
}

func (r *Reader) rewards(s *jsonscan.Scanner) (all []Received) {
	s.Array(func() {
		var one Received
		hasValue := false
		s.Fields(func(key []byte) {
			switch string(key) {
			case "value":
				one.Value, hasValue = s.Checked(parse.CheckReward), true
			case "slot":
				one.Slot = new(int(whole(s)))
			case "metrics":
				one.Metrics = r.metrics(s)
			case "frozen":
				one.Frozen = mark(s)
			case "undone":
				one.Undone = mark(s)
			default:
				r.rewardRecord(s, key, &one)
			}
		})
		if !hasValue {
			s.Fail(errors.New(`a reward has no "value"`))
		}
		all = append(all, one)
	})
	return all
}

// rewardRecord reads a key of a reward that only the service has a use for.
func (r *Reader) rewardRecord(s *jsonscan.Scanner, key []byte, one *Received) {
	if !r.Strict {
		s.Skip()
		return
	}
	switch string(key) {
	case "id":
		one.ID = string(s.Text())
	case "time":
		one.Time = moment(s)
	case "variance":
		one.Variance = new(s.Checked(parse.CheckVariance))
	default:
		s.Fail(errUnknownKey)
	}
}

// metrics takes true and false for 1 and 0. Unless the reader is strict, what is
// not a number is infinite, and so is refused only by a caller that uses it.
func (r *Reader) metrics(s *jsonscan.Scanner) map[string]float64 {
	if s.Peek() != '{' && !r.Strict {
		s.Skip()
		return nil
	}
	metrics := map[string]float64{}
	s.Object(func(name []byte) {
		if s.Word("null") || s.Word("NaN") {
			return
		}
		value, ok := parse.Quantity(string(s.Name()))
		if !ok {
			value = math.Inf(1)
		}
		if !ok && r.Strict {
			s.Fail(fmt.Errorf("%s must be a number", parse.Quote(name)))
		}
		metrics[string(name)] = value
	})
	return metrics
}

func decode[T any](r *Reader, s *jsonscan.Scanner, target *T) {
	decoder := json.NewDecoder(bytes.NewReader(s.Skip()))
	if r.Strict {
		decoder.DisallowUnknownFields()
	}
	s.Fail(decoder.Decode(target))
}

// mark reads a boolean, which a data frame may have turned into 1, 0 or NaN.
func mark(s *jsonscan.Scanner) bool {
	switch value := s.Value(); value {
	case true, 1.0:
		return true
	case false, 0.0, nil:
	default:
		s.Fail(errors.New("it must be true or false"))
	}
	return false
}

func whole(s *jsonscan.Scanner) int64 {
	value := s.Number()
	if value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		s.Fail(fmt.Errorf("%v is not a whole number", value))
	}
	return int64(value)
}

func moment(s *jsonscan.Scanner) time.Time {
	text := s.Text()
	t, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		s.Fail(fmt.Errorf("it is %s: write it like 2030-01-31T12:00:00Z", parse.Quote(text)))
	}
	s.Fail(CheckTime(t))
	return t
}
