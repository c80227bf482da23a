package adjust

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// leafPrior is how many rows of no signal each leaf starts with.
const leafPrior = 20

// tree asks the same questions of every row, so their answers number its leaf.
type tree struct {
	Splits []split
	// Leaves holds a value for each leaf and, within it, each group of rows.
	Leaves []float64
}

// split asks whether a column's bin is from Low to High.
type split struct {
	Column    int
	Low, High uint8
}

func (s split) answer(bin uint8) int {
	if bin-s.Low <= s.High-s.Low {
		return 1
	}
	return 0
}

func (t *tree) leafOf(bins []uint8) (leaf int) {
	for _, s := range t.Splits {
		leaf = 2*leaf + s.answer(bins[s.Column])
	}
	return leaf
}

// pull is the sum of some rows' residuals, and of their scales.
type pull struct{ residual, scale float64 }

func (p pull) plus(q pull) pull  { return pull{p.residual + q.residual, p.scale + q.scale} }
func (p pull) minus(q pull) pull { return pull{p.residual - q.residual, p.scale - q.scale} }
func (p pull) value() float64    { return p.residual / (p.scale + leafPrior) }

// grower fits trees to residuals that are taken to be scale × a leaf's value,
// with a variance that grows as the scale does. Given several groups of rows,
// it fits only the differences between the groups.
type grower struct {
	*training
	groups int
	group  func(row int) int
	depth  int
	rate   float64
	// limit bounds a residual over the root of its scale, and noise is that's mean square.
	limit, noise float64
}

// measure sets the limit and the noise, so that a handful of rows cannot pick the splits.
func (g *grower) measure() {
	sizes := make([]float64, len(g.own))
	for k, i := range g.own {
		sizes[k] = math.Abs(g.residuals[i]) / math.Sqrt(g.scales[i])
	}
	slices.Sort(sizes)
	g.limit, g.noise = sizes[len(sizes)-1-int(math.Log2(float64(len(sizes))))], 0
	for _, size := range sizes {
		g.noise += min(size, g.limit) * min(size, g.limit) / float64(len(sizes))
	}
}

func (g *grower) pullOf(i int) pull {
	limit := g.limit * math.Sqrt(g.scales[i])
	return pull{g.weights[i] * min(max(g.residuals[i], -limit), limit), g.weights[i] * g.scales[i]}
}

// gain is by how much a leaf's values, one for each group, lower the loss.
func gain(groups []pull) (total float64) {
	var all pull
	for _, p := range groups {
		total, all = total+p.residual*p.value(), all.plus(p)
	}
	if len(groups) > 1 {
		total -= all.residual * all.residual / (all.scale + leafPrior*float64(len(groups)))
	}
	return total
}

// grow chooses a tree's splits on some of the fold's rows, and its values on all
// of them. It takes the tree off the residuals. The tree has no splits if none is
// worth making.
func (g *grower) grow(some []int) (t tree) {
	pulls, cells := make([]pull, len(some)), make([]int32, len(some)) // a cell is a leaf and a group
	for k, i := range some {
		pulls[k], cells[k] = g.pullOf(i), int32(g.group(i))
	}
	before := g.contrast(pulls, cells, 1)
	for leaves := 1; len(t.Splits) < g.depth; leaves *= 2 {
		best, gained := g.bestSplit(some, pulls, cells, leaves)
		for k, i := range some {
			cells[k] += int32(best.answer(g.bins[best.Column][i]) * leaves * g.groups)
		}
		after := g.contrast(pulls, cells, 2*leaves)
		if !(gained > g.noise*float64(leaves)) || g.groups > 1 && after-before < g.byChance(leaves) {
			break
		}
		t.Splits, before = append(t.Splits, best), after
	}
	if len(t.Splits) > 0 {
		g.fill(&t)
	}
	return t
}

