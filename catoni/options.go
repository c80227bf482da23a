package catoni

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// Algorithm is one of the paper's algorithms, by its name in a model file.
type Algorithm string

// The algorithms. Those with candidate sets take any estimate that no rival
// beats by much, where the others solve a min-max.
const (
	OFUL           Algorithm = "catoni-oful"            // Algorithm 1
	VACB           Algorithm = "vacb"                   // Algorithm 2
	OFULCandidates Algorithm = "catoni-oful-candidates" // Algorithm 3
	VACBCandidates Algorithm = "vacb-candidates"        // Algorithm 4
)

func (a Algorithm) known() bool          { return a == OFUL || a == OFULCandidates || a.hasLevels() }
func (a Algorithm) hasLevels() bool      { return a == VACB || a == VACBCandidates }
func (a Algorithm) usesCandidates() bool { return a == OFULCandidates || a == VACBCandidates }

// Params lists the parameters that the algorithm takes.
func (a Algorithm) Params() []Param {
	var names []Param
	for _, p := range params {
		if p.takenBy(a) {
			names = append(names, p.name)
		}
	}
	return names
}

// Options are a policy's settings. Only Horizon is required.
type Options struct {
	// Horizon is T, the number of outcomes that the constants are set for.
	// Learning goes on past it.
	Horizon  int
	Seed     uint64 // makes the draws repeatable; 0 draws afresh
	Minimize bool
	// Theory selects the constants of the paper's proofs, which need far more
	// rounds than any real run has. The default is the practical ones.
	Theory bool
	// LeastSquares puts the plain average wherever the paper has Catoni's mean.
	// It is the baseline that shows what robustness buys.
	LeastSquares bool
	// Params overrides constants. Those that derive from one follow it.
	Params map[Param]float64
}

// Param names a parameter, as the command line does. docs/research/papers.md gives the
// defaults.
type Param string

// Parameters of every algorithm.
const (
	// Variance is a bound σ² on the noise's variance. OFUL uses it for outcomes
	// that come without their own, and by default measures it. For VACB it is σ_η².
	Variance Param = "variance"
	// ValueBound is L_f, a bound on the functions' values. By default it is
	// measured on the outcomes.
	ValueBound Param = "value-bound"
	// LogCover is log N, for a class of N functions or a cover of that size. By
	// default the class gives it.
	LogCover Param = "log-cover"
	// NoiseRange is R, a bound on the noise, with whose logarithm ι grows. By
	// default it follows the largest reward so far.
	NoiseRange Param = "noise-range"

	Delta   Param = "delta"   // δ, the chance that the guarantees fail
	Iota    Param = "iota"    // ι, the logarithmic factor
	Lambda  Param = "lambda"  // λ; in VACB, level l has λ·4⁻ˡ
	Epsilon Param = "epsilon" // ε in θ; in VACB, level l has ε·λ·4⁻ˡ
	BurnIn  Param = "burn-in" // the samples that a set needs before it shrinks
	// RefitGrowth is the share by which a sample grows between refits. 0 refits
	// after every outcome, as the paper does.
	RefitGrowth Param = "refit-growth"
)

// CandidateSlack is a parameter of [OFULCandidates] and [VACBCandidates]: the
// share of β² by which a rival may beat a candidate.
const CandidateSlack Param = "candidate-slack"

// Parameters of [OFUL] and [OFULCandidates].
const (
	Radius            Param = "beta"               // β
	Alpha             Param = "alpha"              // α, the least σ̄
	UncertaintyWeight Param = "uncertainty-weight" // c in σ̄² ≥ c·ι·L_f·D
)

// Parameters of [VACB] and [VACBCandidates]. With ρ = 2⁻ˡ, level l has
//
//	Var = t·Catoni(squared residuals) + VarianceBonus + VarianceFloor·λρ²
//	β²  = RadiusVariance·ι²ρ²·Var + (RadiusFloor + RadiusFloor1·ρ + RadiusFloor2·ρ²)·λρ²
const (
	FirstLevel     Param = "first-level"     // l⋆
	Gamma          Param = "gamma"           // γ, the uncertainty below which play is optimistic
	Elimination    Param = "elimination"     // c, where line 11 drops an action that trails by c·ρβ
	Revisit        Param = "revisit"         // 1 lets what is learned later correct a level that is full
	SquareVariance Param = "square-variance" // c_η, a bound on Var[η²]/Var[η]
	VarianceBonus  Param = "variance-bonus"
	VarianceFloor  Param = "variance-floor"
	RadiusVariance Param = "beta-variance"
	RadiusFloor    Param = "beta-floor"
	RadiusFloor1   Param = "beta-floor-1"
	RadiusFloor2   Param = "beta-floor-2"
)

