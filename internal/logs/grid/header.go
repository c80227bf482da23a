package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Header is the names of a grid's columns.
type Header []string

// find returns the column of a name in any letter case, or -1.
func (h Header) find(name string) (int, error) {
	for _, same := range []func(string) bool{
		func(other string) bool { return other == name },
		func(other string) bool { return strings.EqualFold(other, name) },
	} {
		switch parse.CountFunc(h, same) {
		case 0:
		case 1:
			return slices.IndexFunc(h, same), nil
		default:
			return -1, fmt.Errorf("more than one column is named %q: rename all but one", name)
		}
	}
	return -1, nil
}

// group returns the column of a name or, if there is none, those nested under it.
func (h Header) group(name string) (columns []int, err error) {
	if column, err := h.find(name); err != nil || column >= 0 {
		return []int{column}, err
	}
	for i, other := range h {
		if parse.Covers(name, other) && other[len(name)] == '.' {
			columns = append(columns, i)
		}
	}
	return columns, nil
}

// require is find for a column that the flag named, or would name.
func (h Header) require(name, flag string) (int, error) {
	column, err := h.find(name)
	if err == nil && column < 0 {
		err = h.missing(name, flag)
	}
	return column, err
}

func (h Header) missing(name, flag string) error {
	return fmt.Errorf("no column is named %q: give %s one of the columns found: %s", name, flag, h)
}

func (h Header) String() string { return parse.QuoteAll(h) }