// contrast is χ² for the differences between the groups within each leaf. A
// cell's variance is at least the sum of its squares, so no one row counts for much.
func (g *grower) contrast(pulls []pull, cells []int32, leaves int) (total float64) {
	if g.groups == 1 {
		return 0
	}
	sums, squares := make([]pull, leaves*g.groups), make([]float64, leaves*g.groups)
	for k, cell := range cells {
		sums[cell], squares[cell] = sums[cell].plus(pulls[k]), squares[cell]+pulls[k].residual*pulls[k].residual
	}
	for leaf := range leaves {
		var all pull
		first, last := leaf*g.groups, (leaf+1)*g.groups
		for _, p := range sums[first:last] {
			all = all.plus(p)
		}
		noise := floats.Sum(squares[first:last]) / all.scale
		var precision, mean float64
		for cell := first; cell < last; cell++ {
			if p := sums[cell]; p.scale > 0 && noise > 0 {
				variance := max(squares[cell], noise*p.scale)
				total += p.residual * p.residual / variance
				precision, mean = precision+p.scale*p.scale/variance, mean+p.scale*p.residual/variance
			}
		}
		if precision > 0 {
			total -= mean * mean / precision
		}
	}
	return total
}

// byChance is about the most that a split of so many leaves adds to the contrast
// where there is none: Laurent and Massart's bound, for the best of a few tries on each column.
func (g *grower) byChance(leaves int) float64 {
	parameters, tries := float64(leaves*(g.groups-1)), math.Log(4*float64(len(g.bins)))
	return parameters + 2*math.Sqrt(parameters*tries) + 2*tries
}

func (g *grower) bestSplit(some []int, pulls []pull, cells []int32, leaves int) (best split, most float64) {
	width := leaves * g.groups
	var histogram []pull
	total, inside, outside := make([]pull, width), make([]pull, width), make([]pull, width)
	gainOf := func(cells []pull) (sum float64) {
		for leaf := range leaves {
			sum += gain(cells[leaf*g.groups:][:g.groups])
		}
		return sum
	}
	for k, cell := range cells {
		total[cell] = total[cell].plus(pulls[k])
	}
	before := gainOf(total)
	for c, column := range g.encoder.Columns {
		histogram = slices.Grow(histogram[:0], column.Bins*width)[:column.Bins*width]
		clear(histogram)
		bins := g.bins[c]
		for k, i := range some {
			cell := &histogram[int(bins[i])*width+int(cells[k])]
			*cell = cell.plus(pulls[k])
		}
		s := split{Column: c}
		for bin := range column.Bins {
			s.High = uint8(bin)
			if bin == 0 || !column.Ordered {
				s.Low = s.High
				clear(inside)
			}
			for cell, p := range histogram[bin*width:][:width] {
				inside[cell] = inside[cell].plus(p)
				outside[cell] = total[cell].minus(inside[cell])
			}
			if gained := gainOf(inside) + gainOf(outside) - before; gained > most {
				best, most = s, gained
			}
		}
	}
	return best, most
}

func (g *grower) fill(t *tree) {
	leaves := make([]int, len(g.rows))
	for _, s := range t.Splits {
		for i, bin := range g.bins[s.Column] {
			leaves[i] = 2*leaves[i] + s.answer(bin)
		}
	}
	pulls := make([]pull, g.groups<<len(t.Splits))
	for _, i := range g.own {
		cell := &pulls[leaves[i]*g.groups+g.group(i)]
		*cell = cell.plus(g.pullOf(i))
	}
	for leaf := range slices.Chunk(pulls, g.groups) {
		var all pull
		for _, p := range leaf {
			all = all.plus(p)
		}
		for _, p := range leaf {
			if g.groups > 1 {
				p.residual -= p.scale * all.value()
			}
			t.Leaves = append(t.Leaves, g.rate*p.value())
		}
	}
	for i, leaf := range leaves {
		g.residuals[i] -= g.scales[i] * t.Leaves[leaf*g.groups+g.group(i)]
	}
}
