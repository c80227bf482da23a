package forest

import "github.com/ballast-bandits/ballast/internal/learner/running"

type split struct {
	column    int
	threshold float64
	gain      float64
}

// bestSplit tries random thresholds of random columns. Its gain is 0 if none is of use.
func (g *grower) bestSplit(members []member, squares float64) (best split) {
	stride := 1 + len(members)/g.shape.scanRows
	for try, valid := 0, 0; valid < g.tries && try < 3*g.tries; try++ {
		j := g.columns[g.random.IntN(len(g.columns))]
		c := &g.sample.columns.Values[j]
		threshold, varies := g.threshold(members, c)
		if !varies {
			continue
		}
		left := g.tallySides(members, c, threshold, stride) * stride
		if min(left, len(members)-left) < max(g.leafRows, stride) {
			continue
		}
		valid++
		gain := 0.0
		for _, arm := range g.arms {
			gain += explained(&g.sides[arm]) / squares
		}
		if gain > best.gain*(1+1e-6)+1e-9 { // rounding must not decide between equal splits
			best = split{j, threshold, gain}
		}
	}
	return best
}

// threshold draws one between the values of two members.
func (g *grower) threshold(members []member, c *column) (threshold float64, varies bool) {
	draw := func() float64 { return c.values[members[g.random.IntN(len(members))].row] }
	first := draw()
	for range 4 {
		second := draw()
		switch low, high := min(first, second), max(first, second); {
		case low == high:
		case c.category:
			return second, true
		case low == missing:
			return missing, true
		default:
			return low + (high-low)*g.random.Float64(), true
		}
	}
	return 0, false
}

// tallySides sums each arm's rewards on each side of a threshold, for every
// stride-th member, and returns how many go left.
func (g *grower) tallySides(members []member, c *column, threshold float64, stride int) (left int) {
	for _, arm := range g.arms {
		g.sides[arm] = [2]running.Average{}
	}
	lowest := c.lowest(threshold)
	for i := 0; i < len(members); i += stride {
		m := &members[i]
		side := within(c.values[m.row], lowest, threshold)
		x := &g.sides[m.arm&(maxArms-1)][side&1]
		x.Weight, x.Sum, left = x.Weight+m.reward.Weight, x.Sum+m.reward.Sum, left+side
	}
	return left
}

// lowest is the least value that goes left of a threshold.
func (c *column) lowest(threshold float64) float64 {
	if c.category {
		return threshold
	}
	return missing
}

// within is 1 if value is from low to high, and otherwise 0. It has no branch to mispredict.
func within(value, low, high float64) int {
	above, below := 0, 0
	if value >= low {
		above = 1
	}
	if value <= high {
		below = 1
	}
	return above & below
}

// partition moves the members that go left to the front, and returns their number.
func partition(members []member, c *column, threshold float64) (left int) {
	lowest := c.lowest(threshold)
	for i, m := range members {
		members[i], members[left] = members[left], m
		left += within(c.values[m.row], lowest, threshold)
	}
	return left
}

// explained is the sum of squares that a split explains of one arm's rewards.
func explained(sides *[2]running.Average) float64 {
	a, b := sides[0].Weight, sides[1].Weight
	if min(a, b) < running.SmallestWeight {
		return 0
	}
	gap := sides[0].Sum*b - sides[1].Sum*a
	return gap / (a * b) * gap / (a + b)
}
