package catoni

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/core/draw"
)

// oful is Algorithm 1, or Algorithm 3 with candidate sets.
type oful struct {
	constants
	ladders
	// bonus gives the standard errors that a smoothSet adds to an estimate, from its
	// first sample on. If it is nil, optimism is over the confidence set.
	bonus func(samples int) float64
}

func newOFUL(c constants, bonus func(samples int) float64) *oful {
	return &oful{c, newLadders(func(block int) []*level {
		return []*level{{block: block, set: c.newSet(c.lambda), radius: c.radius}}
	}), bonus}
}

func (o *oful) optimism(at place, sign float64) float64 {
	l := o.levels(at.block)[0]
	if smooth, ok := l.set.(*smoothSet); ok && o.bonus != nil {
		return smooth.within(o.bonus(len(l.points)+l.followed), at.point, sign)
	}
	return l.set.Extreme(at.point, sign)
}

func (o *oful) probabilities(offer []place, sign float64) []float64 {
	scores := make([]float64, len(offer))
	for i, at := range offer {
		scores[i] = o.optimism(at, sign)
	}
	draw.Greedy(scores)
	return scores
}

func (o *oful) predict(at place) (mean, doubt float64) {
	set := o.levels(at.block)[0].set
	return set.Estimate(at.point), set.Coefficient(at.point, false)
}

// weight returns 1/σ̄² for a sample of the level.
func (o *oful) weight(l *level, s sample) float64 {
	if s.variance == unstated {
		s.variance = square(o.noise)
	}
	floor := o.uncertaintyWeight * o.iota * o.valueBound * l.set.Coefficient(s.point, o.algorithm.usesCandidates())
	return s.count / max(square(o.alpha), s.variance, floor)
}

func (o *oful) learn(s sample) {
	l := o.own(s.block)[0]
	weight := o.weight(l, s)
	l.add(s, weight)
	if l.due(&o.constants) {
		l.refit(&o.constants, o.theta(), o.radius, 0)
	} else if set, ok := l.set.(*smoothSet); ok {
		set.step(s.point, s.reward, weight, o.radius)
	}
}

// follow is learn for a smoothSet that is never refitted, and keeps no samples.
func (o *oful) follow(s sample) {
	l := o.own(s.block)[0]
	if set, ok := l.set.(*smoothSet); ok {
		weight := o.weight(l, s)
		set.Add(s.point, weight)
		set.step(s.point, s.reward, weight, o.radius)
		set.radius = o.radius
		l.followed++
	}
}

func (o *oful) theta() thetaRule {
	if o.algorithm.usesCandidates() { // below (24)
		return thetaRule{scale: o.iota, perV: 1, perQ: 2, offset: square(o.epsilon)}
	}
	return thetaRule{ // table 2
		scale:  2 * o.iota,
		perV:   1 + math.Sqrt(square(o.radius)+o.lambda)/(2*o.iota),
		offset: square(o.epsilon),
	}
}
