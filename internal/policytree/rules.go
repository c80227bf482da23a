package policytree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/binning"
)

// region is the rows that meet some conditions, at most one for each column.
type region struct {
	conditions []condition
	action     int
	share      float64
}

type condition struct {
	column int
	bins   binning.Set
}

// setRoot also lists the rules: the leaves, with any two joined that give one
// action on both sides of a condition.
func (t *Tree) setRoot(root *node) {
	t.root, t.regions = root, root.regions(nil)
	for joined := true; joined; {
		joined = t.joinTwo()
	}
}

func (n *node) regions(path []condition) []region {
	if n.isLeaf() {
		return []region{{path, n.action, n.share}}
	}
	return append(n.yes.regions(narrow(path, n.column, n.bins)), n.no.regions(narrow(path, n.column, n.bins.Not()))...)
}

func narrow(path []condition, column int, bins binning.Set) []condition {
	path = slices.Clone(path)
	if i := slices.IndexFunc(path, func(c condition) bool { return c.column == column }); i >= 0 {
		path[i].bins = path[i].bins.And(bins)
		return path
	}
	return append(path, condition{column, bins})
}

func (t *Tree) joinTwo() bool {
	for i, a := range t.regions {
		for j, b := range t.regions[:i] {
			shared := slices.DeleteFunc(slices.Clone(b.conditions), func(c condition) bool { return !slices.Contains(a.conditions, c) })
			opposed := slices.ContainsFunc(b.conditions, func(c condition) bool {
				return slices.Contains(a.conditions, condition{c.column, c.bins.Not()})
			})
			if a.action == b.action && opposed && len(a.conditions) == len(shared)+1 && len(b.conditions) == len(shared)+1 {
				t.regions[j] = region{shared, a.action, a.share + b.share}
				t.regions = slices.Delete(t.regions, i, i+1)
				return true
			}
		}
	}
	return false
}

// Rules lists the rules.
func (t *Tree) Rules() (rules []Rule) {
	for _, r := range t.regions {
		words := make([]string, len(r.conditions))
		for i, c := range r.conditions {
			words[i] = t.scheme.Columns[c.column].Describe(c.bins)
		}
		rules = append(rules, Rule{cmp.Or(strings.Join(words, " and "), Everyone), r.action, r.share})
	}
	return rules
}

// RuleOf returns the position, among the Rules, of the one that a row meets.
func (t *Tree) RuleOf(bins []uint8) int {
	fails := func(c condition) bool { return !c.bins.Has(int(bins[c.column])) }
	return slices.IndexFunc(t.regions, func(r region) bool { return !slices.ContainsFunc(r.conditions, fails) })
}
