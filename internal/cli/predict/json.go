package predict

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"

	"github.com/ballast-bandits/ballast"
)

// jsonWriter writes each decision as a line, with the keys of the service's answer.
type jsonWriter struct {
	w    io.Writer
	keep []string
	line bytes.Buffer
}

// NewJSON returns a writer of JSON Lines. keep names the cells that are kept.
func NewJSON(w io.Writer, keep []string) Writer { return &jsonWriter{w: w, keep: keep} }

func (j *jsonWriter) Write(d *Decision) (err error) {
	j.line.Reset()
	var keys []string
	encoder, separator := json.NewEncoder(&j.line), byte('{')
	encode := func(before byte, value any) {
		j.line.WriteByte(before)
		err = cmp.Or(err, encoder.Encode(value))
		j.line.Truncate(j.line.Len() - 1) // the encoder ends each value with a newline
	}
	add := func(key string, value any) {
		encode(separator, key)
		encode(':', value)
		keys, separator = append(keys, key), ','
	}
	if d.File != "" {
		add("file", d.File)
	}
	add("line", d.Line)
	add("index", d.Index)
	add("action", d.Actions[d.Index])
	add("probability", d.Probabilities[d.Index])
	if d.Slate != nil {
		add("slate", slotsOf(d))
	}
	for _, s := range d.series() {
		add(s.plural, finiteOrNull(s.values))
	}
	if d.Scores != nil {
		add("baseline", d.Baseline)
	}
	if !d.Listed { // say whose the numbers are
		add("actions", d.IDs())
	}
	for _, cell := range keptCells(d, j.keep) {
		if cell.Text == "" {
			add(keptName(cell.Name, keys), nil)
		} else {
			add(keptName(cell.Name, keys), cell.Text)
		}
	}
	if err != nil {
		return err
	}
	j.line.WriteString("}\n")
	_, err = j.line.WriteTo(j.w)
	return err
}

func (j *jsonWriter) Close() error { return nil }

type slotJSON struct {
	Index       int            `json:"index"`
	Action      ballast.Action `json:"action"`
	Probability float64        `json:"probability"`
}

func slotsOf(d *Decision) (slots []slotJSON) {
	for _, s := range d.Slate {
		slots = append(slots, slotJSON{s.Index, s.Actions[s.Index], s.Probabilities[s.Index]})
	}
	return slots
}

func finiteOrNull(values []float64) []*float64 {
	finite := make([]*float64, len(values))
	for i := range values {
		if !math.IsInf(values[i], 0) {
			finite[i] = &values[i]
		}
	}
	return finite
}
