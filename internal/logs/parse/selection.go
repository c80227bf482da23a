package parse

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Selection applies the options that list names to a row's features. A name
// covers all that is nested under it. One Selection serves all parts of a log.
type Selection struct {
	options Options
	drop    []string
	met     map[string]bool // the listed names that some row had
	builder feature.Builder
}

// NewSelection returns the selection that options ask for.
func NewSelection(options Options) *Selection {
	drop := options.Ignore
	if options.Cluster != "" {
		drop = append(slices.Clip(drop), options.Cluster)
	}
	return &Selection{options: options, drop: drop, met: map[string]bool{}}
}

// Meet records that the file has a column or key of a listed name.
func (s *Selection) Meet(name string) { s.met[name] = true }

func (s *Selection) covers(listed []string, name string) bool {
	covered := false
	for _, parent := range listed {
		if Covers(parent, name) {
			s.met[parent], covered = true, true
		}
	}
	return covered
}

// Context returns what is selected of the features in b.
func (s *Selection) Context(b *feature.Builder) *feature.Set {
	o := &s.options
	if len(o.Context)+len(s.drop)+len(o.Categorical)+len(o.Aside) == 0 {
		return b.Set()
	}
	s.builder.Reset()
	for _, item := range b.Items() {
		kept, isCode := s.covers(o.Context, item.Name), s.covers(o.Categorical, item.Name)
		if len(o.Context) == 0 {
			cell, _ := s.cellOf(item)
			kept = cell.Name == ""
		}
		switch {
		case s.covers(s.drop, item.Name), !kept:
		case isCode && item.Category == "" && !strings.Contains(item.Name, "="):
			s.builder.Category(item.Name, FormatCode(item.Value))
		default:
			PutBack(&s.builder, item)
		}
	}
	return s.builder.Set()
}

// Apply gives an event its context from the features in b, with the cluster and
// the cells that the reader has not found elsewhere in the row.
func (s *Selection) Apply(e *Event, b *feature.Builder) {
	if e.Cluster == 0 {
		e.Cluster = s.clusterOf(b)
	}
	if len(s.options.Aside) > 0 {
		s.setAside(e, b)
	}
	e.Context = s.Context(b)
}

func (s *Selection) setAside(e *Event, b *feature.Builder) {
	given := make([]string, len(e.Aside))
	for i, cell := range e.Aside {
		_, given[i] = AsideName(s.options.Aside, cell.Name)
		s.Meet(given[i])
	}
	for _, item := range b.Items() {
		if cell, name := s.cellOf(item); name != "" && !slices.Contains(given, name) {
			e.Aside = append(e.Aside, cell)
			s.Meet(name)
		}
	}
}

// cellOf returns a feature as a cell, and the listed name that sets it aside.
func (s *Selection) cellOf(item feature.Item) (cell Cell, name string) {
	for _, name := range s.options.Aside {
		rest, ok := cutName(item.Name, name)
		switch {
		case !ok:
		case strings.HasPrefix(rest, "="):
			return Cell{name, rest[1:]}, name
		case rest == "":
			return Cell{name, cmp.Or(item.Category, FormatCode(item.Value))}, name
		case rest[0] == '.', rest[0] == ':':
			return Cell{name + ":" + rest[1:], cmp.Or(item.Category, FormatCode(item.Value))}, name
		}
	}
	return Cell{}, ""
}

// PutBack adds an item that has come out of a builder, and so needs no check.
func PutBack(b *feature.Builder, item feature.Item) {
	if item.Category != "" && item.Value == 1 {
		b.Category(item.Name, item.Category)
	} else {
		_ = b.Number(item.Label(), item.Value)
	}
}

// Categorize turns the listed numbers among an action's features into categories.
func (s *Selection) Categorize(prefix string, features map[string]any) {
	if len(s.options.Categorical) == 0 {
		return
	}
	for name, value := range features {
		switch v := value.(type) {
		case map[string]any:
			s.Categorize(prefix+name+".", v)
		case float64:
			if s.covers(s.options.Categorical, prefix+name) {
				features[name] = FormatCode(v)
			}
		}
	}
}

// clusterOf returns the cluster that the features in b name, or 0.
func (s *Selection) clusterOf(b *feature.Builder) uint64 {
	if s.options.Cluster == "" {
		return 0
	}
	for _, item := range b.Items() {
		if s.covers([]string{s.options.Cluster}, item.Name) {
			return feature.Cross(item.Key, math.Float64bits(item.Value))
		}
	}
	return 0
}

// CheckMet reports, at the end of a log, a listed name that no row has had.
// Contexts to decide on need not have what training ignored or took for codes.
func (s *Selection) CheckMet() error {
	o := &s.options
	needed := slices.Concat(o.Context, o.Aside)
	if !o.ContextsOnly {
		needed = slices.Concat(needed, s.drop, o.Categorical)
	}
	for _, name := range needed {
		switch {
		case s.met[name]:
		case name == o.Cluster:
			return fmt.Errorf("no row has a key or a feature named %q, for --cluster to group by", name)
		case slices.Contains(o.Aside, name):
			return fmt.Errorf("no row has a key or a feature named %q", name)
		default:
			return fmt.Errorf("no row has a feature named %q: write a nested or namespaced one as parent.name", name)
		}
	}
	return nil
}

// FormatCode spells a number that stands for a category.
func FormatCode(value float64) string { return feature.FormatCode(value) }
