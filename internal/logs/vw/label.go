package vw

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// vwLabel is action:cost:probability. Its probability is 0 if it records no outcome.
type vwLabel struct {
	action            int
	cost, probability float64
}

// split returns a line's labels, without its tag, and what follows its first bar.
func (v *Text) split(line []byte) (labels, features []byte) {
	if line[0] == '|' {
		return nil, line[1:]
	}
	head, features, hasBar := bytes.Cut(line, []byte("|"))
	labels = bytes.TrimRight(head, " \t")
	last := labels[bytes.LastIndexAny(labels, " \t")+1:]
	touches := hasBar && len(labels) == len(head)
	if len(last) == 0 || last[0] != '\'' && !touches {
		return labels, features
	}
	if label, err := parseVWLabel(last); !v.warned && (err == nil && label.probability > 0 || string(last) == "shared") {
		v.warned = true
		v.notes.Add("On line %d, %s touches the bar, so it is a tag and not a label, as in Vowpal Wabbit: put a space after it.", v.lines.Last(), parse.Quote(last))
	}
	return labels[:len(labels)-len(last)], features
}

func parseVWLabel(word []byte) (label vwLabel, err error) {
	parts := [3]float64{}
	for i, rest, more := 0, word, true; more; i++ {
		var part []byte
		part, rest, more = bytes.Cut(rest, []byte(":"))
		value, ok := parse.Float(part)
		if !ok || i == len(parts) || i == 0 && !(value >= 0 && value < 1<<31 && value == float64(int(value))) {
			return label, fmt.Errorf("the label %s is not action:cost:probability", parse.Quote(word))
		}
		parts[i] = value
	}
	label = vwLabel{int(parts[0]), parts[1], parts[2]}
	if label.probability != 0 {
		err = cmp.Or(parse.CheckReward(label.cost), parse.CheckProbability(label.probability))
	}
	if err != nil {
		err = fmt.Errorf("the label %s: %w", parse.Quote(word), err)
	}
	return label, err
}

// take records the label's outcome, if it has one, as that of the action at position.
func take(e *parse.Event, label vwLabel, position int) error {
	if label.probability == 0 {
		return nil
	}
	if e.Probability > 0 {
		return errors.New("the event has a second label")
	}
	e.Chosen, e.Probability, e.Reward = position, label.probability, 0-label.cost
	return nil
}

// refuseOtherProblem stops at a kind of line that no other row would mend.
func (v *Text) refuseOtherProblem(word []byte) error {
	switch string(word) {
	case "ccb", "slates", "ca":
		return fmt.Errorf("line %d: %q labels are for slates or continuous actions, and Ballast chooses one action from a list", v.lines.Last(), word)
	}
	return nil
}
