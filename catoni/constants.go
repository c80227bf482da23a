package catoni

import (
	"cmp"
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/design"
)

// constants are the numbers that an algorithm runs on. Each [Param] describes
// the field of its name.
type constants struct {
	algorithm    Algorithm
	seed         uint64
	leastSquares bool
	newSet       func(lambda float64) Set
	measured     bool    // the weights come from clipped residuals
	noise        float64 // the deviation of a sample that states none

	valueBound, iota, lambda, epsilon float64
	burnIn, refitGrowth               float64
	candidateSlack                    float64

	radius, alpha, uncertaintyWeight float64

	firstLevel, gamma            float64
	elimination                  float64
	revisit                      bool
	variance, squareVariance     float64
	varianceBonus, varianceFloor float64
	radiusVariance               float64
	radiusFloor                  [3]float64
}

func (o Options) delta() float64 { return o.param(Delta, 0.05) }

func (o Options) constants(algorithm Algorithm, class Class, size size, format int) constants {
	newSet := class.NewSet
	if linear, ok := class.(*linearClass); ok && measuresUnit(class) {
		unit := cmp.Or(size.unit, 1)
		newSet = func(lambda float64) Set { return linear.newSet(lambda, unit) }
		size.bound = o.param(ValueBound, math.Abs(unit))
		size.reach = max(size.reach, size.bound)
	}
	c := constants{
		newSet: newSet, noise: size.noise,
		algorithm: algorithm, seed: o.Seed, leastSquares: o.LeastSquares,
		valueBound: size.bound, epsilon: o.param(Epsilon, 1), candidateSlack: o.param(CandidateSlack, 0.25),
	}
	c.variance = o.param(Variance, square(c.valueBound))
	c.squareVariance = o.param(SquareVariance, 2*c.variance) // as for normal noise
	// A stated ball's sets are too wide to eliminate by, so its levels stay the paper's.
	// So they do if line 11's margin is stated, which revisiting would not use.
	revisit := 0.0
	if _, stated := o.Params[Elimination]; !o.Theory && format >= 3 && !hasBall(class) && !stated {
		revisit = 1
	}
	c.revisit = o.param(Revisit, revisit) == 1
	switch {
	case !o.Theory:
		c.setPractical(o, class, size)
	case algorithm.hasLevels():
		c.setVACBTheory(o, size)
	default:
		c.setOFULTheory(o, size)
	}
	return c
}

// setPractical keeps the form of each constant, without the factors that only
// the proofs need. L_f is the unit, so the rewards' scale does not matter.
func (c *constants) setPractical(o Options, class Class, size size) {
	horizon := float64(o.Horizon)
	// One reward of size R sways Catoni's mean by about 2·log R, which ι² must outweigh.
	c.iota = o.param(Iota, math.Sqrt(size.logCover+3*math.Log(size.reach/size.bound)-math.Log(o.delta())))
	c.burnIn = o.param(BurnIn, 2*square(c.iota))
	c.refitGrowth = o.param(RefitGrowth, 0.1)

	if !c.algorithm.hasLevels() {
		// A finite set that loses the truth may never get it back, so its radius must
		// be safe. A parametric class's set is drawn anew at each refit, and can be bolder.
		radius := 2 * c.iota
		switch {
		case isSmooth(class):
			radius = design.Radius(int(size.terms))
		case size.terms > 0:
			radius = max(c.iota, design.Radius(int(size.terms)))
		case kindOf(class) == linearKind: // of format 1
			radius = c.iota
		}
		c.lambda = o.param(Lambda, 1)
		c.radius = o.param(Radius, radius)
		c.alpha = o.param(Alpha, c.valueBound/math.Sqrt(horizon))
		c.uncertaintyWeight = o.param(UncertaintyWeight, 0.1)
		return
	}
	c.lambda = o.param(Lambda, square(c.valueBound))
	// A level makes every action take about 4ˡ·log 16ˡ samples for each term. From
	// level 2 that comes late enough for the guide to have put the best ones first.
	c.firstLevel = o.param(FirstLevel, 1)
	if isSmooth(class) {
		c.firstLevel = o.param(FirstLevel, 2)
	}
	c.gamma = o.param(Gamma, math.Pow(horizon, -1.5))
	c.varianceBonus = o.param(VarianceBonus, 0)
	c.varianceFloor = o.param(VarianceFloor, 1)
	c.radiusVariance = o.param(RadiusVariance, 3)
	c.radiusFloor = [3]float64{o.param(RadiusFloor, 2), o.param(RadiusFloor1, 0), o.param(RadiusFloor2, 0)}
	// The proof's 2ρβ is how far the set's edge can be on one action, and the
	// estimate is seldom near the edge. Nor must a candidate be, for this to hold.
	c.elimination = o.param(Elimination, 0.2)
	c.candidateSlack = o.param(CandidateSlack, 0.01)
}

