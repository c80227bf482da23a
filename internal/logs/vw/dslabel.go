package vw

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// label reads a key's value if it is part of the label, and reports whether it was.
func (d *DSJSON) label(line *dsjsonLine, key []byte) bool {
	part, isPart := bytes.CutPrefix(key, []byte("_label_"))
	switch {
	case isPart:
		d.labelPart(line, part)
	case bytes.HasPrefix(key, []byte("_label")) && bytes.EqualFold(key, []byte("_labelIndex")):
		line.index = new(d.Number())
	default:
		return false
	}
	return true
}

func (d *DSJSON) labelPart(line *dsjsonLine, part []byte) {
	switch {
	case bytes.EqualFold(part, []byte("cost")):
		line.cost = new(d.Checked(parse.CheckReward))
	case bytes.EqualFold(part, []byte("probability")):
		line.probability = new(d.Number())
	default:
		d.Skip()
	}
}

// actionLabel reads the "_label" of an action, which marks it as the chosen
// one: an object, or a label as the text has it.
func (d *DSJSON) actionLabel(line *dsjsonLine) {
	line.index = new(float64(len(d.offer.Actions)))
	if d.Peek() == '{' {
		d.Object(func(part []byte) { d.labelPart(line, part) })
		return
	}
	l, err := parseLabel(bytes.TrimSpace(d.Text()))
	d.Fail(err)
	if l.isOutcome() {
		line.cost = &l.cost
	}
	if l.probability > 0 {
		line.probability = &l.probability
	}
}

// isApprentice reports whether the label is not the reward that was reported.
// Both are written in single precision, though not always with the same digits.
func (line *dsjsonLine) isApprentice() bool {
	return line.cost != nil && line.originalCost != nil && math.Abs(*line.cost-*line.originalCost) > 1e-5*max(1, math.Abs(*line.cost))
}

const apprentice = `"_label_cost" is not "_original_label_cost", as in Personalizer's Apprentice mode. ` +
	`There the application played its own choice, and the label says whether the model matched it, so no line tells what another action would earn: keep only the lines of Online mode`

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
