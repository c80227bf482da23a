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

// require is find for a column that the flag named, or would name.
func (h Header) require(name, flag string) (int, error) {
	column, err := h.find(name)
	if err == nil && column < 0 {
		err = fmt.Errorf("no column is named %q: give %s one of the columns found: %s", name, flag, h)
	}
	return column, err
}

func (h Header) String() string { return parse.QuoteAll(h) }

// contextColumn is a column that becomes a feature.
type contextColumn struct {
	index       int
	name        string
	categorical bool
}

// contextColumns picks the columns that options lists or, if it lists none,
// all those that have a name and no other role.
func contextColumns(h Header, hasRole func(column int) bool, options parse.Options) ([]contextColumn, error) {
	listed := func(names []string, flag string) (map[int]string, error) {
		found := map[int]string{}
		for _, name := range names {
			column, err := h.require(name, flag)
			if err != nil {
				return nil, err
			}
			found[column] = name
		}
		return found, nil
	}
	chosen, err := listed(options.Context, "--context")
	if err != nil {
		return nil, err
	}
	ignored, err := listed(options.Ignore, "--ignore")
	if err != nil {
		return nil, err
	}
	categorical, err := listed(options.Categorical, "--categorical")
	if err != nil {
		return nil, err
	}
	var columns []contextColumn
	taken := map[string]bool{}
	for i, name := range h {
		spelling, isChosen := chosen[i]
		_, isIgnored := ignored[i]
		switch {
		case isChosen && hasRole(i):
			return nil, fmt.Errorf("column %q is not known before deciding: take it out of --context", name)
		case isIgnored, hasRole(i), name == "", len(chosen) > 0 && !isChosen:
			continue
		case taken[name]:
			return nil, fmt.Errorf("more than one column is named %q: rename all but one", name)
		case isChosen:
			name = spelling
		}
		taken[name] = true
		_, isCategorical := categorical[i]
		columns = append(columns, contextColumn{i, name, isCategorical})
	}
	return columns, nil
}
