// Package predict writes a model's decisions on a file of contexts.
package predict

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Decision is the answer to one row of a file of contexts.
type Decision struct {
	Line          int
	Actions       []ballast.Action
	Listed        bool // whether the row gave Actions, which may then differ between rows
	Index         int
	Probabilities []float64
}

// JSONDecisions returns a function that writes each decision as a line of
// JSON, with the keys of the service's answer.
func JSONDecisions(w io.Writer) func(Decision) error {
	encoder := json.NewEncoder(w)
	return func(d Decision) error {
		line := struct {
			Line          int            `json:"line"`
			Index         int            `json:"index"`
			Action        ballast.Action `json:"action"`
			Probability   float64        `json:"probability"`
			Probabilities []float64      `json:"probabilities"`
			Actions       []string       `json:"actions,omitempty"` // whose they are, if the row did not say
		}{d.Line, d.Index, d.Actions[d.Index], d.Probabilities[d.Index], d.Probabilities, nil}
		for i := 0; i < len(d.Actions) && !d.Listed; i++ {
			line.Actions = append(line.Actions, d.Actions[i].ID)
		}
		return encoder.Encode(line)
	}
}

// CSVDecisions returns a function that writes each decision as a row, after a
// header. If no row lists its own actions, each action has a column. Otherwise
// the probabilities share one, in the order of the row's actions.
func CSVDecisions(w io.Writer) func(Decision) error {
	writer := csv.NewWriter(struct{ io.Writer }{w}) // hidden, so that its flushes do not reach a buffer in w
	started, inColumns := false, false
	return func(d Decision) error {
		var rows [][]string
		if !started {
			started, inColumns = true, !d.Listed
			rows = append(rows, decisionHeader(d))
		}
		cells := make([]string, len(d.Probabilities))
		for i, p := range d.Probabilities {
			cells[i] = strconv.FormatFloat(p, 'g', -1, 64)
		}
		row := []string{strconv.Itoa(d.Line), strconv.Itoa(d.Index), inert(logs.ActionName(d.Actions[d.Index])), cells[d.Index]}
		switch {
		case !inColumns:
			cells = []string{strings.Join(cells, " ")}
		case d.Listed:
			return fmt.Errorf("line %d lists its actions and the first row did not, so they do not fit in CSV's columns: give --json", d.Line)
		}
		return writer.WriteAll(append(rows, append(row, cells...)))
	}
}

func decisionHeader(d Decision) []string {
	names := []string{"line", "index", "action", "probability"}
	if d.Listed {
		return append(names, "probabilities")
	}
	for _, action := range d.Actions {
		names = append(names, "probability:"+action.ID)
	}
	return names
}

// inert keeps a spreadsheet from running text as a formula.
func inert(text string) string {
	if _, isNumber := parse.Float(text); !isNumber && strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}
