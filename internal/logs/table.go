package logs

import (
	"errors"
	"fmt"
	"io"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/audit"
	"github.com/ballast-bandits/ballast/internal/logs/csv"
	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/jsonl"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
)

// Table streams the rows of a table for simulation.
type Table struct {
	source    *source.Source
	selection *parse.Selection
	read      func() (Row, error)
	rows      int
	spellings audit.Spellings
}

// OpenTable opens a table in CSV or JSON Lines. The path "-" is options.Stdin.
func OpenTable(path string, options Options) (*Table, error) {
	s, err := source.Open(path, options.Stdin)
	if err != nil {
		return nil, err
	}
	t := &Table{source: s}
	if err := t.start(options); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", s.Name, err), s.Close())
	}
	return t, nil
}

func (t *Table) start(options Options) error {
	t.selection = parse.NewSelection(options)
	format, err := detectFormat(t.source)
	switch {
	case err != nil:
		return err
	case format == formatJSONLines:
		t.read = jsonl.NewReader(source.NewLines(t.source), t.selection).TableRow
		return nil
	case format != formatCSV:
		return fmt.Errorf("its format is %s, and a table must be CSV or JSON Lines: a log goes to `ballast evaluate`", format)
	}
	g, err := csv.Open(t.source, grid.IsRewardColumn, options)
	if err != nil {
		return err
	}
	table, err := grid.NewTable(g, options, t.selection)
	if err == nil {
		t.read = table.Row
	}
	return err
}

// Next returns the next row, or io.EOF after the last. Other errors name the
// file and the place in it. A table without rows is an error.
func (t *Table) Next() (Row, error) {
	row, err := t.read()
	switch {
	case err == nil:
		t.spellings.AddOffer(row.Actions)
		context, _ := row.Context.(*feature.Set)
		t.spellings.AddContext(context)
		t.rows++
		if row.Variances != nil {
			row.Variances = append(row.Variances, make([]*float64, len(row.Actions)-len(row.Variances))...)
		}
		return row, nil
	case !errors.Is(err, io.EOF):
		return Row{}, fmt.Errorf("%s: %w", t.source.Name, err)
	case t.rows == 0:
		return Row{}, fmt.Errorf("%s: it has no rows", t.source.Name)
	}
	if err := t.selection.CheckMet(); err != nil {
		return Row{}, fmt.Errorf("%s: %w", t.source.Name, err)
	}
	return Row{}, io.EOF
}

// Warnings returns, as sentences, what a user should know of the rows so far.
func (t *Table) Warnings() []string { return t.spellings.Warnings() }

// Close closes the file.
func (t *Table) Close() error { return t.source.Close() }
