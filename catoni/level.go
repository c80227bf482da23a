package catoni

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// level is a weighted sample with its confidence set. Catoni-OFUL has one, and
// VACB one for each degree of uncertainty.
type level struct {
	block, number int
	set           Set

	points           [][]float64
	rewards, weights []float64
	totalWeight      float64
	followed         int // samples that a guide took and did not keep

	radius    float64 // β at the latest fit
	fittedOn  int     // how many samples that fit had
	emptySets int
}

func (l *level) add(s sample, weight float64) {
	l.points = append(l.points, s.point)
	l.rewards = append(l.rewards, s.reward)
	l.weights = append(l.weights, weight)
	l.totalWeight += weight
	l.set.Add(s.point, weight)
}

// due reports whether the schedule calls for a refit.
func (l *level) due(c *constants) bool {
	return float64(len(l.points)) >= float64(l.fittedOn)*(1+c.refitGrowth)
}

// trusted reports whether the latest fit came after the burn-in.
func (l *level) trusted(c *constants) bool { return l.fittedOn > 0 && float64(l.fittedOn) >= c.burnIn }

// refit finds a new estimate, and keeps the functions f with
// V(f, estimate) + margin ≤ β².
func (l *level) refit(c *constants, theta thetaRule, radius, margin float64) {
	l.radius, l.fittedOn = radius, len(l.points)
	problem := &Problem{
		Points: l.points, Rewards: l.rewards, Weights: l.weights,
		Nested:        !c.algorithm.usesCandidates(),
		SquaredRadius: math.Inf(1),
		Seed:          feature.Cross(feature.Cross(c.seed, uint64(l.block<<8+l.number)), uint64(l.fittedOn)),
		theta:         theta,
		reversed:      c.algorithm.usesCandidates(),
		leastSquares:  c.leastSquares,
		reach:         radius,
		measured:      c.measured,
	}
	if c.algorithm.usesCandidates() {
		problem.Enough = c.candidateSlack * square(radius)
	}
	if l.trusted(c) {
		problem.SquaredRadius = max(0, square(radius)-margin)
	}
	if worst := l.set.Fit(problem); c.algorithm.usesCandidates() && worst > problem.Enough {
		l.emptySets++
	}
}

// ladders holds the levels of each block of actions that has been learned.
type ladders struct {
	blocks [][]*level
	blank  []*level // stands in for those of any other block
	build  func(block int) []*level
}

func newLadders(build func(block int) []*level) ladders {
	return ladders{blank: build(0), build: build}
}

// levels returns a block's levels, which must not be changed.
func (l *ladders) levels(block int) []*level {
	if block < len(l.blocks) {
		return l.blocks[block]
	}
	return l.blank
}

// own returns a block's levels, to learn on.
func (l *ladders) own(block int) []*level {
	for len(l.blocks) <= block {
		l.blocks = append(l.blocks, l.build(len(l.blocks)))
	}
	return l.blocks[block]
}

// forget gives a block fresh levels.
func (l *ladders) forget(block int) {
	if block < len(l.blocks) {
		l.blocks[block] = l.build(block)
	}
}

// heaviest returns the level whose samples weigh most.
func heaviest(levels []*level) *level {
	return slices.MaxFunc(levels, func(a, b *level) int { return cmp.Compare(a.totalWeight, b.totalWeight) })
}
