package policytree

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/allocate"
	"github.com/ballast-bandits/ballast/internal/binning"
)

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
	for _, charge := range mixture.Charges {
		binds = binds || charge > 0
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

// sharpen replaces a draw between two actions by a threshold on a number that
// the tree already uses, where that earns as much.
func (l *limiter) sharpen(root *node) {
	var columns []int
	var drawn []*node
	root.visit(func(n *node) {
		if n.portions != nil && n.isLeaf() {
			drawn = append(drawn, n)
		} else if !n.isLeaf() && l.scheme.Columns[n.column].Ordered() {
			columns = append(columns, n.column)
		}
	})
	for _, leaf := range drawn {
		scarce, spare, ok := l.pair(leaf)
		if !ok {
			continue
		}
		rows := slices.DeleteFunc(l.counted.all(), func(i int) bool { return root.leafOf(l.counted.rows[i].Bins) != leaf })
		best, most := *leaf, 0.0
		for _, column := range columns {
			for _, side := range l.thresholds(column, rows, leaf.portions[scarce]) {
				gain := 0.0
				for _, i := range rows {
					if i < len(l.firm.rows) {
						taken, contrasts := -leaf.portions[scarce], l.firm.of(i)
						if side.holds(l.firm.rows[i].Bins) {
							taken++
						}
						gain += taken * (contrasts[scarce] - contrasts[spare])
					}
				}
				if gain > most {
					yes, no := &node{action: scarce, share: leaf.share * side.share}, &node{action: spare, share: leaf.share * (1 - side.share)}
					best, most = node{split: side.split, yes: yes, no: no}, gain
				}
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

// side is the rows on one side of a threshold, with their share.
type side struct {
	split
	share float64
}

// thresholds returns the most rows from each end of a column that are within a portion.
func (l *limiter) thresholds(column int, rows []int, portion float64) (sides []side) {
	weights := make([]float64, l.scheme.Columns[column].Bins())
	for _, i := range rows {
		weights[l.counted.rows[i].Bins[column]] += l.counted.weight(i)
	}
	total := floats.Sum(weights)
	for _, end := range []struct{ first, step int }{{1, 1}, {len(weights) - 1, -1}} {
		s := side{split: split{column: column}}
		for bin := end.first; bin > 0 && bin < len(weights) && s.share+weights[bin]/total <= portion; bin += end.step {
			s.bins, s.share = s.bins.With(bin), s.share+weights[bin]/total
		}
		if s.share > 0 {
			sides = append(sides, s)
		}
	}
	return sides
}
