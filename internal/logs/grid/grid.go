// Package grid makes logs and tables of rows with named columns, which CSV and
// Parquet both are.
package grid

import (
	"errors"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

var errNoValue = errors.New("it has no value: write the number that it stands for")

// Kind is what a column holds.
type Kind uint8

// The kinds of column.
const (
	Unknown Kind = iota // it is empty, or mixed
	Numbers
	Text
	Nested // lists, maps or documents, whose features are named column.part
	Index  // a data frame's labels for its rows, which are no features unless they are asked for
)

func (k Kind) String() string {
	return [...]string{"anything", "numbers", "text", "nested values", "an index"}[k]
}

// Grid is a file of rows and named columns. Its methods read the current row,
// and their errors leave it to the caller to name the place.
type Grid interface {
	Names() Header
	// Kind tells what a column holds.
	Kind(column int) Kind
	// Next moves to the next row, and returns its line or io.EOF.
	Next() (line int, err error)
	// Text returns a cell as a name, or "" if it is empty.
	Text(column int) string
	// Document is Text, but gives a list or a map as JSON.
	Document(column int) string
	// Number returns a cell as a number, and whether the cell has a value.
	Number(column int) (value float64, present bool, err error)
	// AddFeature adds a cell as what it seems to be: number, boolean or category.
	AddFeature(b *feature.Builder, name string, column int) error
	// Fault places an error in the current row.
	Fault(column int, err error) error
}

// readNumber returns a cell that must hold a number which passes check.
func readNumber(g Grid, column int, check func(float64) error) (float64, error) {
	value, present, err := g.Number(column)
	switch {
	case err != nil:
	case !present:
		err = errNoValue
	default:
		err = check(value)
	}
	if err != nil {
		return 0, g.Fault(column, err)
	}
	return value, nil
}

// readVariance returns a cell's variance, or nil if it is empty or column is -1.
func readVariance(g Grid, column int) (*float64, error) {
	if column < 0 {
		return nil, nil
	}
	if _, present, err := g.Number(column); err == nil && !present {
		return nil, nil
	}
	variance, err := readNumber(g, column, parse.CheckVariance)
	return &variance, err
}
