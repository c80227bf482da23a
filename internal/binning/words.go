package binning

import (
	"math"
	"strconv"
	"strings"
)

// Set is some of a column's bins.
type Set [MaxBins / 64]uint64

// Has reports whether the bin is in s.
func (s Set) Has(bin int) bool { return s[bin/64]>>(bin%64)&1 == 1 }

// With returns s and one more bin.
func (s Set) With(bin int) Set {
	s[bin/64] |= 1 << (bin % 64)
	return s
}

// Not returns all the other bins.
func (s Set) Not() Set { return Set{^s[0], ^s[1]} }

// And returns the bins that are in both.
func (s Set) And(other Set) Set { return Set{s[0] & other[0], s[1] & other[1]} }

// Or returns the bins that are in either.
func (s Set) Or(other Set) Set { return Set{s[0] | other[0], s[1] | other[1]} }

// All returns the bins that words tell apart. Bin 0 is one only if some of the
// sample fell in it.
func (c *Column) All() (all Set) {
	for bin := range c.Bins() {
		if bin > 0 || c.gaps {
			all = all.With(bin)
		}
	}
	return all
}

// CanDescribe reports whether a set is one that Describe takes.
func (c *Column) CanDescribe(bins Set) bool {
	runs := 0
	for bin := 1; bin < c.Bins(); bin++ {
		if bins.Has(bin) && (bin == 1 || !bins.Has(bin-1)) {
			runs++
		}
	}
	return runs <= 1 || !c.Ordered()
}

// Describe puts a set of the column's bins into words. If the column is
// ordered, the bins other than 0 must be neighbours.
func (c *Column) Describe(bins Set) string {
	switch {
	case c.Ordered():
		return c.describeRange(bins)
	case c.tag != "" && bins.Has(1):
		return c.Name + " has " + c.tag
	case c.tag != "":
		return c.Name + " lacks " + c.tag
	}
	listed, negated := c.listing(bins)
	if negated {
		return c.Name + membership(listed, " != ", " not in ")
	}
	return c.Name + membership(listed, " = ", " in ")
}

// listing returns the categories that a set has or, if that says it better, lacks.
func (c *Column) listing(bins Set) (categories []string, negated bool) {
	var in, out []string
	for i, category := range c.categories {
		if bins.Has(i + 1) {
			in = append(in, category)
		} else {
			out = append(out, category)
		}
	}
	if c.gaps && bins.Has(0) || !c.gaps && len(in) > max(len(out), 1) && len(out) > 0 {
		return out, true
	}
	return in, false
}

func membership(categories []string, one, several string) string {
	if len(categories) == 1 {
		return one + categories[0]
	}
	return several + "(" + strings.Join(categories, ", ") + ")"
}

// span returns a set's first and last bins other than 0, or 0 if it has none.
func (c *Column) span(bins Set) (first, last int) {
	for bin := c.Bins() - 1; bin > 0; bin-- {
		if bins.Has(bin) {
			first, last = bin, max(last, bin)
		}
	}
	return first, last
}

// isFlag reports whether the feature is a boolean: 1 if true, and missing if false.
func (c *Column) isFlag() bool { return len(c.levels) == 1 && c.levels[0] == 1 }

func (c *Column) describeRange(bins Set) string {
	first, last := c.span(bins)
	flag := c.isFlag()
	var text string
	switch top := c.Bins() - 1; {
	case first == 0 && flag:
		return c.Name + " is not set"
	case flag && !bins.Has(0):
		return c.Name + " is set"
	case first == 0:
		return c.Name + " is missing"
	case first == last && c.levels != nil:
		text = c.Name + " = " + format(c.levels[first-1])
	case first == 1 && last == top:
		return c.Name + " is given"
	case first == 1:
		text = c.Name + " <= " + format(c.cuts[last-1])
	case last == top:
		text = c.Name + " > " + format(c.cuts[first-2])
	default:
		text = c.Name + " > " + format(c.cuts[first-2]) + " and " + c.Name + " <= " + format(c.cuts[last-1])
	}
	if c.gaps && bins.Has(0) {
		return "(" + text + " or missing)"
	}
	return text
}

func format(v float64) string {
	if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e15) {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

func toDigits(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64) // it was just formatted
	return rounded
}
