package catoni

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/maths/psi"
)

// vacb is Algorithm 2, or Algorithm 4 with candidate sets.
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
		if left = v.eliminate(offer, left, depth, sign); len(left) == 1 {
			scores[left[0]] = 0 // every deeper level would choose it too
			break
		}
	}
	draw.Greedy(scores)
	return scores
}

// promise ranks the uncertain actions, of which line 13 allows any, by the
// estimate of the level above.
func (v *vacb) promise(at place, depth int, sign float64) float64 {
	switch {
	case depth > 0:
		return sign * v.levels(at.block)[depth-1].set.Estimate(at.point)
	case v.guide != nil:
		return v.guide.optimism(at, sign)
	}
	return 0
}

func (v *vacb) predict(at place) (mean, doubt float64) {
	if v.guide == nil {
		return 0, 0
	}
	return v.guide.predict(at)
}

// eliminate is line 11: it drops the actions that are clearly not the best. Two
// actions of different blocks each bring half of the margin.
func (v *vacb) eliminate(offer []place, left []int, depth int, sign float64) []int {
	highs, best := make([]float64, len(offer)), math.Inf(-1)
	for _, i := range left {
		l, margin := v.levels(offer[i].block)[depth], math.Inf(1)
		if l.trusted(&v.constants) {
			margin = v.elimination * threshold(l.number) * l.radius / 2
		}
		estimate := sign * l.set.Estimate(offer[i].point)
		highs[i], best = estimate+margin, max(best, estimate-margin)
	}
	return slices.DeleteFunc(left, func(i int) bool { return highs[i] < best })
}

// learn is lines 14 to 16. An action that was chosen at line 13 was certain at
// every level above, so its level is the first at which it is uncertain.
func (v *vacb) learn(s sample) {
	if v.guide != nil {
		v.guide.follow(s)
	}
	for _, l := range v.own(s.block) {
		if w := l.set.Coefficient(s.point, false) / threshold(l.number); w > 1 {
			l.add(s, s.count/square(w))
			if l.due(&v.constants) {
				v.refit(l)
			}
			return
		}
	}
}

func (v *vacb) refit(l *level) {
	rho := threshold(l.number)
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
