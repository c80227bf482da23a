// Package predict writes a model's decisions on a file of contexts, and notices
// when the model does not suit the file.
package predict

import (
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// Decision is the answer to one row of a file of contexts.
type Decision struct {
	File          string // empty unless there are several
	Line          int
	Kept          []logs.Cell // copied from the row
	Actions       []ballast.Action
	Listed        bool // whether the row gave Actions, which may then differ between rows
	Index         int
	Probabilities []float64
	// Scores are nil unless they were asked for. Lifts are over the Baseline.
	Scores, Lifts []ballast.Interval
	Baseline      string
	// Slate has a decision for each slot, if a slate was asked for. The fields
	// above are then those of the first.
	Slate []Decision
}

// IDs returns those of d's actions.
func (d *Decision) IDs() []string {
	ids := make([]string, len(d.Actions))
	for i, action := range d.Actions {
		ids[i] = action.ID
	}
	return ids
}

// Give makes one of d's actions certain.
func (d *Decision) Give(index int) {
	d.Index, d.Probabilities = index, make([]float64, len(d.Actions))
	d.Probabilities[index] = 1
}

// Writer writes decisions in some format.
type Writer interface {
	Write(d *Decision) error
	// Close finishes the format, and leaves the file open.
	Close() error
}

// series is a number for each action. Its name is singular where each action
// has a column, and plural where they share one.
type series struct {
	singular, plural string
	values           []float64
}

func (d *Decision) series() []series {
	all := []series{{"probability", "probabilities", d.Probabilities}}
	if d.Scores == nil {
		return all
	}
	return appendIntervals(appendIntervals(all, "estimate", "", d.Scores), "lift", "lift_", d.Lifts)
}

func appendIntervals(all []series, name, prefix string, intervals []ballast.Interval) []series {
	var means, lows, highs []float64
	for _, s := range intervals {
		means, lows, highs = append(means, s.Mean), append(lows, s.Low), append(highs, s.High)
	}
	return append(all, series{name, name + "s", means}, series{prefix + "low", prefix + "lows", lows}, series{prefix + "high", prefix + "highs", highs})
}

// keptName renames a kept column whose name the output uses for something else.
func keptName(name string, taken []string) string {
	for slices.Contains(taken, name) {
		name = "input:" + name
	}
	return name
}

// keptCells returns d's kept cells in the order of keep, with an empty one for
// each name that the row lacks.
func keptCells(d *Decision, keep []string) (cells []logs.Cell) {
	for _, name := range keep {
		before := len(cells)
		for _, cell := range d.Kept {
			if cell.Name == name || strings.HasPrefix(cell.Name, name+":") {
				cells = append(cells, cell)
			}
		}
		if len(cells) == before {
			cells = append(cells, logs.Cell{Name: name})
		}
	}
	return cells
}
