package forest

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// member is a row of the sample at a node.
type member struct {
	row, arm int32
	reward   running.Moments
}

// grower grows one tree.
type grower struct {
	shape    *shape
	sample   *sample
	random   *rand.Rand
	columns  []int // that may be split on
	tries    int
	leafRows int

	tree    tree
	tallies []tally // room for those of the next nodes
	sides   [maxArms][2]running.Average
	arms    []int32 // at the present node
}

func grow(kind Kind, s *sample, seed uint64) tree {
	g := grower{shape: kind.shape(), sample: s, random: rand.New(rand.NewPCG(seed, uint64(kind))), tree: make(tree, 1, 64)}
	for j := range s.columns.Values {
		if !kind.byArm() || !s.columns.Values[j].ofAction {
			g.columns = append(g.columns, j)
		}
	}
	members := make([]member, 0, len(s.rows))
	for i := range s.rows {
		if r := &s.rows[i]; !kind.byArm() {
			members = append(members, member{int32(i), 0, r.rewards[kind.Fit()]})
		} else if r.arm != noArm {
			members = append(members, member{int32(i), r.arm, r.rewards[kind.Fit()]})
		}
	}
	g.tries = int(g.shape.tries*math.Sqrt(float64(len(g.columns))) + 0.5)
	g.leafRows = max(g.shape.leafRows, len(members)/g.shape.leaves)
	g.grow(0, members, nil, 0)
	return g.tree
}

// grow fills in a node, and splits it if it can.
func (g *grower) grow(at int, members []member, parent *node, depth int) {
	n := &g.tree[at]
	squares := g.tally(n, members, parent)
	if len(members) < 2*g.leafRows || depth == maxDepth || squares == 0 {
		return
	}
	best := g.bestSplit(members, squares)
	if best.gain == 0 {
		return
	}
	c, first := &g.sample.columns.Values[best.column], len(g.tree)
	left := partition(members, c, best.threshold)
	n.left, n.column, n.lowest, n.threshold = int32(first), uint8(best.column), c.lowest(best.threshold), best.threshold
	here := *n // the nodes are about to move
	g.tree = append(g.tree, node{}, node{})
	g.grow(first, members[:left], &here, depth+1)
	g.grow(first+1, members[left:], &here, depth+1)
}

// tally sets a node's tallies and noise, and returns the sum of squares about
// the arms' means, or 0 if that is only rounding. The noise serves exploration,
// so it counts gains far more than losses.
func (g *grower) tally(n *node, members []member, parent *node) (squares float64) {
	var totals [maxArms]running.Moments
	for i := range members {
		m := &members[i]
		totals[m.arm&(maxArms-1)] = totals[m.arm&(maxArms-1)].Plus(m.reward)
		n.arms |= bit(m.arm)
	}
	var means, upside [maxArms]float64
	g.arms = g.arms[:0]
	for rest := n.arms; rest != 0; rest &= rest - 1 {
		arm := bits.TrailingZeros64(rest)
		g.arms, means[arm] = append(g.arms, int32(arm)), totals[arm].Mean()
	}
	for i := range members {
		if m := &members[i]; m.reward.Weight > 0 {
			gain := max(m.reward.Sum-m.reward.Weight*means[m.arm&(maxArms-1)], 0)
			upside[m.arm&(maxArms-1)] += gain / m.reward.Weight * gain
		}
	}
	var noise running.Average
	size := 0.0
	for _, arm := range g.arms {
		total := totals[arm]
		own := total.Weight * total.Variance()
		upside[arm] = 2*upsideTilt*upside[arm] + (1-upsideTilt)*own
		noise.Sum, noise.Weight = noise.Sum+upside[arm], noise.Weight+max(total.Weight-1, 0)
		squares, size = squares+own, size+math.Abs(total.Squares)
	}
	n.noise = noise.Sum / max(noise.Weight, 1)
	if parent != nil {
		n.noise = noise.Toward(parent.noise, noiseShrinkage)
	}
	if len(g.tallies) < len(g.arms) {
		g.tallies = make([]tally, 4*maxArms)
	}
	n.tallies, g.tallies = g.tallies[:0:len(g.arms)], g.tallies[len(g.arms):]
	for _, arm := range g.arms {
		total, above := totals[arm], n.noise
		if parent != nil {
			above = parent.find(arm).noise
		}
		own := running.Average{Sum: upside[arm], Weight: max(total.Weight-1, 0)}
		n.tallies = append(n.tallies, tally{arm, total.Weight, total.Sum, own.Toward(above, armShrinkage)})
	}
	if squares <= 1e-9*size {
		return 0
	}
	return squares
}
