package binning

import (
	"fmt"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis/sqltext"
)

// SQL says what [Column.Describe] does as a condition, in which NULL is a
// missing value. It may be joined to others by AND.
func (c *Column) SQL(w *sqltext.Writer, bins Set) string {
	name := w.Name(c.Name)
	switch {
	case c.Ordered():
		return c.rangeSQL(name, bins)
	case c.tag != "":
		return fmt.Sprintf("COALESCE(array_position(%s, %s), 0) %s 0", name, sqltext.Text(c.tag), either(bins.Has(1), ">", "="))
	}
	listed, negated := c.listing(bins)
	texts := make([]string, len(listed))
	for i, category := range listed {
		texts[i] = sqltext.Text(category)
	}
	list := strings.Join(texts, ", ")
	switch {
	case negated:
		return fmt.Sprintf("(%s NOT IN (%s) OR %[1]s IS NULL)", name, list)
	case len(listed) == 1:
		return name + " = " + list
	}
	return fmt.Sprintf("%s IN (%s)", name, list)
}

func (c *Column) rangeSQL(name string, bins Set) string {
	first, last := c.span(bins)
	literal := sqltext.Number
	if c.isDate() {
		literal = sqltext.Timestamp
	}
	var bounds []string
	if first > 1 {
		bounds = append(bounds, name+" > "+literal(c.cuts[first-2]))
	}
	if first > 0 && last < c.Bins()-1 {
		bounds = append(bounds, name+" <= "+literal(c.cuts[last-1]))
	}
	missing := c.gaps && bins.Has(0)
	switch {
	case c.isFlag(): // a boolean, or a number that is 1
		return fmt.Sprintf("COALESCE(CAST(%s AS INTEGER), 0) %s 0", name, either(first == 0, "=", "<>"))
	case bounds == nil:
		return name + either(first == 0, " IS NULL", " IS NOT NULL")
	case missing:
		return fmt.Sprintf("(%s OR %s IS NULL)", strings.Join(bounds, " AND "), name)
	}
	return strings.Join(bounds, " AND ")
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}
