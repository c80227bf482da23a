// Package parquet reads Parquet files as rows of named columns.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
	"github.com/ballast-bandits/ballast/internal/tempfile"
)

// Grid is a Parquet file, read a page of each column at a time.
type Grid struct {
	header    grid.Header
	columns   []parquetColumn
	temporary *os.File // a copy of a stream, since Parquet is read from its end
	groups    []parquet.RowGroup
	rows      parquet.Rows
	buffer    []parquet.Row
	unread    []parquet.Row
	ended     bool // whether rows has given its last
	row       int
	cells     [][]parquet.Value
}

// guard turns the library's panic on a damaged file into an error.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("damaged Parquet: %v", cause)
	}
}

// Open reads a file's schema.
func Open(s *source.Source) (g *Grid, err error) {
	g = &Grid{buffer: make([]parquet.Row, 64)}
	if err := g.open(s); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *Grid) open(s *source.Source) (err error) {
	defer guard(&err)
	file := s.File
	if info, err := file.Stat(); err != nil || s.Zipped || !info.Mode().IsRegular() {
		if g.temporary, err = tempfile.Create(); err != nil {
			return err
		}
		if _, err := io.Copy(g.temporary, s); err != nil {
			return source.Failure(err)
		}
		file = g.temporary
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	opened, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("damaged Parquet: %w", err)
	}
	for _, field := range opened.Schema().Fields() {
		g.addLeaves(field, field.Name(), 0, false)
	}
	if i := slices.Index(g.header, "__index_level_0__"); i >= 0 { // pandas' name for an index that has none
		g.header[i] = ""
	}
	g.groups = slices.DeleteFunc(slices.Clone(opened.RowGroups()), func(group parquet.RowGroup) bool { return group.NumRows() == 0 })
	g.cells = make([][]parquet.Value, len(g.header))
	return nil
}

// addLeaves names the leaves under node as nested features are named. depth
// counts the lists round it, and element is whether it is directly in one.
func (g *Grid) addLeaves(node parquet.Node, name string, depth int, element bool) {
	var logical format.LogicalTypeValue
	if t := node.Type().LogicalType(); t != nil {
		logical = t.Value
	}
	if _, isMap := logical.(*format.MapType); isMap {
		depth++
	}
	if node.Repeated() {
		depth, element = depth+1, true
	}
	if node.Leaf() {
		g.header, g.columns = append(g.header, name), append(g.columns, parquetColumn{logical, element, depth > 1})
		return
	}
	// A list is a group round a repeated group round the element.
	_, isList := logical.(*format.ListType)
	isWrapper := isList || node.Repeated() && len(node.Fields()) == 1
	for _, field := range node.Fields() {
		if isWrapper {
			g.addLeaves(field, name, depth, element)
		} else {
			g.addLeaves(field, name+"."+field.Name(), depth, false)
		}
	}
}

// Close frees what the grid holds, but leaves its source open.
func (g *Grid) Close() (err error) {
	if g.rows != nil {
		err = g.rows.Close()
	}
	return errors.Join(err, tempfile.Remove(g.temporary))
}

// Names implements [grid.Grid].
func (g *Grid) Names() grid.Header { return g.header }

// Next implements [grid.Grid].
func (g *Grid) Next() (_ int, err error) {
	defer guard(&err)
	for len(g.unread) == 0 {
		if err := g.fill(); err != nil {
			return 0, err
		}
	}
	clear(g.cells)
	g.unread[0].Range(func(column int, values []parquet.Value) bool {
		g.cells[column] = values
		return true
	})
	g.unread = g.unread[1:]
	g.row++
	return g.row, nil
}

func (g *Grid) fill() error {
	if g.ended {
		rows := g.rows
		if g.rows, g.ended = nil, false; rows.Close() != nil {
			return fmt.Errorf("damaged Parquet after row %d", g.row)
		}
	}
	if g.rows == nil {
		if len(g.groups) == 0 {
			return io.EOF
		}
		g.rows, g.groups = g.groups[0].Rows(), g.groups[1:]
	}
	n, err := g.rows.ReadRows(g.buffer)
	if g.unread, g.ended = g.buffer[:n], errors.Is(err, io.EOF) || n == 0; err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("damaged Parquet after row %d: %w", g.row, err)
	}
	return nil
}

// Fault implements [grid.Grid].
func (g *Grid) Fault(column int, err error) error {
	return parse.BadRow(fmt.Sprintf("row %d, column %s", g.row, parse.Quote(g.header[column])), err)
}
