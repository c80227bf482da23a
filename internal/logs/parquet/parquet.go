// Package parquet reads Parquet files as rows of named columns, and writes
// plain tables. Only the columns that are asked for are decoded.
package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
	"github.com/ballast-bandits/ballast/internal/logs/tempfile"
)

// Grid is a Parquet file, read a page of each column at a time.
type Grid struct {
	root      *node
	header    grid.Header
	columns   []*node
	temporary *os.File // a copy of a stream, since Parquet is read from its end
	row, rows int
	// err is a fault of the file or of a whole column. It outranks the fault
	// that the caller then finds in a cell, as no skipping of rows mends it.
	err error
}

// Open reads a file's schema. former gives its values the meanings of [feature.Rules.Former].
func Open(s *source.Source, former bool) (*Grid, error) {
	g := new(Grid)
	if err := g.open(s, former); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *Grid) open(s *source.Source, former bool) (err error) {
	stored := s.File
	if info, err := stored.Stat(); err != nil || s.Zipped || !info.Mode().IsRegular() {
		if g.temporary, err = tempfile.Create(); err != nil {
			return err
		}
		if _, err := io.Copy(g.temporary, s); err != nil {
			return source.Failure(err)
		}
		stored = g.temporary
	}
	file, err := openFile(stored)
	if err != nil {
		return err
	}
	for _, group := range file.Metadata().RowGroups {
		g.rows += int(group.NumRows)
	}
	if g.root, err = readSchema(file, former); err != nil {
		return err
	}
	if !former {
		if err := applyArrow(file, g.root); err != nil {
			return err
		}
	}
	applyPandas(file, g.root, former)
	for _, field := range g.root.children {
		g.addColumns(field, field.name)
	}
	return nil
}

// addColumns makes a column of each field of a group, and one of anything else.
func (g *Grid) addColumns(n *node, name string) {
	if n.shape != structShape || n.repeated || n.kind == grid.Index {
		g.header, g.columns = append(g.header, name), append(g.columns, n)
		return
	}
	for _, field := range n.children {
		g.addColumns(field, name+"."+field.name)
	}
}

// Close frees what the grid holds, but leaves its source open.
func (g *Grid) Close() (err error) {
	if g.root != nil {
		for _, l := range g.root.leaves {
			err = errors.Join(err, l.close())
		}
	}
	return errors.Join(err, tempfile.Remove(g.temporary))
}

// Names implements [grid.Grid].
func (g *Grid) Names() grid.Header { return g.header }

// Kind implements [grid.Grid].
func (g *Grid) Kind(column int) grid.Kind { return g.columns[column].kind }

// Next implements [grid.Grid].
func (g *Grid) Next() (int, error) {
	if g.err != nil || g.row >= g.rows {
		return 0, cmp.Or(g.err, io.EOF)
	}
	g.row++
	return g.row, nil
}

// value returns what a node holds in the current row.
func (g *Grid) value(n *node, name string) any {
	if g.err != nil {
		return nil
	}
	value, err := n.read(g.row)
	if err != nil {
		g.err = fmt.Errorf("row %d, column %s: %w", g.row, parse.Quote(name), err)
	}
	return value
}

// Text implements [grid.Grid].
func (g *Grid) Text(column int) string { return textOf(g.value(g.columns[column], g.header[column])) }

// Document implements [grid.Grid].
func (g *Grid) Document(column int) string {
	value := g.value(g.columns[column], g.header[column])
	if list, isList := value.([]any); isList {
		return string(appendJSON(nil, list))
	}
	return textOf(value)
}

// Number implements [grid.Grid].
func (g *Grid) Number(column int) (float64, bool, error) {
	switch value := plain(g.value(g.columns[column], g.header[column])).(type) {
	case nil:
		return 0, false, nil
	case float64:
		return value, true, nil
	case bool, string:
		text := textOf(value)
		if number, ok := parse.Quantity(text); ok {
			return number, true, nil
		}
		return 0, false, fmt.Errorf("%s %w", parse.Quote(text), parse.ErrNotNumber)
	}
	return 0, false, errors.New("it is a list or a map, and not a number")
}

// AddFeature implements [grid.Grid].
func (g *Grid) AddFeature(b *feature.Builder, name string, column int) error {
	if g.Kind(column) == grid.Text {
		b.Category(name, g.Text(column))
		return nil
	}
	return b.Add(name, plain(g.value(g.columns[column], g.header[column])))
}

// Fault implements [grid.Grid].
func (g *Grid) Fault(column int, err error) error {
	return cmp.Or(g.err, parse.BadRow(fmt.Sprintf("row %d, column %s", g.row, parse.Quote(g.header[column])), err))
}
