package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// asideColumn is a column that is handed over with each event.
type asideColumn struct {
	index    int
	name     string
	suffixed bool
	isMetric bool
}

// setAside finds the columns NAME and NAME:SUFFIX, or the fields of the group NAME.
func (l *Log) setAside(names, metrics []string) error {
	h := l.grid.Names()
	for _, name := range names {
		before := len(l.aside)
		group, err := h.group(name)
		if err != nil {
			return err
		}
		for i, column := range h {
			cell, _ := parse.AsideName([]string{name}, column)
			if cell == "" && slices.Contains(group, i) {
				cell = name + ":" + column[len(name)+1:]
			}
			if cell != "" && (cell != name || slices.Contains(group, i)) {
				l.aside = append(l.aside, asideColumn{i, cell, cell != name, slices.Contains(metrics, cell)})
			}
		}
		switch {
		case len(l.aside) > before:
			l.context.selection.Meet(name)
		case l.context.enclosing(name) >= 0:
			l.context.inner = true
		default:
			return fmt.Errorf("no column is named %q: the columns found are %s", name, h)
		}
	}
	return nil
}

func (l *Log) isAside(column int) bool {
	return slices.ContainsFunc(l.aside, func(a asideColumn) bool { return a.index == column })
}

// cells returns what the current row sets aside. A column NAME keeps its
// spelling, as it holds ids. The numbers of NAME:SUFFIX and of a metric get a
// decimal point.
func (l *Log) cells() ([]parse.Cell, error) {
	cells := slices.Grow([]parse.Cell(nil), len(l.aside))
	for _, a := range l.aside {
		text := l.grid.Text(a.index)
		if a.isMetric || a.suffixed && strings.Contains(text, ",") {
			switch value, present, err := l.grid.Number(a.index); {
			case a.isMetric && err != nil:
				return nil, l.grid.Fault(a.index, err)
			case present:
				text = parse.FormatCode(value)
			case a.isMetric:
				text = ""
			}
		}
		cells = append(cells, parse.Cell{Name: a.name, Text: text})
	}
	return cells, nil
}
