package pace

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const (
	window  = 256 // recent lifts that are kept
	refresh = 16  // lifts between two looks at the window

	slack      = 30   // gifts behind the plan at which the target is doubled
	leastStep  = 0.03 // of the level, in spreads, for each gift off target
	levelReach = 8    // spreads from the centre; at the low end the price is 0
)

// price follows what one limited action must gain to be given. It is
//
//	centre + spread·(Φ⁻¹(1 − target)·√(π/2) + level),
//
// which would give the target share if the lifts were normal. The level sums
// the errors of that, as in dual descent. Since the centre and the spread are
// those of recent lifts, the price follows a model that moves, in any unit.
type price struct {
	lifts          []float64 // a ring
	seen           int
	centre, spread float64

	binding bool // whether the price, and not the policy, last weighed the action
	level   float64
	given   float64 // ever
	planned float64 // gifts, ever
	surplus float64 // gifts that were planned and not made, as far as they are carried over
}

// observe takes in the action's lift for one customer.
func (p *price) observe(lift float64) {
	if len(p.lifts) < window {
		p.lifts = append(p.lifts, lift)
	} else {
		p.lifts[p.seen%window] = lift
	}
	p.seen++
	if p.seen < refresh || p.seen%refresh == 0 {
		centre, spread := moments(p.lifts, math.Inf(-1), math.Inf(1))
		p.centre, p.spread = moments(p.lifts, centre-4*spread, centre+4*spread)
	}
}

// moments returns the mean, and the mean distance from it, of clipped values.
func moments(values []float64, low, high float64) (centre, spread float64) {
	for _, v := range values {
		centre += min(max(v, low), high)
	}
	centre /= float64(len(values))
	for _, v := range values {
		spread += math.Abs(min(max(v, low), high) - centre)
	}
	return centre, spread / float64(len(values))
}

// target is the share to aim at now, given the planned one.
func (p *price) target(rate float64) float64 {
	return rate + min(rate, 1-rate)*max(p.surplus/slack, -1)
}

// at returns the price that would meet a target, given the unit of the level.
func (p *price) at(target, spread float64) float64 {
	if target >= 1 {
		return 0
	}
	level := p.level - math.Sqrt(math.Pi/2)*distuv.UnitNormal.Quantile(max(target, 1e-12))
	if level <= -levelReach {
		return 0
	}
	return max(p.centre+spread*level, 0)
}

// steer moves the level by a decision's gifts beyond its target.
func (p *price) steer(excess float64) {
	step := max(1/math.Sqrt(1+p.given), leastStep)
	p.level = min(max(p.level+step*excess, -2*levelReach), 2*levelReach)
}

// reserve is how far a share is kept below its limit, so that a run of good
// customers can be served.
func (p *price) reserve() float64 { return min(math.Sqrt(p.planned)/2, slack) }

// settle accounts for one decision. A share keeps a reserve, and may not go
// into debt. A count has its own hard stop.
func (p *price) settle(rate, gifts float64, isShare bool) {
	before := p.reserve()
	p.planned, p.given, p.surplus = p.planned+rate, p.given+gifts, p.surplus+rate-gifts
	if isShare {
		p.surplus = min(p.surplus-(p.reserve()-before), slack)
	} else {
		p.surplus = min(max(p.surplus, -slack), slack)
	}
}

// inCredit reports whether a share allows a gift in the next decision.
func (p *price) inCredit(share float64) bool { return p.surplus+p.reserve()+share > 1e-9 }

func (p *price) code(c *modelfile.Codec) {
	c.Floats(&p.lifts)
	c.Int(&p.seen)
	c.Bool(&p.binding)
	c.Float(&p.centre, &p.spread, &p.level, &p.given, &p.planned, &p.surplus)
	c.Require(p.seen >= 0 && p.seen < math.MaxInt/2 && len(p.lifts) == min(p.seen, window) &&
		p.spread >= 0 && p.given >= 0 && p.planned >= 0 &&
		bounded(p.lifts...) && bounded(p.centre, p.spread, p.level, p.given, p.planned, p.surplus), "price")
}

// bounded reports whether values are small enough to be summed.
func bounded(values ...float64) bool {
	for _, v := range values {
		if !(math.Abs(v) <= maxLift) {
			return false
		}
	}
	return true
}

const maxLift = 1e200
