package binning

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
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

// phrases are the formats of conditions. Each takes a name, and then its values.
type phrases struct {
	is, isNot, in, notIn, atMost, over, between string
	number                                      func(float64) string
}

var (
	symbols = phrases{"%s = %s", "%s != %s", "%s in (%s)", "%s not in (%s)", "%s <= %s", "%s > %s", "%s > %s and %[1]s <= %[3]s", format}
	words   = phrases{"%s is %s", "%s is not %s", "%s is one of (%s)", "%s is none of (%s)", "%s is at most %s", "%s is over %s", "%s is over %s and at most %s", format}
	dates   = phrases{is: "%s is %s", atMost: "%s is no later than %s", over: "%s is after %s", between: "%s is after %s and no later than %s", number: formatDate}

	dateName = regexp.MustCompile(`(?i)date|time|day|since|joined|created|signup|(^|[^a-z])(at|on|ts)$`)
)

// Describe gives a set of the column's bins as a condition, such as "age > 41".
// If the column is ordered, the bins other than 0 must be neighbours.
func (c *Column) Describe(bins Set) string { return c.describe(bins, &symbols) }

// Words is [Column.Describe] without symbols: "age is over 41".
func (c *Column) Words(bins Set) string {
	if c.isDate() {
		return c.describe(bins, &dates)
	}
	return c.describe(bins, &words)
}

// isDate reports whether the column looks like a date, which is read as seconds since 1970.
func (c *Column) isDate() bool {
	const year1990, year2100 = 631152000, 4102444800
	return len(c.cuts) > 0 && c.cuts[0] > year1990 && c.cuts[len(c.cuts)-1] < year2100 && dateName.MatchString(c.Name)
}

func formatDate(seconds float64) string {
	return strings.TrimSuffix(time.Unix(int64(seconds), 0).UTC().Format(time.DateTime), " 00:00:00")
}

func (c *Column) describe(bins Set, say *phrases) string {
	switch {
	case c.Ordered():
		return c.describeRange(bins, say)
	case c.tag != "" && bins.Has(1):
		return c.Name + " has " + c.tag
	case c.tag != "":
		return c.Name + " lacks " + c.tag
	}
	listed, negated := c.listing(bins)
	one, several := say.is, say.in
	if negated {
		one, several = say.isNot, say.notIn
	}
	return fmt.Sprintf(either(len(listed) == 1, one, several), c.Name, strings.Join(listed, ", "))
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

func (c *Column) describeRange(bins Set, say *phrases) string {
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
		text = fmt.Sprintf(say.is, c.Name, say.number(c.levels[first-1]))
	case first == 1 && last == top:
		return c.Name + " is given"
	case first == 1:
		text = fmt.Sprintf(say.atMost, c.Name, say.number(c.cuts[last-1]))
	case last == top:
		text = fmt.Sprintf(say.over, c.Name, say.number(c.cuts[first-2]))
	default:
		text = fmt.Sprintf(say.between, c.Name, say.number(c.cuts[first-2]), say.number(c.cuts[last-1]))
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
