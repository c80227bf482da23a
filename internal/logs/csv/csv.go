// Package csv reads delimited text as spreadsheets and data frames save it.
package csv

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
)

// Grid is a delimited text file.
type Grid struct {
	header   grid.Header
	types    []grid.Kind
	decimals decimals
	dates    []dates
	strays   strays
	options  parse.Options
	reader   *csv.Reader
	budget   io.LimitedReader // stops a quote that never closes from taking in the file
	skipped  int              // lines above the header
	line     int
	row      []string

	// A spreadsheet's last row may be totals, which would pass for a huge reward.
	totals, lastTotal, lastRow int
}

// Open finds the header, which is the row with the most names that are wanted.
func Open(s *source.Source, wanted func(name string) bool, options parse.Options) (*Grid, error) {
	d := sniff(s, wanted)
	if len(d.rows) == 0 {
		return nil, errors.New("it has no header row that can be read as CSV")
	}
	if _, err := s.Discard(d.start); err != nil {
		return nil, err
	}
	g := &Grid{options: options, budget: io.LimitedReader{R: s}, skipped: bytes.Count(s.Sample[:d.start], []byte("\n"))}
	g.reader = newCSVReader(&g.budget, d.separator)
	g.reader.ReuseRecord = true
	if err := g.read(); err != nil {
		return nil, err
	}
	g.header = slices.Clone(g.row)
	g.decimals = decimals{columns: make([]byte, len(g.header)), wholes: make([]bool, len(g.header)), semicolons: d.separator == ';'}
	g.types, g.dates = make([]grid.Kind, len(g.header)), make([]dates, len(g.header))
	rows := slices.DeleteFunc(d.rows[1:], func(row []string) bool { return len(row) != len(g.header) })
	for column := range g.header {
		g.types[column] = g.profile(column, rows)
	}
	return g, nil
}

// profile finds a column's type, and on the way its decimal mark and how it spells dates.
func (g *Grid) profile(column int, rows [][]string) grid.Kind {
	var words []string
	numbers, fileMark := 0, g.decimals.file
	levels, repeats := map[string]bool{}, map[string]int{}
	for _, row := range rows {
		cell := row[column]
		if isMissing(cell) {
			continue
		}
		if _, err := g.decimals.parse(column, cell); errors.Is(err, parse.ErrNotNumber) {
			words = append(words, cell)
			repeats[cell]++
		} else {
			numbers++
			levels[cell] = true
		}
	}
	maps.DeleteFunc(repeats, func(word string, count int) bool { return count < minRepeats || isBoolean(word) })
	isNew := g.options.Rules == nil // a trained model says which of its numbers are codes
	switch {
	case len(words) > numbers, isNew && len(repeats) > 0 && len(levels) <= maxLevels:
		g.decimals.file = fileMark
		if !g.options.Rules.Former() {
			g.dates[column] = datesOf(words)
		}
		return grid.Text
	case numbers > len(words):
		for word := range repeats {
			g.strays.admit(column, word)
		}
		return grid.Numbers
	}
	return grid.Unknown
}

func isBoolean(cell string) bool {
	return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
}

// isMissing reports whether a cell is how some tool writes a missing number.
func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "None", `\N`, "-", "?":
		return true
	}
	return false
}

// Names implements [grid.Grid].
func (g *Grid) Names() grid.Header { return g.header }

// Kind is what most of a column's first cells are.
func (g *Grid) Kind(column int) grid.Kind { return g.types[column] }

// read moves to the next row that is not blank.
func (g *Grid) read() error {
	for {
		g.budget.N = source.MaxLine + 4096 // what the csv package reads ahead
		row, err := g.reader.Read()
		syntax, isSyntax := errors.AsType[*csv.ParseError](err)
		switch {
		case g.budget.N <= 0:
			return fmt.Errorf("the row after line %d: %w: is a quote left open?", g.line, source.ErrLongLine)
		case isSyntax && syntax.Line > syntax.StartLine:
			// Not a rowError: skipping it would lose all the rows that it took in.
			return fmt.Errorf("line %d: a quote opens and is not properly closed by line %d", syntax.StartLine+g.skipped, syntax.Line+g.skipped)
		case isSyntax:
			place := fmt.Sprintf("line %d, character %d", syntax.Line+g.skipped, syntax.Column)
			return parse.BadRow(place, errors.New(`a stray quote: put the cell in quotes, and write each " inside it twice`))
		case errors.Is(err, io.EOF):
			return io.EOF
		case err != nil:
			return fmt.Errorf("after line %d: %w", g.line, source.Failure(err))
		}
		line, _ := g.reader.FieldPos(0)
		g.row, g.line = row, line+g.skipped
		if trimCells(row) {
			return nil
		}
	}
}

