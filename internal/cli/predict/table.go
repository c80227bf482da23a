package predict

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/logs/csv"
	"github.com/ballast-bandits/ballast/internal/logs/parquet"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// rowWriter writes rows whose cells are each a string, an int, a float64 or a []float64.
type rowWriter interface {
	Write(cells []any) error
	Close() error
}

// table writes decisions in columns, which the first one sets. If it lists no
// actions of its own, each action has a column for each series. Otherwise a
// series has one column, in the order of the row's actions.
type table struct {
	keep      []string
	open      func(names []string, example []any) (rowWriter, error)
	rows      rowWriter // nil before the first decision
	inColumns bool
	slated    bool
	kept      []string
	cells     []any
}

// NewCSV returns a writer of CSV. keep names the cells that are kept.
func NewCSV(w io.Writer, keep []string) Writer {
	return &table{keep: keep, open: func(names []string, _ []any) (rowWriter, error) { return csv.NewWriter(w, names) }}
}

// NewParquet returns a writer of Parquet. keep names the cells that are kept.
func NewParquet(w io.Writer, keep []string) Writer {
	return &table{keep: keep, open: func(names []string, example []any) (rowWriter, error) {
		return parquet.NewWriter(w, names, example), nil
	}}
}

// Write gives a slate a row for each slot.
func (t *table) Write(d *Decision) error {
	t.slated = d.Slate != nil
	if !t.slated {
		return t.writeRow(d, 0)
	}
	for slot := range d.Slate {
		if err := t.writeRow(&d.Slate[slot], slot); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) writeRow(d *Decision, slot int) (err error) {
	if t.rows == nil {
		t.inColumns = !d.Listed
		for _, cell := range keptCells(d, t.keep) {
			t.kept = append(t.kept, cell.Name)
		}
	}
	if err := t.fill(d, slot); err != nil {
		return err
	}
	if t.rows == nil {
		if t.rows, err = t.open(t.header(d), t.cells); err != nil {
			return err
		}
	}
	return t.rows.Write(t.cells)
}

func (t *table) header(d *Decision) []string {
	names := []string{"line", "index", "action", "probability"}
	if t.slated {
		names = slices.Insert(names, 1, "slot")
	}
	if d.File != "" {
		names = slices.Insert(names, 0, "file")
	}
	for _, s := range d.series() {
		if !t.inColumns {
			names = append(names, s.plural)
			continue
		}
		for _, action := range d.Actions {
			names = append(names, s.singular+":"+action.ID)
		}
	}
	if d.Scores != nil {
		names = append(names, "baseline")
	}
	for i, name := range t.kept {
		names = slices.Insert(names, i, keptName(name, names))
	}
	return names
}

// fill sets the cells of d's row.
func (t *table) fill(d *Decision, slot int) error {
	if t.inColumns && d.Listed {
		return errors.New("it lists its actions and the first row did not, so they do not fit in the columns: give --json")
	}
	t.cells = t.cells[:0]
	for range t.kept {
		t.cells = append(t.cells, "")
	}
	for _, cell := range d.Kept {
		if i := slices.Index(t.kept, cell.Name); i >= 0 {
			t.cells[i] = cell.Text
		} else if cell.Text != "" {
			return fmt.Errorf("it has %s and the first row did not, so that does not fit in the columns: give --json", parse.Quote(cell.Name))
		}
	}
	if d.File != "" {
		t.cells = append(t.cells, d.File)
	}
	t.cells = append(t.cells, d.Line)
	if t.slated {
		t.cells = append(t.cells, slot)
	}
	t.cells = append(t.cells, d.Index, logs.ActionName(d.Actions[d.Index]), d.Probabilities[d.Index])
	for _, s := range d.series() {
		if !t.inColumns {
			t.cells = append(t.cells, s.values)
			continue
		}
		for _, value := range s.values {
			t.cells = append(t.cells, value)
		}
	}
	if d.Scores != nil {
		t.cells = append(t.cells, d.Baseline)
	}
	return nil
}

func (t *table) Close() error {
	if t.rows == nil {
		return nil
	}
	return t.rows.Close()
}
