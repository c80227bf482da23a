package policytree

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/analysis/binning"
)

// mostUnspent is the share of all rows that may go without, for a threshold to replace a draw.
const mostUnspent = 0.015

// Limits are what rules must keep to, on a log of so many rows.
type Limits struct {
	allocate.Constraints
	Actions []string // the id of each score's action
	Rows    float64
}

// limiter gives the leaves of a tree the best actions that the limits allow.
type limiter struct {
	Limits
	*grower
	counted *table // all the rows so far, which tell the leaves' sizes
}

// Within returns the best rules that keep within limits. It grows them on some
// rows, whose scores are net of costs, and confirms them on fresh ones, which
// may be none. A rule may give its rows different actions at random.
//
// The rules come with the best policy within the limits that ignores the
// context, as a share for each action. If they do not clearly beat that, they are it.
func Within(limits Limits, scheme *binning.Scheme, rows, fresh []Row) (tree *Tree, blind []float64, err error) {
	l := &limiter{limits, newGrower(scheme, rows), &table{rows: slices.Concat(rows, fresh)}}
	lone, all := &node{}, l.light.all()
	if _, err := l.allot(lone); err != nil {
		return nil, nil, err
	}
	root := l.grow(all, l.firstSplit(all), maxDepth)
	binds, err := l.allot(root)
	if err == nil && !binds {
		root = l.simplify(root, all)
	}
	if err == nil {
		root, err = l.prune(root)
	}
	if err != nil {
		return nil, nil, err
	}
	l.sharpen(root)
	if len(fresh) == 0 {
		root = lone
	} else if plain := newTable(fresh); plain.lightlyClipped().advantage(root, lone, plain.all()) < confirmMargin || plain.advantage(root, lone, plain.all()) <= 0 {
		root = lone
	}
	tree = &Tree{scheme: scheme}
	tree.see(l.counted.rows)
	tree.setRoot(root)
	return tree, lone.shares(len(limits.Actions)), nil
}

// shares returns the part of a leaf's rows that gets each action.
func (n *node) shares(actions int) []float64 {
	if n.portions != nil {
		return n.portions
	}
	shares := make([]float64, actions)
	shares[n.action] = 1
	return shares
}

// earns returns what a leaf's rule gets of a row's scores.
func (n *node) earns(scores []float64) float64 {
	if n.portions != nil {
		return floats.Dot(n.portions, scores)
	}
	return scores[n.action]
}

func (n *node) visit(see func(*node)) {
	see(n)
	if !n.isLeaf() {
		n.yes.visit(see)
		n.no.visit(see)
	}
}

// collapsed returns a copy of n in which one node is a leaf.
func (n *node) collapsed(at *node) *node {
	if n == at || n.isLeaf() {
		return &node{}
	}
	return &node{split: n.split, yes: n.yes.collapsed(at), no: n.no.collapsed(at)}
}

// allot sets the leaves' actions, and reports whether any limit binds.
func (l *limiter) allot(root *node) (binds bool, err error) {
	var leaves []*node
	var groups []allocate.Group
	root.visit(func(n *node) {
		if n.isLeaf() {
			leaves, groups = append(leaves, n), append(groups, allocate.Group{IDs: l.Actions, Worth: make([]float64, len(l.Actions))})
		}
	})
	grown, total := make([]float64, len(leaves)), 0.0
	for i, row := range l.counted.rows {
		leaf, weight := slices.Index(leaves, root.leafOf(row.Bins)), l.counted.weight(i)
		groups[leaf].Rows, total = groups[leaf].Rows+weight, total+weight
		if i < len(l.light.rows) {
			floats.Add(groups[leaf].Worth, l.light.of(i))
			grown[leaf] += weight
		}
	}
	for i, leaf := range leaves {
		floats.Scale(1/cmp.Or(grown[i], 1), groups[i].Worth)
		leaf.share = groups[i].Rows / total
		groups[i].Rows = leaf.share * l.Rows
	}
	mixture, err := allocate.Split(l.Constraints, groups)
	if err != nil {
		return false, err
	}
	for i, leaf := range leaves {
		leaf.action, leaf.portions = floats.MaxIdx(mixture.Portions[i]), mixture.Portions[i]
		if leaf.portions[leaf.action] == 1 {
			leaf.portions = nil
		}
	}
	for _, price := range mixture.Prices {
		binds = binds || price > 0
	}
	return binds, nil
}

