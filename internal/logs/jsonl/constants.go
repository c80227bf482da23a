package jsonl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
)

// WithConstants returns lines whose objects have more keys: those that a writer
// took out of them to name folders with.
func WithConstants(lines Lines, constants []grid.Constant) Lines {
	if len(constants) == 0 {
		return lines
	}
	w := &widened{Lines: lines}
	for _, c := range constants {
		key, _ := json.Marshal(c.Name) // a string cannot fail
		value, _ := json.Marshal(c.Text)
		if c.Kind == grid.Numbers {
			value = []byte(strings.ToLower(c.Text))
		}
		if c.Text != "" {
			w.ending = fmt.Appendf(w.ending, ",%s:%s", key, value)
		}
	}
	w.ending = append(w.ending, '}')
	return w
}

type widened struct {
	Lines
	ending, line []byte
}

func (w *widened) Next() ([]byte, error) {
	line, err := w.Lines.Next()
	open, isObject := bytes.CutSuffix(bytes.TrimSpace(line), []byte("}"))
	if !isObject {
		return line, err
	}
	w.line = append(append(w.line[:0], open...), w.ending...)
	return w.line, err
}
