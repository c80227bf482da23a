// Package binning turns contexts into rows of small numbers, one for each
// feature, and turns sets of those numbers back into words such as "age > 41".
package binning

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const (
	// MaxBins bounds a column's bins.
	MaxBins = 128
	// MaxColumns keeps the most common features of a wide log.
	MaxColumns    = 200
	maxCategories = 40
	// A feature or category needs this share of the sample to be told apart.
	minShare = 0.005
)

// Column is the bins of one feature. Bin 0 holds the rows that lack it, and
// those whose category is too rare for a bin of its own.
type Column struct {
	// Name is the feature's. Where a row may have several categories under one
	// name, each is a column, and they share the Name.
	Name string

	tag        string    // the one category whose presence this column shows
	categories []string  // bin i+1 holds categories[i]
	cuts       []float64 // bin i+1 holds the numbers up to cuts[i], and the last bin the rest
	levels     []float64 // the distinct numbers, if there are at most two
	gaps       bool      // some of the sample fell in bin 0
	rows       int       // of the sample, that have the feature
}

// Bins counts the column's bins.
func (c *Column) Bins() int {
	if c.Ordered() {
		return len(c.cuts) + 2
	}
	return len(c.categories) + 1
}

// Ordered reports whether the bins from 1 on are ranges of a number, in order.
func (c *Column) Ordered() bool { return c.categories == nil }

// Scheme is the columns of a log.
type Scheme struct {
	Columns []Column
	places  map[uint64]place // by the key of a feature
}

// place is a feature's column and, unless it is a number, its bin.
type place struct {
	column int
	bin    uint8
}

// observed is what a sample holds under one name.
type observed struct {
	numbers    []float64
	numberKey  uint64
	counts     map[feature.Item]int // of each category
	lastRow    int                  // from 1
	multivalue bool
}

// Fit chooses bins for a random sample of contexts, less the named features.
func Fit(sample []*feature.Set, without []string) *Scheme {
	names := observe(sample)
	type candidate struct {
		Column
		keys []uint64
	}
	var candidates []candidate
	least := max(2, int(minShare*float64(len(sample))))
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if slices.Contains(without, name) {
			continue
		}
		o := names[name]
		if len(o.numbers) >= least {
			candidates = append(candidates, candidate{numeric(name, o.numbers), []uint64{o.numberKey}})
		}
		all := candidate{Column: Column{Name: name}}
		for _, item := range o.commonCategories(least) {
			if count := o.counts[item]; o.multivalue {
				candidates = append(candidates, candidate{Column{Name: name, tag: item.Category, categories: []string{item.Category}, rows: count}, []uint64{item.Key}})
			} else {
				all.categories, all.keys, all.rows = append(all.categories, item.Category), append(all.keys, item.Key), all.rows+count
			}
		}
		if all.rows > 0 {
			candidates = append(candidates, all)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.rows - a.rows })
	s := &Scheme{places: map[uint64]place{}}
	for _, c := range candidates {
		c.gaps = c.rows < len(sample)
		if len(s.Columns) == MaxColumns || !c.gaps && c.Bins() == 2 {
			continue
		}
		for i, key := range c.keys {
			s.places[key] = place{len(s.Columns), uint8(i + 1)}
		}
		s.Columns = append(s.Columns, c.Column)
	}
	return s
}

func observe(sample []*feature.Set) map[string]*observed {
	names := map[string]*observed{}
	for row, context := range sample {
		for _, item := range context.Items() {
			o := names[item.Name]
			if o == nil {
				o = new(observed)
				names[item.Name] = o
			}
			if item.Category == "" {
				o.numbers, o.numberKey = append(o.numbers, item.Value), item.Key
				continue
			}
			if o.counts == nil {
				o.counts = map[feature.Item]int{}
			}
			item.Value = 1
			o.counts[item]++
			o.multivalue, o.lastRow = o.multivalue || o.lastRow == row+1, row+1
		}
	}
	return names
}

// commonCategories returns the most common ones, in order of name.
func (o *observed) commonCategories(least int) []feature.Item {
	byName := func(a, b feature.Item) int { return strings.Compare(a.Category, b.Category) }
	items := slices.DeleteFunc(slices.Collect(maps.Keys(o.counts)), func(item feature.Item) bool { return o.counts[item] < least })
	slices.SortFunc(items, func(a, b feature.Item) int { return cmp.Or(o.counts[b]-o.counts[a], byName(a, b)) })
	items = items[:min(len(items), maxCategories)]
	slices.SortFunc(items, byName)
	return items
}

// numeric cuts at each value if there are few, and otherwise at round numbers
// near evenly spaced quantiles.
func numeric(name string, values []float64) Column {
	const ranges = 100
	slices.Sort(values)
	c, distinct := Column{Name: name, rows: len(values)}, slices.Compact(slices.Clone(values))
	if len(distinct) <= 2 {
		c.levels = distinct
	}
	if len(distinct) <= ranges {
		c.cuts = distinct[:len(distinct)-1]
		return c
	}
	for i := range ranges - 1 {
		low, high := values[(2*i+1)*len(values)/(2*ranges)], values[(2*i+3)*len(values)/(2*ranges)]
		c.cuts = append(c.cuts, roundest(low, high))
	}
	c.cuts = slices.Compact(c.cuts)
	return c
}

// roundest returns a number from low to high that has few digits.
func roundest(low, high float64) float64 {
	if low <= 0 && high >= 0 {
		return 0
	}
	for digits := 1; digits < 17; digits++ {
		if v := toDigits(low/2+high/2, digits); v >= low && v <= high {
			return v
		}
	}
	return low
}

// Encode returns the context's bin in each column.
func (s *Scheme) Encode(context *feature.Set) []uint8 {
	bins := make([]uint8, len(s.Columns))
	s.Read(context, bins, make([]float64, len(bins)))
	return bins
}

// Read sets the context's bin and value in each column. Both are 0 where it
// lacks the feature.
func (s *Scheme) Read(context *feature.Set, bins []uint8, values []float64) {
	clear(bins)
	clear(values)
	for _, item := range context.Items() {
		p, ok := s.places[item.Key]
		if !ok {
			continue
		}
		bins[p.column], values[p.column] = p.bin+uint8(countBelow(s.Columns[p.column].cuts, item.Value)), item.Value
	}
}

// countBelow is a binary search without the branches, which random values defeat.
func countBelow(cuts []float64, value float64) (count int) {
	for size := len(cuts); size > 0; size /= 2 {
		count += (size - size/2) * isBelow(cuts[count+size-size/2-1], value)
	}
	return count
}

func isBelow(a, b float64) int {
	if a < b {
		return 1
	}
	return 0
}