// Next implements [grid.Grid].
func (g *Grid) Next() (int, error) {
	switch err := cmp.Or(g.strays.fault(maxDoubts), g.read()); {
	case errors.Is(err, io.EOF) && g.totals == 1 && g.lastTotal == g.lastRow:
		return 0, fmt.Errorf("line %d, the last, is a row of totals: delete it", g.lastRow)
	case errors.Is(err, io.EOF):
		return 0, cmp.Or(g.strays.fault(0), err)
	case err != nil:
		return 0, err
	}
	g.lastRow = g.line
	if strings.EqualFold(g.row[0], "total") || strings.EqualFold(g.row[0], "grand total") {
		g.totals, g.lastTotal = g.totals+1, g.line
	}
	// Empty cells past the end do no harm. Nor does a header that ends in a separator.
	shared := min(len(g.row), len(g.header))
	if trimCells(g.row[shared:]) || trimCells(g.header[shared:]) {
		err := fmt.Errorf("the header has %d cells and this row has %d", len(g.header), len(g.row))
		if len(g.row) > len(g.header) {
			err = fmt.Errorf("%w: a cell that holds %q, as a decimal mark or in text, must be in quotes", err, g.reader.Comma)
		}
		return 0, parse.BadLine(g.line, err)
	}
	return g.line, nil
}

// Text implements [grid.Grid].
func (g *Grid) Text(column int) string {
	if column >= len(g.row) {
		return ""
	}
	return g.row[column]
}

// Document implements [grid.Grid].
func (g *Grid) Document(column int) string { return g.Text(column) }

// Number implements [grid.Grid].
func (g *Grid) Number(column int) (float64, bool, error) {
	cell := g.Text(column)
	if isMissing(cell) {
		return 0, false, nil
	}
	value, err := g.decimals.parse(column, cell)
	switch {
	case err == nil:
		return value, true, nil
	case strings.EqualFold(cell, "true"):
		return 1, true, nil
	case strings.EqualFold(cell, "false"):
		return 0, true, nil
	}
	return 0, false, fmt.Errorf("%s %w", parse.Quote(cell), err)
}

// AddFeature implements [grid.Grid].
func (g *Grid) AddFeature(b *feature.Builder, name string, column int) error {
	cell := g.Text(column)
	switch {
	case strings.EqualFold(cell, "true"):
		return b.Number(name, 1)
	case strings.EqualFold(cell, "false"):
		return nil
	case g.types[column] == grid.Text:
		return g.addText(b, name, column)
	}
	value, present, err := g.Number(column)
	switch {
	case present:
		return b.Number(name, value)
	case !errors.Is(err, parse.ErrNotNumber):
		return err
	case g.types[column] == grid.Numbers && !g.strays.count(column, cell):
		err = fmt.Errorf("%w, unlike most of its column: mend it, or list the column in --categorical", err)
		if g.options.SkipBad {
			return err
		}
		g.strays.suspend(column, cell, g.Fault(column, err))
	}
	b.Category(name, cell)
	return nil
}

// addText adds a cell of a column of text. A log whose dates can be read in two
// ways has them as categories. A model that knows them as dates cannot take that.
func (g *Grid) addText(b *feature.Builder, name string, column int) (err error) {
	cell := g.Text(column)
	if d := g.dates[column]; len(d) == 1 || len(d) > 1 && g.options.ContextsOnly {
		cell, err = d.standard(cell)
	}
	b.Category(name, cell)
	return err
}

// Fault implements [grid.Grid].
func (g *Grid) Fault(column int, err error) error {
	return parse.BadRow(fmt.Sprintf("line %d, column %s", g.line, parse.Quote(g.header[column])), err)
}
