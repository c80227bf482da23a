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
}

// setAside finds the columns NAME and NAME:SUFFIX, or the fields of the group NAME.
func (l *Log) setAside(names []string) error {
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
				l.aside = append(l.aside, asideColumn{i, cell, cell != name})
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
// spelling, as it holds ids. The numbers of NAME:SUFFIX get a decimal point.
func (l *Log) cells() []parse.Cell {
	cells := slices.Grow([]parse.Cell(nil), len(l.aside))
	for _, a := range l.aside {
		text := l.grid.Text(a.index)
		if a.suffixed && strings.Contains(text, ",") {
			if value, present, _ := l.grid.Number(a.index); present {
				text = parse.FormatCode(value)
			}
		}
		cells = append(cells, parse.Cell{Name: a.name, Text: text})
	}
	return cells
}
