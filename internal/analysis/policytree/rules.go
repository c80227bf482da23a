package policytree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis/binning"
)

// region is some leaves that give one action, and the conditions that describe
// them, at most one for each column.
type region struct {
	leaves     []*node
	conditions []condition
	action     int
	share      float64
}

type condition struct {
	column int
	bins   binning.Set
}

func (c condition) fails(bins []uint8) bool { return !c.bins.Has(int(bins[c.column])) }

// setRoot also lists the rules: the leaves, in as few rules and conditions as
// describe them.
func (t *Tree) setRoot(root *node) {
	t.root, t.regions = root, t.regionsOf(root, nil)
	for shorter := true; shorter; {
		shorter = t.joinTwo() || t.dropImplied()
	}
}

func (t *Tree) regionsOf(n *node, path []condition) []region {
	if n.isLeaf() {
		return []region{{[]*node{n}, path, n.action, n.share}}
	}
	return append(t.regionsOf(n.yes, t.narrow(path, n.column, n.bins)), t.regionsOf(n.no, t.narrow(path, n.column, n.bins.Not()))...)
}

func (t *Tree) narrow(path []condition, column int, bins binning.Set) []condition {
	path = slices.Clone(path)
	if i := slices.IndexFunc(path, func(c condition) bool { return c.column == column }); i >= 0 {
		path[i].bins = path[i].bins.And(bins)
		return path
	}
	return append(path, condition{column, bins.And(t.scheme.Columns[column].All())})
}

// joinTwo makes one rule of two that give the same action, if one can say the same.
func (t *Tree) joinTwo() bool {
	for i, a := range t.regions {
		for j, b := range t.regions[:i] {
			if conditions, ok := t.either(b.conditions, a.conditions); ok && a.action == b.action && a.leaves[0].portions == nil && b.leaves[0].portions == nil {
				t.regions[j] = region{slices.Concat(b.leaves, a.leaves), conditions, a.action, a.share + b.share}
				t.regions = slices.Delete(t.regions, i, i+1)
				return true
			}
		}
	}
	return false
}

// either returns the conditions for meeting a or b, if those differ in the bins
// of one column alone.
func (t *Tree) either(a, b []condition) (_ []condition, ok bool) {
	without := func(all, some []condition) []condition {
		return slices.DeleteFunc(slices.Clone(all), func(c condition) bool { return slices.Contains(some, c) })
	}
	onlyA, onlyB := without(a, b), without(b, a)
	if len(onlyA) != 1 || len(onlyB) != 1 || onlyA[0].column != onlyB[0].column {
		return nil, false
	}
	column, bins := &t.scheme.Columns[onlyA[0].column], onlyA[0].bins.Or(onlyB[0].bins)
	if bins == column.All() {
		return without(a, onlyA), true
	}
	joined := slices.Clone(a)
	joined[slices.Index(a, onlyA[0])].bins = bins
	return joined, column.CanDescribe(bins)
}

// dropImplied removes a condition that shuts out no row that its rule's others
// let in, as a country does beside one of its cities.
func (t *Tree) dropImplied() bool {
	for i := range t.regions {
		r := &t.regions[i]
		for j, c := range r.conditions {
			others := slices.Delete(slices.Clone(r.conditions), j, j+1)
			needed := slices.ContainsFunc(t.seen, func(bins []uint8) bool {
				return c.fails(bins) && !slices.ContainsFunc(others, func(other condition) bool { return other.fails(bins) })
			})
			if !needed {
				r.conditions = others
				return true
			}
		}
	}
	return false
}

// see keeps the rows' bins, for dropImplied.
func (t *Tree) see(rows []Row) {
	for _, row := range rows {
		t.seen = append(t.seen, row.Bins)
	}
}

// uses reports whether a rule has a condition on a column.
func (t *Tree) uses(column int) bool {
	return slices.ContainsFunc(t.regions, func(r region) bool {
		return slices.ContainsFunc(r.conditions, func(c condition) bool { return c.column == column })
	})
}

// Rules lists the rules.
func (t *Tree) Rules() (rules []Rule) {
	for _, r := range t.regions {
		symbols, words := make([]string, len(r.conditions)), make([]string, len(r.conditions))
		for i, c := range r.conditions {
			column := &t.scheme.Columns[c.column]
			symbols[i], words[i] = column.Describe(c.bins), column.Words(c.bins)
		}
		rules = append(rules, Rule{cmp.Or(strings.Join(symbols, " and "), Everyone), cmp.Or(strings.Join(words, " and "), Everyone), r.action, r.share, r.leaves[0].portions})
	}
	return rules
}

// RuleOf returns the position, among the Rules, of the one that a row meets.
func (t *Tree) RuleOf(bins []uint8) int {
	leaf := t.root.leafOf(bins)
	return slices.IndexFunc(t.regions, func(r region) bool { return slices.Contains(r.leaves, leaf) })
}
