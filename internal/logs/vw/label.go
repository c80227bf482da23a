package vw

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// label is action[:cost[:probability]].
type label struct {
	action            []byte // a number, or a name
	cost, probability float64
	parts             int
}

// isOutcome reports whether the label says what its action cost. A probability
// that is written as 0 takes that back.
func (l label) isOutcome() bool { return l.parts == 2 || l.probability > 0 }

// split returns a line's labels, without its tag, and what follows its first bar.
func (v *Text) split(line []byte) (labels, features []byte) {
	if line[0] == '|' {
		return nil, line[1:]
	}
	head, features, hasBar := bytes.Cut(line, []byte("|"))
	if dropped, rest, hasTab := bytes.Cut(head, []byte("\t")); hasTab {
		first, _ := nextWord(dropped)
		v.warnIfLabel(first, "stands before a tab, so it is dropped, as in Vowpal Wabbit: put a space after it instead")
		head = rest
	}
	labels = bytes.TrimRight(head, " \t")
	last := labels[bytes.LastIndexAny(labels, " \t")+1:]
	touches := hasBar && len(labels) == len(head)
	if len(last) == 0 || last[0] != '\'' && !touches {
		return labels, features
	}
	v.warnIfLabel(last, "touches the bar, so it is a tag and not a label, as in Vowpal Wabbit: put a space after it")
	return labels[:len(labels)-len(last)], features
}

// warnIfLabel warns, once for a file, of a word that looks like a label and is none.
func (v *Text) warnIfLabel(word []byte, why string) {
	if v.warned || !bytes.Contains(word, []byte(":")) && string(word) != "shared" {
		return
	}
	l, err := parseLabel(word)
	if _, numbered := parse.Float(l.action); err == nil && (l.probability > 0 || l.isOutcome() && numbered) || string(word) == "shared" {
		v.warned = true
		v.notes.Add("On line %d, %s %s.", v.lines.Last(), parse.Quote(word), why)
	}
}

func parseLabel(word []byte) (label, error) {
	var l label
	var rest []byte
	var more bool
	l.action, rest, more = bytes.Cut(word, []byte(":"))
	number, isNumber := parse.Float(l.action)
	sound := len(l.action) > 0 && (!isNumber || number >= 0 && number < 1<<31 && number == float64(int(number)))
	for l.parts = 1; more && sound; l.parts++ {
		var part []byte
		part, rest, more = bytes.Cut(rest, []byte(":"))
		number, sound = parse.Float(part)
		if l.parts == 1 {
			l.cost = number
		} else {
			l.probability, sound = number, sound && !more
		}
	}
	if !sound {
		return l, fmt.Errorf("the label %s is not action:cost:probability", parse.Quote(word))
	}
	var err error
	if l.isOutcome() {
		err = parse.CheckReward(l.cost)
	}
	if l.probability != 0 {
		err = cmp.Or(err, parse.CheckProbability(l.probability))
	}
	if err != nil {
		return l, fmt.Errorf("the label %s: %w", parse.Quote(word), err)
	}
	return l, nil
}

// outcome finds the one label of an event that says what was chosen: that with
// a probability or, failing that, the only one with a cost.
type outcome struct {
	position          int
	cost, probability float64
	costs             int // how many labels have one
}

// take looks at the label of the action at position.
func (o *outcome) take(l label, position int) error {
	switch {
	case !l.isOutcome(), o.probability > 0 && l.probability == 0:
	case o.probability > 0:
		return errors.New("the event has a second label")
	default:
		*o = outcome{position, l.cost, l.probability, o.costs + 1}
	}
	return nil
}

func (o *outcome) isAmbiguous() bool { return o.costs > 1 && o.probability == 0 }

var errManyCosts = errors.New("several actions have a cost and none has a probability, so it does not say which was chosen")

// refuseOtherProblem stops at a kind of line that no other row would mend.
func (v *Text) refuseOtherProblem(labels []byte) error {
	first, _ := nextWord(labels)
	var problem string
	switch string(first) {
	case "ccb":
		problem = "slates with shared actions (--ccb_explore_adf)"
	case "slates":
		problem = "slates (--slates)"
	case "ca":
		problem = "continuous actions (--cats)"
	default:
		return nil
	}
	return fmt.Errorf("line %d: %q labels are Vowpal Wabbit's for %s, and that format is not read", v.lines.Last(), first, problem)
}