func (c *constants) setOFULTheory(o Options, size size) {
	horizon := float64(o.Horizon)
	logT, logR, logBound := math.Log(horizon), math.Log(max(1, size.reach)), math.Log(max(1, c.valueBound))
	c.lambda = o.param(Lambda, 1)
	c.alpha = o.param(Alpha, 1/math.Sqrt(horizon))
	c.refitGrowth = o.param(RefitGrowth, 0)
	if c.algorithm.usesCandidates() { // Theorem D.1
		c.iota = o.param(Iota, math.Sqrt(math.Log(288*math.Sqrt(21)*(horizon+1)/o.delta())+2*logBound+2*logR+3.5*logT+size.logCover))
		c.radius = o.param(Radius, (math.Sqrt(8*(8*13*13*13*13+2*13*13+13))+13*math.Sqrt2*math.Pow(c.lambda, 0.25))*c.iota)
		c.uncertaintyWeight = o.param(UncertaintyWeight, 32)
		c.burnIn = o.param(BurnIn, 7*square(c.iota))
		return
	}
	// Appendix B.2, and the end of the proof of Lemma B.4.
	c.iota = o.param(Iota, math.Sqrt(math.Log(720/o.delta())+2*logR+3*logBound+2*size.logCover+5*logT))
	c.radius = o.param(Radius, math.Sqrt(6*c.iota*(16*(1+math.Sqrt(c.lambda)/2)+96*c.iota+5)))
	c.uncertaintyWeight = o.param(UncertaintyWeight, 4)
	c.burnIn = o.param(BurnIn, 6*square(c.iota))
}

func (c *constants) setVACBTheory(o Options, size size) {
	horizon := float64(o.Horizon)
	unit := math.Sqrt(c.variance) // Theorem C.1
	if c.algorithm.usesCandidates() {
		unit = c.valueBound // Theorem D.5
	}
	c.gamma = o.param(Gamma, min(max(1/(unit*math.Pow(horizon, 1.5)), minSetting), maxSetting))
	levels := max(1, math.Ceil(math.Log2(1/c.gamma)))
	c.iota = o.param(Iota, math.Sqrt(size.logCover+math.Log(max(1, size.reach)*levels*horizon/o.delta())+
		math.Log(max(1, c.valueBound))+math.Log(max(1, c.variance+c.squareVariance))))
	c.lambda = o.param(Lambda, 1)
	c.burnIn = o.param(BurnIn, 14*square(c.iota))
	c.refitGrowth = o.param(RefitGrowth, 0)
	c.firstLevel = o.param(FirstLevel, min(max(math.Ceil(math.Log2(1076*c.iota)), 0), maxLevel))
	c.elimination = o.param(Elimination, 2)
	c.varianceBonus = o.param(VarianceBonus, 14*c.iota*(2*c.variance+c.squareVariance))
	c.varianceFloor = o.param(VarianceFloor, 268)

	variance, floor := 2880.0, [3]float64{60*c.iota + 2} // table 3
	if c.algorithm.usesCandidates() {                    // after Corollary D.8
		variance, floor = 39*39, [3]float64{0.25, square(52 * c.iota), 8 * square(square(52*c.iota))}
	}
	c.radiusVariance = o.param(RadiusVariance, variance)
	c.radiusFloor = [3]float64{o.param(RadiusFloor, floor[0]), o.param(RadiusFloor1, floor[1]), o.param(RadiusFloor2, floor[2])}
}
