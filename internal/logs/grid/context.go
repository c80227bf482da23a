package grid

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// contextColumn is a column that becomes a feature.
type contextColumn struct {
	index       int
	name        string
	categorical bool
}

// contextReader turns the columns that have no other role into features.
type contextReader struct {
	grid      Grid
	columns   []contextColumn
	selection *parse.Selection
	inner     bool // whether the options name something inside a nested column
	builder   feature.Builder
}

// listing is a flag that lists columns.
type listing struct {
	flag     string
	names    []string
	optional bool           // whether the file may lack one
	columns  map[int]string // each named column, as the flag spells it
	within   map[int]bool   // the nested columns of which it names a part
}

// choose picks the columns that o lists or, if it lists none, all those that
// have a name and no other role.
func (c *contextReader) choose(o parse.Options, hasRole, isAside func(column int) bool) error {
	chosen := &listing{flag: "--context", names: o.Context}
	ignored := &listing{flag: "--ignore", names: o.Ignore, optional: o.ContextsOnly || o.InParts}
	codes := &listing{flag: "--categorical", names: o.Categorical, optional: o.ContextsOnly}
	if err := cmp.Or(c.resolve(chosen), c.resolve(ignored), c.resolve(codes)); err != nil {
		return err
	}
	taken := map[string]bool{}
	for i, name := range c.grid.Names() {
		spelling, isChosen := chosen.columns[i]
		switch wanted := isChosen || chosen.within[i] || len(o.Context) == 0 && !isAside(i) && c.grid.Kind(i) != Index; {
		case isChosen && hasRole(i):
			return fmt.Errorf("column %q is not known before deciding: take it out of --context", name)
		case !wanted, ignored.columns[i] != "", hasRole(i), name == "":
			continue
		case taken[name]:
			return fmt.Errorf("more than one column is named %q: rename all but one", name)
		}
		taken[name] = true
		if spelling == "" {
			spelling = knownSpelling(name, c.grid.Names(), o.Known)
		}
		isCode := codes.columns[i] != "" || o.Rules.IsCategorical(spelling)
		if isCode && c.grid.Kind(i) == Nested {
			isCode, c.inner = false, true
		}
		c.columns = append(c.columns, contextColumn{i, spelling, isCode})
	}
	return nil
}

// knownSpelling returns a column's name in the letter case that a model knows it
// by, unless another column has that already.
func knownSpelling(name string, h Header, known Header) string {
	if i, _ := known.find(name); i >= 0 && !slices.Contains(h, known[i]) {
		return known[i]
	}
	return name
}

func (c *contextReader) resolve(l *listing) error {
	h := c.grid.Names()
	l.columns, l.within = map[int]string{}, map[int]bool{}
	for _, name := range l.names {
		columns, err := h.group(name)
		if err != nil {
			return err
		}
		for _, column := range columns {
			l.columns[column] = name + h[column][min(len(name), len(h[column])):]
			c.selection.Meet(name)
		}
		switch outer := c.enclosing(name); {
		case len(columns) > 0:
		case outer >= 0:
			l.within[outer], c.inner = true, true
		case !l.optional:
			return h.missing(name, l.flag)
		}
	}
	return nil
}

// enclosing returns the nested column that a feature would come from, or -1.
func (c *contextReader) enclosing(name string) int {
	for i, outer := range c.grid.Names() {
		if c.grid.Kind(i) == Nested && parse.Covers(outer, name) {
			return i
		}
	}
	return -1
}

// read gives e the context of the current row.
func (c *contextReader) read(e *parse.Event) error {
	b := &c.builder
	b.Reset()
	for _, column := range c.columns {
		if column.categorical {
			b.Category(column.name, parse.Code(c.grid.Text(column.index)))
		} else if err := c.grid.AddFeature(b, column.name, column.index); err != nil {
			return c.grid.Fault(column.index, err)
		}
	}
	if c.inner {
		c.selection.Apply(e, b)
	} else {
		e.Context = b.Set()
	}
	return nil
}
