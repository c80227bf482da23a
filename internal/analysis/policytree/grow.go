package policytree

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/binning"
)

const (
	maxDepth = 3
	// A rule needs this share of the rows, and this many.
	minLeafShare, minLeafRows = 0.01, 20
	// lookaheadWork bounds the additions spent on looking two splits ahead.
	lookaheadWork = 5e8

	// The standard errors by which a tree must beat a simpler one: on the rows
	// that it was grown on, to move a threshold, and on fresh rows. The last is
	// a one-sided test at 5%, and applies to the tree as a whole.
	keepMargin, moveMargin, confirmMargin = 1, 2, 1.645
)

// grower holds the rows twice. Splits are sought on firmly clipped scores,
// which are the less noisy. Actions are chosen on lightly clipped ones, so that
// a rare large gain or loss counts.
type grower struct {
	scheme      *binning.Scheme
	firm, light *table
	minLeaf     int
}

func newGrower(scheme *binning.Scheme, rows []Row) *grower {
	light := newTable(rows).lightlyClipped()
	return &grower{scheme, light.firmlyClipped(), light, max(minLeafRows, int(minLeafShare*float64(len(rows))))}
}

// Grow finds the rules for some rows, of which there must be at least one. If
// the scores are noisy, some rules may be chance: see [Tree.Confirm].
func Grow(scheme *binning.Scheme, rows []Row) *Tree {
	g := newGrower(scheme, rows)
	all := g.light.all()
	root := g.grow(all, g.firstSplit(all), maxDepth)
	tree := &Tree{scheme: scheme}
	tree.see(rows)
	tree.setRoot(g.simplify(root, all))
	return tree
}

// chance is about the most evidence that a search finds where there is nothing.
func (g *grower) chance() float64 {
	degrees, tries := float64(max(g.light.actions-1, 1)), math.Log(float64(2*len(g.scheme.Columns)+2))
	return 1 + 2*math.Sqrt(tries/degrees) + tries/degrees
}

func (g *grower) bestSplit(rows []int) (best split) {
	for column := range g.scheme.Columns {
		if s := g.histogram(column, rows).best(g.scheme.Columns[column].Ordered()); s.evidence > best.evidence {
			best = s
		}
	}
	return best
}

// firstSplit looks a step further, for two features that matter only together.
func (g *grower) firstSplit(rows []int) split {
	ahead := func(s split) float64 {
		yes, no := g.firm.partition(rows, s)
		return s.evidence + g.bestSplit(yes).evidence + g.bestSplit(no).evidence
	}
	if len(g.scheme.Columns) == 0 {
		return split{}
	}
	best := g.bestSplit(rows)
	toBeat := ahead(best) + 2*g.chance()
	columns := len(g.scheme.Columns)
	for column := range min(columns, lookaheadWork/(len(rows)*columns*g.firm.actions+1)) {
		if s := g.histogram(column, rows).even(); s.evidence > 0 {
			if evidence := ahead(s); evidence > toBeat {
				best, toBeat = s, evidence
				best.evidence = evidence / 2 // it shares the credit for what it uncovers
			}
		}
	}
	return best
}

// grow splits wherever the actions' contrasts differ, even if the best action
// is the same on both sides: it may differ further down.
func (g *grower) grow(rows []int, s split, depth int) *node {
	n := &node{}
	if s.evidence <= g.chance() {
		return n
	}
	child := func(rows []int) *node {
		if depth == 1 {
			return &node{}
		}
		return g.grow(rows, g.bestSplit(rows), depth-1)
	}
	yes, no := g.firm.partition(rows, s)
	n.split, n.yes, n.no = s, child(yes), child(no)
	return n
}

// simplify returns a tree for the rows that earns about as much as n, with an
// action in each node. A split is dropped if one action, or one of its two
// subtrees, does about as well on all the rows.
func (g *grower) simplify(n *node, rows []int) *node {
	leaf := &node{action: g.light.bestAction(rows), share: float64(len(rows)) / float64(len(g.light.rows))}
	if n.isLeaf() {
		return leaf
	}
	yes, no := g.light.partition(rows, n.split)
	if min(len(yes), len(no)) < g.minLeaf {
		return leaf
	}
	kept := &node{action: leaf.action, share: leaf.share, split: n.split, yes: g.simplify(n.yes, yes), no: g.simplify(n.no, no)}
	if moved := g.moveThreshold(kept, rows); moved != nil {
		yes, no = g.light.partition(rows, moved.split)
		kept.split, kept.yes, kept.no = moved.split, g.simplify(kept.yes, yes), g.simplify(kept.no, no)
	}
	if g.light.advantage(kept, leaf, rows) < keepMargin {
		return leaf
	}
	for _, subtree := range []*node{kept.yes, kept.no} {
		if !subtree.isLeaf() && g.light.advantage(kept, subtree, rows) < keepMargin {
			return g.simplify(subtree, rows)
		}
	}
	return kept
}

// moveThreshold returns n with the threshold that earns most, if that is clearly
// more. Where an effect changes smoothly, the place at which the sides differ
// most is not the one at which the best action changes.
func (g *grower) moveThreshold(n *node, rows []int) *node {
	column := &g.scheme.Columns[n.column]
	if !column.Ordered() {
		return nil
	}
	gains, counts := make([]float64, column.Bins()), make([]int, column.Bins())
	for _, i := range rows {
		bins, contrasts := g.firm.rows[i].Bins, g.firm.of(i)
		gains[bins[n.column]] += contrasts[n.yes.leafOf(bins).action] - contrasts[n.no.leafOf(bins).action]
		counts[bins[n.column]]++
	}
	moved, bins := *n, n.bins.And(binning.Set{}.With(0))
	gain, most, count := 0.0, math.Inf(-1), 0
	for bin, binGain := range slices.Backward(gains[1:]) {
		bins, gain, count = bins.With(bin+1), gain+binGain, count+counts[bin+1]
		if gain > most && min(count, len(rows)-counts[0]-count) >= g.minLeaf {
			moved.bins, most = bins, gain
		}
	}
	if g.firm.advantage(&moved, n, rows) < moveMargin {
		return nil
	}
	return &moved
}

// Confirm drops each split that fresh rows do not bear out. Under a split, the
// rules must earn more than every single action would.
func (t *Tree) Confirm(rows []Row) {
	if len(rows) == 0 {
		t.setRoot(t.root.asLeaf())
		return
	}
	plain := newTable(rows)
	t.see(rows)
	t.setRoot(confirm(t.root, plain, plain.lightlyClipped(), plain.all(), confirmMargin))
}

func confirm(n *node, plain, clipped *table, rows []int, margin float64) *node {
	if n.isLeaf() {
		return n
	}
	yes, no := plain.partition(rows, n.split)
	n.yes, n.no = confirm(n.yes, plain, clipped, yes, keepMargin), confirm(n.no, plain, clipped, no, keepMargin)
	for action := range plain.actions {
		// The plain sums must agree, in case clipping hid what decides the matter.
		if single := (&node{action: action}); clipped.advantage(n, single, rows) < margin || plain.advantage(n, single, rows) <= 0 {
			return n.asLeaf()
		}
	}
	return n
}
