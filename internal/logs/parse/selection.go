package parse

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast/internal/feature"
)

// Selection applies --context, --ignore and --categorical to the formats that
// have no header. A name covers all that is nested under it.
type Selection struct {
	keep, drop, categorical []string
	Cluster                 string
	Met                     map[string]bool // the listed names that some row had
	builder                 feature.Builder
}

// NewSelection returns the selection that options ask for.
func NewSelection(options Options) *Selection {
	drop := options.Ignore
	if options.Cluster != "" {
		drop = append(slices.Clip(drop), options.Cluster)
	}
	return &Selection{keep: options.Context, drop: drop, categorical: options.Categorical, Cluster: options.Cluster, Met: map[string]bool{}}
}

func (s *Selection) covers(listed []string, name string) bool {
	covered := false
	for _, parent := range listed {
		n := len(parent)
		if len(name) >= n && strings.EqualFold(name[:n], parent) && (len(name) == n || name[n] == '.' || name[n] == '=') {
			s.Met[parent], covered = true, true
		}
	}
	return covered
}

// Context returns what is selected of the features in b.
func (s *Selection) Context(b *feature.Builder) *feature.Set {
	if len(s.keep)+len(s.drop)+len(s.categorical) == 0 {
		return b.Set()
	}
	s.builder.Reset()
	for _, item := range b.Items() {
		kept, isCode := len(s.keep) == 0 || s.covers(s.keep, item.Name), s.covers(s.categorical, item.Name)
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
	if len(s.categorical) == 0 {
		return
	}
	for name, value := range features {
		switch v := value.(type) {
		case map[string]any:
			s.Categorize(prefix+name+".", v)
		case float64:
			if s.covers(s.categorical, prefix+name) {
				features[name] = FormatCode(v)
			}
		}
	}
}

// ClusterOf returns the cluster that the features in b name, or 0.
func (s *Selection) ClusterOf(b *feature.Builder) uint64 {
	if s.Cluster == "" {
		return 0
	}
	for _, item := range b.Items() {
		if s.covers([]string{s.Cluster}, item.Name) {
			return feature.Cross(item.Key, math.Float64bits(item.Value))
		}
	}
	return 0
}

// CheckMet, at the end of a file, reports a listed name that no row has had.
func (s *Selection) CheckMet() error {
	for _, name := range slices.Concat(s.keep, s.drop, s.categorical) {
		switch {
		case s.Met[name]:
		case name == s.Cluster:
			return fmt.Errorf("no row has a key or a feature named %q, for --cluster to group by", name)
		default:
			return fmt.Errorf("no row has a feature named %q: write a nested or namespaced one as parent.name", name)
		}
	}
	return nil
}

// FormatCode spells a number that stands for a category.
func FormatCode(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
