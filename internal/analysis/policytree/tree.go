// Package policytree finds a few readable rules that say which action suits
// which context, from rows that score every action. docs/methods/inference.md gives the
// method.
package policytree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis/binning"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Everyone is the condition of a tree's only rule.
const Everyone = "everyone"

// Row is a context, and what each action would have earned in it.
type Row struct {
	Bins []uint8 // from the tree's scheme
	// Scores may be noisy, but their means must be right. Higher is better.
	Scores []float64
	Weight float64 // 0 means 1
	// Cluster, unless 0, marks neighbouring rows that are not independent.
	Cluster uint64
}

// Rule gives an action, by its position among the scores, to the contexts that
// meet a condition. Each context that a tree has seen meets exactly one of its rules.
type Rule struct {
	When   string
	Words  string // the same without symbols
	Action int
	Share  float64 // of the rows that the tree was grown on
	// Portions, if a limit leaves too little of an action for all of those rows, has
	// the part of them that gets each action, at random. Action has the largest.
	Portions []float64
}

// Shares returns the part of the rule's rows that gets each of so many actions.
func (r Rule) Shares(actions int) []float64 {
	return (&node{action: r.Action, portions: r.Portions}).shares(actions)
}

// Importance is a feature's share of the differences that the rules rest on.
type Importance struct {
	Name       string  `json:"name"`
	Importance float64 `json:"importance"`
}

// Tree is a policy of at most eight rules.
type Tree struct {
	scheme  *binning.Scheme
	root    *node
	regions []region  // one for each rule
	seen    [][]uint8 // the bins of the rows that it was grown and confirmed on
}

// node is a rule if it has no children.
type node struct {
	action int // the best for all of the node's rows
	share  float64
	split
	yes, no *node
	// portions are those of a [Rule].
	portions []float64
}

// split sends the rows whose bin in a column is among bins to the child yes.
type split struct {
	column int
	bins   binning.Set
	// evidence is χ² for a difference between the sides' contrasts, over its
	// degrees of freedom.
	evidence float64
}

func (s split) holds(bins []uint8) bool { return s.bins.Has(int(bins[s.column])) }

func (n *node) isLeaf() bool { return n.yes == nil }

func (n *node) asLeaf() *node { return &node{action: n.action, share: n.share} }

func (n *node) leafOf(bins []uint8) *node {
	for !n.isLeaf() {
		if n.holds(bins) {
			n = n.yes
		} else {
			n = n.no
		}
	}
	return n
}

// Describe sums up a model's preferences: scores[i] holds its estimate for each
// action in contexts[i]. There must be at least one context.
func Describe(contexts []*feature.Set, scores [][]float64) []Rule {
	scheme := binning.Fit(contexts, nil)
	rows := make([]Row, len(contexts))
	for i, context := range contexts {
		rows[i] = Row{Bins: scheme.Encode(context), Scores: scores[i]}
	}
	return Grow(scheme, rows).Rules()
}

// BestAction is the one that earned most on all the rows that the tree was grown on.
func (t *Tree) BestAction() int { return t.root.action }

// Importances lists the features that the rules use, the most important first.
func (t *Tree) Importances() []Importance {
	byName, total := map[string]float64{}, 0.0
	var visit func(*node)
	visit = func(n *node) {
		if !n.isLeaf() {
			if t.uses(n.column) {
				byName[t.scheme.Columns[n.column].Name] += n.evidence
				total += n.evidence
			}
			visit(n.yes)
			visit(n.no)
		}
	}
	visit(t.root)
	importances := []Importance{}
	for name, evidence := range byName {
		importances = append(importances, Importance{name, evidence / total})
	}
	slices.SortFunc(importances, func(a, b Importance) int {
		return cmp.Or(cmp.Compare(b.Importance, a.Importance), strings.Compare(a.Name, b.Name))
	})
	return importances
}
