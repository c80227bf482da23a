package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Constant is a column that has one value in all of a file's rows, as a folder
// named key=value gives it.
type Constant struct {
	Name, Text string // Text is empty for a missing value
	Kind       Kind
}

// WithConstants returns g with more columns, but for those that it has already.
func WithConstants(g Grid, constants []Constant) Grid {
	if len(constants) == 0 {
		return g
	}
	w := &widened{Grid: g, header: slices.Clone(g.Names()), own: len(g.Names())}
	for _, c := range constants {
		if column, _ := w.header.find(c.Name); column < 0 {
			w.header, w.constants = append(w.header, c.Name), append(w.constants, c)
		}
	}
	return w
}

type widened struct {
	Grid
	header    Header
	own       int // how many columns are the file's
	constants []Constant
}

func (w *widened) Names() Header { return w.header }

func (w *widened) Kind(column int) Kind {
	if column < w.own {
		return w.Grid.Kind(column)
	}
	return w.constants[column-w.own].Kind
}

func (w *widened) Text(column int) string {
	if column < w.own {
		return w.Grid.Text(column)
	}
	return w.constants[column-w.own].Text
}

func (w *widened) Document(column int) string {
	if column < w.own {
		return w.Grid.Document(column)
	}
	return w.Text(column)
}

func (w *widened) Number(column int) (float64, bool, error) {
	if column < w.own {
		return w.Grid.Number(column)
	}
	text := w.Text(column)
	if value, ok := parse.Quantity(text); ok || text == "" {
		return value, ok, nil
	}
	return 0, false, fmt.Errorf("%s %w", parse.Quote(text), parse.ErrNotNumber)
}

func (w *widened) AddFeature(b *feature.Builder, name string, column int) error {
	if column < w.own {
		return w.Grid.AddFeature(b, name, column)
	}
	text := w.Text(column)
	if w.Kind(column) == Text {
		b.Category(name, text)
	} else if value, ok := parse.Quantity(text); ok && !strings.EqualFold(text, "false") {
		return b.Number(name, value)
	}
	return nil
}

func (w *widened) Fault(column int, err error) error {
	if column < w.own {
		return w.Grid.Fault(column, err)
	}
	return parse.BadRow(fmt.Sprintf("the folder's key %s", parse.Quote(w.header[column])), err)
}