// prune drops each split without which the limits are spent about as well.
func (l *limiter) prune(root *node) (*node, error) {
	if _, err := l.allot(root); err != nil {
		return nil, err
	}
	var last []*node
	root.visit(func(n *node) {
		if !n.isLeaf() && n.yes.isLeaf() && n.no.isLeaf() {
			last = append(last, n)
		}
	})
	for _, n := range last {
		smaller := root.collapsed(n)
		if _, err := l.allot(smaller); err != nil {
			return nil, err
		}
		if l.light.advantage(root, smaller, l.light.all()) < keepMargin {
			return l.prune(smaller)
		}
	}
	return root, nil
}

// sharpen replaces a draw between two actions by a threshold on a number that the
// tree already splits on, from the end at which the scarce action gains more.
func (l *limiter) sharpen(root *node) {
	var ordered []split
	var drawn []*node
	root.visit(func(n *node) {
		if n.portions != nil && n.isLeaf() {
			drawn = append(drawn, n)
		} else if !n.isLeaf() && l.scheme.Columns[n.column].Ordered() {
			ordered = append(ordered, n.split)
		}
	})
	for _, leaf := range drawn {
		scarce, spare, ok := l.pair(leaf)
		if !ok {
			continue
		}
		lift := func(rows []int) (mean float64) {
			for _, i := range rows {
				mean += (l.firm.of(i)[scarce] - l.firm.of(i)[spare]) / float64(len(rows))
			}
			return mean
		}
		rows := slices.DeleteFunc(l.counted.all(), func(i int) bool { return root.leafOf(l.counted.rows[i].Bins) != leaf })
		grownOn := slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return i >= len(l.firm.rows) })
		best, most := *leaf, math.Inf(-1)
		for _, known := range ordered {
			high, low := l.firm.partition(l.firm.all(), known)
			s, share := l.threshold(known.column, lift(high) > lift(low), rows, leaf.portions[scarce])
			taken, _ := l.firm.partition(grownOn, s)
			if gain := share * lift(taken); gain > most && leaf.share*(leaf.portions[scarce]-share) <= mostUnspent && share > 0 {
				best, most = node{split: s, yes: &node{action: scarce, share: leaf.share * share}, no: &node{action: spare, share: leaf.share * (1 - share)}}, gain
			}
		}
		*leaf = best
	}
}

// pair returns a leaf's two actions, if more of the second would break no limit.
func (l *limiter) pair(leaf *node) (scarce, spare int, ok bool) {
	var given []int
	for action, portion := range leaf.portions {
		if portion > 0 {
			given = append(given, action)
		}
	}
	if len(given) != 2 {
		return 0, 0, false
	}
	for _, order := range [][2]int{{given[0], given[1]}, {given[1], given[0]}} {
		first, second := l.Actions[order[0]], l.Actions[order[1]]
		if _, capped := l.Shares[second]; !capped && (l.Budget == nil || l.Costs[second] <= l.Costs[first]) {
			return order[0], order[1], true
		}
	}
	return 0, 0, false
}

// threshold returns the most of some rows, from one end of a column, that are
// within a portion of them, and their share.
func (l *limiter) threshold(column int, fromTop bool, rows []int, portion float64) (s split, share float64) {
	weights := make([]float64, l.scheme.Columns[column].Bins())
	for _, i := range rows {
		weights[l.counted.rows[i].Bins[column]] += l.counted.weight(i)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	s.column = column
	for step := 1; step < len(weights); step++ {
		bin := step
		if fromTop {
			bin = len(weights) - step
		}
		if share+weights[bin] > portion {
			break
		}
		s.bins, share = s.bins.With(bin), share+weights[bin]
	}
	return s, share
}