const (
	minSetting, maxSetting = 1e-30, 1e30
	maxLevel               = 100
	maxHorizon             = 1_000_000_000
)

// param is a parameter's range, and the algorithms that take it.
type param struct {
	name        Param
	least, most float64
	takenBy     func(Algorithm) bool
}

func noLevels(a Algorithm) bool { return !a.hasLevels() }

var params = []param{
	{Variance, 0, maxSetting, Algorithm.known},
	{ValueBound, minSetting, maxSetting, Algorithm.known},
	{LogCover, 0, maxSetting, Algorithm.known},
	{NoiseRange, 0, maxSetting, Algorithm.known},
	{Delta, minSetting, 0.5, Algorithm.known},
	{Iota, minSetting, maxSetting, Algorithm.known},
	{Lambda, minSetting, maxSetting, Algorithm.known},
	{Epsilon, minSetting, maxSetting, Algorithm.known},
	{BurnIn, 0, maxSetting, Algorithm.known},
	{RefitGrowth, 0, maxSetting, Algorithm.known},
	{CandidateSlack, 0, maxSetting, Algorithm.usesCandidates},
	{Radius, minSetting, maxSetting, noLevels},
	{Alpha, minSetting, maxSetting, noLevels},
	{UncertaintyWeight, 0, maxSetting, noLevels},
	{FirstLevel, 0, maxLevel, Algorithm.hasLevels},
	{Gamma, minSetting, maxSetting, Algorithm.hasLevels},
	{Elimination, 0, maxSetting, Algorithm.hasLevels},
	{Revisit, 0, 1, Algorithm.hasLevels},
	{SquareVariance, 0, maxSetting, Algorithm.hasLevels},
	{VarianceBonus, 0, maxSetting, Algorithm.hasLevels},
	{VarianceFloor, 0, maxSetting, Algorithm.hasLevels},
	{RadiusVariance, 0, maxSetting, Algorithm.hasLevels},
	{RadiusFloor, minSetting, maxSetting, Algorithm.hasLevels},
	{RadiusFloor1, 0, maxSetting, Algorithm.hasLevels},
	{RadiusFloor2, 0, maxSetting, Algorithm.hasLevels},
}

func (o Options) check(algorithm Algorithm) error {
	if !algorithm.known() {
		return fmt.Errorf("%q is not one of %s, %s, %s and %s", algorithm, OFUL, OFULCandidates, VACB, VACBCandidates)
	}
	if o.Horizon < 1 || o.Horizon > maxHorizon {
		return fmt.Errorf("the horizon is %d: it must be from 1 to %d", o.Horizon, maxHorizon)
	}
	for _, name := range o.paramNames() {
		i := slices.IndexFunc(params, func(p param) bool { return p.name == name && p.takenBy(algorithm) })
		if i < 0 {
			return fmt.Errorf("%s has no parameter %q: use one of %v", algorithm, name, algorithm.Params())
		}
		switch p, value := params[i], o.Params[name]; {
		case !(value >= p.least && value <= p.most):
			return fmt.Errorf("%s is %v: it must be from %g to %g", name, value, p.least, p.most)
		case (name == FirstLevel || name == Revisit) && value != math.Trunc(value):
			return fmt.Errorf("%s is %v: it must be a whole number", name, value)
		}
	}
	return nil
}

func (o Options) paramNames() []Param { return slices.Sorted(maps.Keys(o.Params)) }

// param returns the parameter if it is set, and otherwise fallback.
func (o Options) param(name Param, fallback float64) float64 {
	if value, ok := o.Params[name]; ok {
		return value
	}
	return fallback
}
