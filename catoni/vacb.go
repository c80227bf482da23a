package catoni

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/maths/psi"
)

// vacb is Algorithm 2, or Algorithm 4 with candidate sets.
//
// In the paper a level starts from nothing, and is never fitted again once it is
// full. With radii small enough to learn, it then errs for good, and deeper levels
// try again the actions that were known to be bad. So with revisit one learner sees
// every outcome, and both eliminates first and ranks line 13's choices: the guide
// if there is one, and otherwise level l⋆.
type vacb struct {
	constants
	ladders // each from l⋆ to L
	// guide ranks the actions at level l⋆, which has no level above it. Without
	// one, they are drawn evenly.
	guide *oful
}

func newVACB(c constants, guide *oful) *vacb {
	first, last := int(c.firstLevel), int(math.Ceil(math.Log2(1/c.gamma)))
	return &vacb{c, newLadders(func(block int) (ladder []*level) {
		for number := first; number <= max(first, last); number++ {
			lambda := c.lambda * square(threshold(number))
			ladder = append(ladder, &level{block: block, number: number, set: c.newSet(lambda), radius: 2 * math.Sqrt(lambda)})
		}
		return ladder
	}), guide}
}

// threshold is 2⁻ˡ, the uncertainty above which level l takes a sample.
func threshold(number int) float64 { return math.Ldexp(1, -number) }

// probabilities is lines 4 to 13.
func (v *vacb) probabilities(offer []place, sign float64) []float64 {
	left := make([]int, len(offer))
	for i := range left {
		left[i] = i
	}
	scores := slices.Repeat([]float64{math.Inf(-1)}, len(offer))
	if v.revisit && v.guide != nil { // keep the actions whose optimism reaches the best estimate
		left = plausible(offer, left, func(at place) (low, high float64) {
			mean, _ := v.guide.predict(at)
			return sign * mean, v.guide.optimism(at, sign)
		})
	}
	for depth, blank := range v.blank {
		var uncertain []int
		greatest := 0.0
		for _, i := range left {
			uncertainty := v.levels(offer[i].block)[depth].set.Coefficient(offer[i].point, false)
			greatest = max(greatest, uncertainty)
			if uncertainty > threshold(blank.number) {
				uncertain = append(uncertain, i)
			}
		}
		// The last level's threshold is at most γ, so nothing passes it.
		if greatest <= v.gamma || len(uncertain) == 0 && depth == len(v.blank)-1 {
			for _, i := range left {
				scores[i] = v.levels(offer[i].block)[depth].set.Extreme(offer[i].point, sign)
			}
			break
		}
		for _, i := range uncertain {
			scores[i] = v.promise(offer[i], depth, sign)
		}
		if len(uncertain) > 0 {
			break
		}
		left = plausible(offer, left, func(at place) (low, high float64) { return v.bounds(at, depth, sign) })
		if len(left) == 1 {
			scores[left[0]] = 0 // every deeper level would choose it too
			break
		}
	}
	draw.Greedy(scores)
	return scores
}

// promise ranks the uncertain actions, of which line 13 allows any.
func (v *vacb) promise(at place, depth int, sign float64) float64 {
	switch {
	case v.guide != nil && (depth == 0 || v.revisit):
		return v.guide.optimism(at, sign)
	case depth == 0:
		return 0
	case v.revisit:
		return sign * v.levels(at.block)[0].set.Estimate(at.point)
	}
	return sign * v.levels(at.block)[depth-1].set.Estimate(at.point)
}

func (v *vacb) predict(at place) (mean, doubt float64) {
	if v.guide == nil {
		return 0, 0
	}
	return v.guide.predict(at)
}

// plausible is line 11: it drops the actions that are clearly not the best.
func plausible(offer []place, left []int, bounds func(place) (low, high float64)) []int {
	highs, best := make([]float64, len(offer)), math.Inf(-1)
	for _, i := range left {
		low, high := bounds(offer[i])
		highs[i], best = high, max(best, low)
	}
	return slices.DeleteFunc(left, func(i int) bool { return highs[i] < best })
}

// bounds returns where a level holds sign·f(x) to be. Two actions each bring half
// of line 11's margin, since they may be of different blocks.
func (v *vacb) bounds(at place, depth int, sign float64) (low, high float64) {
	l := v.levels(at.block)[depth]
	switch {
	case !l.trusted(&v.constants):
		return math.Inf(-1), math.Inf(1)
	case v.revisitsFirstLevel():
		return -l.set.Extreme(at.point, -sign), l.set.Extreme(at.point, sign)
	}
	estimate, margin := sign*l.set.Estimate(at.point), v.elimination*threshold(l.number)*l.radius/2
	return estimate - margin, estimate + margin
}

func (v *vacb) revisitsFirstLevel() bool { return v.revisit && v.guide == nil }

// learn is lines 14 to 16. An action that was chosen at line 13 was certain at
// every level above, so its level is the first at which it is uncertain.
func (v *vacb) learn(s sample) {
	if v.guide != nil {
		v.guide.follow(s)
	}
	for depth, l := range v.own(s.block) {
		w := l.set.Coefficient(s.point, false) / threshold(l.number)
		if w > 1 || depth == 0 && v.revisitsFirstLevel() {
			l.add(s, s.count/square(max(w, 1)))
			if l.due(&v.constants) {
				v.refit(l)
			}
		}
		if w > 1 {
			return
		}
	}
}

func (v *vacb) forget(block int) {
	v.ladders.forget(block)
	if v.guide != nil {
		v.guide.forget(block)
	}
}

func (v *vacb) refit(l *level) {
	rho := threshold(l.number)
	if v.revisitsFirstLevel() && l.number == int(v.firstLevel) { // past full, its samples are less uncertain
		rho = min(rho, 1/math.Sqrt(l.totalWeight))
	}
	lambda := v.lambda * rho * rho
	spread := square(rho * l.radius) // ρ²β² of the fit before
	variance := v.totalVariance(l, spread) + v.varianceBonus + v.varianceFloor*lambda
	theta := thetaRule{scale: v.iota, perV: spread, offset: spread*variance + square(v.epsilon*lambda)}

	floor := v.radiusFloor[0] + rho*(v.radiusFloor[1]+rho*v.radiusFloor[2])
	radius := math.Sqrt(v.radiusVariance*square(v.iota*rho)*variance + floor*lambda)
	if v.algorithm.usesCandidates() {
		l.refit(&v.constants, theta, radius, 0) // (32)
	} else {
		l.refit(&v.constants, theta, radius, lambda) // (9)
	}
}

// totalVariance is (6) without its bonus: an estimate of Σσᵢ²/wᵢ² from the
// residuals of the fit before. θ is that of Lemma C.5.
func (v *vacb) totalVariance(l *level, spread float64) float64 {
	squares := make([]float64, len(l.points))
	sum := 0.0
	for i, x := range l.points {
		squares[i] = l.weights[i] * square(l.rewards[i]-l.set.Estimate(x))
		sum += squares[i]
	}
	if v.leastSquares {
		return sum
	}
	n := float64(len(squares))
	theta := 1 / (12 * (2*v.variance + v.squareVariance + square(v.valueBound) + 16*spread))
	return n * psi.Root(squares, theta, 0, sum/n)
}
