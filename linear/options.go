// Package linear holds AdaOFUL, the linear bandit for heavy-tailed rewards of
// Li and Sun, "Variance-aware decision making with linear function
// approximation under heavy-tailed rewards" (TMLR 2024), its baselines, and its
// successors for infinite variance, Heavy-OFUL and Hvt-UCB.
//
// A [Model] works on the paper's vectors φ. It rescales nothing: state the size
// of your problem in [Options.Ball], and give each reward's variance or a bound
// on it. A [Policy] works on named features, and measures what you leave out.
package linear

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/setting"
)

// Algorithm names a learner, here and in the catalog.
type Algorithm string

const (
	// AdaOFUL is Algorithm 1: pseudo-Huber regression inside a ball, with a
	// scale σ and a threshold τ for each sample. It keeps every sample.
	AdaOFUL Algorithm = "adaoful"
	// OFUL is ridge regression with the same bonus, one σ and no ball.
	OFUL Algorithm = "oful"
	// WeightedOFUL is AdaOFUL with τ₀ = ∞, which is weighted ridge regression.
	WeightedOFUL Algorithm = "weighted-oful"
	// TOFU is OFUL without the terms that would move the estimate most. It
	// keeps every sample.
	TOFU Algorithm = "tofu"
	// HeavyOFUL (Huang, Zhong, Wang and Yang, 2023) is AdaOFUL with Huber's own
	// loss, for noise with a moment of any order above 1. It keeps every sample.
	HeavyOFUL Algorithm = "heavy-oful"
	// HvtUCB (Wang and others, 2025) takes one step of mirror descent on each
	// sample's Huber loss, and keeps none of them.
	HvtUCB Algorithm = "hvt-ucb"
)

// Options are a learner's settings. Zero means the default, and a setting that
// the algorithm does not use is an error. docs/research/papers.md lists the defaults
// under both sets of constants.
type Options struct {
	Algorithm Algorithm // AdaOFUL by default
	Seed      uint64    // makes a Policy's draws among ties repeatable; 0 draws afresh
	Minimize  bool
	// Horizon is T, the number of rounds that the constants are set for. All
	// but OFUL need it. Learning goes on past it.
	Horizon int
	// Theory takes the defaults from the proofs. Those barely learn.
	Theory bool

	Ball        float64 // B, a bound on ‖θ*‖
	FeatureNorm float64 // L; a longer φ stands in its own length
	Dimension   int     // d; the number of coordinates so far, if that is more
	Variance    float64 // ν² for a Policy's outcomes that give none
	Delta       float64 // δ, the chance that the confidence set fails
	Ridge       float64 // λ
	Radius      float64 // a constant β, in place of the formula
	Sigma       float64 // a constant σ, in place of equation (2.3)
	SigmaMin    float64 // the floor of σ in (2.3)
	C0, C1      float64 // c₀ and c₁ of (2.3)
	Tau0        float64 // τ₀ of (2.3)
	Moment      float64 // TOFU's b, a bound on the reward's mean square
	// MomentOrder is 1 + ε of HeavyOFUL and HvtUCB, above 1 and by default 2. A
	// variance ν² then means that this absolute moment of the noise is at most ν^(1+ε).
	MomentOrder float64
	StepSize    float64 // HvtUCB's α

	// Refit is the factor by which det H grows before θ is fitted again. At 1
	// that is every round, as in the paper, and T rounds cost O(T²). Above 1
	// they cost O(T), and the confidence set is stale by at most √Refit. The
	// practical default fits more seldom, and takes one step in between.
	Refit float64
	// Intersect maximises over the ellipsoid and the ball together, as line 3
	// does, at O(d³) a decision. Otherwise the ellipsoid alone is used, which
	// is still optimistic.
	Intersect bool
}

var (
	algorithms = []Algorithm{AdaOFUL, OFUL, WeightedOFUL, TOFU, HeavyOFUL, HvtUCB}
	weighted   = []Algorithm{AdaOFUL, WeightedOFUL, HeavyOFUL, HvtUCB}
	floored    = []Algorithm{AdaOFUL, WeightedOFUL, HeavyOFUL} // σ has the terms of c₀ and c₁
	huber      = []Algorithm{AdaOFUL, HeavyOFUL, HvtUCB}
	keepers    = []Algorithm{AdaOFUL, TOFU, HeavyOFUL} // of every sample
)

// settings lists the numbers in the order of the model file.
func (o *Options) settings() []setting.Number[Algorithm] {
	return []setting.Number[Algorithm]{
		setting.Of("ball", &o.Ball, algorithms),
		setting.Of("feature-norm", &o.FeatureNorm, weighted),
		setting.Of("variance", &o.Variance, weighted),
		setting.Of("delta", &o.Delta, algorithms),
		setting.Of("lambda", &o.Ridge, algorithms),
		setting.Of("beta", &o.Radius, algorithms),
		setting.Of("sigma", &o.Sigma, algorithms),
		setting.Of("sigma-min", &o.SigmaMin, weighted),
		setting.Of("c0", &o.C0, floored),
		setting.Of("c1", &o.C1, floored),
		setting.Of("tau0", &o.Tau0, huber),
		setting.Of("moment", &o.Moment, []Algorithm{TOFU}),
		setting.Of("refit", &o.Refit, keepers),
		// Format 1 ends here.
		setting.Of("moment-order", &o.MomentOrder, []Algorithm{HeavyOFUL, HvtUCB}),
		setting.Of("step-size", &o.StepSize, []Algorithm{HvtUCB}),
	}
}

func (o *Options) isWeighted() bool { return slices.Contains(weighted, o.Algorithm) }

// measuresUnit reports whether a Policy finds the rewards' unit for itself: it
// does unless some number of the model is given in that unit.
func (o *Options) measuresUnit() bool {
	return !o.Theory && cmp.Or(o.Ball, o.Ridge, o.Sigma, o.SigmaMin, o.Moment) == 0
}

func (o *Options) validate() error {
	if err := setting.Check(o.Algorithm, algorithms, o.settings()); err != nil {
		return err
	}
	switch {
	case o.Horizon < 0, o.Horizon == 0 && o.Algorithm != OFUL:
		return fmt.Errorf("the horizon is %d: give the number of rounds to come", o.Horizon)
	case o.Dimension < 0 || o.Dimension > design.MaxDimension:
		return fmt.Errorf("dimension is %d: it must be at most %d, and not negative", o.Dimension, design.MaxDimension)
	case o.Delta >= 1:
		return fmt.Errorf("delta is %v: it must be below 1", o.Delta)
	case o.Refit != 0 && o.Refit < 1:
		return fmt.Errorf("refit is %v: it must be at least 1", o.Refit)
	case o.MomentOrder != 0 && (o.MomentOrder <= 1 || o.MomentOrder > 2):
		return fmt.Errorf("moment-order is %v: it must be above 1, and at most 2", o.MomentOrder)
	case o.Intersect && !o.isWeighted():
		return fmt.Errorf("%s has no ball to intersect", o.Algorithm)
	case o.Sigma != 0 && cmp.Or(o.Variance, o.SigmaMin, o.C0, o.C1) != 0:
		return errors.New("a constant sigma leaves no use for variance, sigma-min, c0 or c1")
	}
	return nil
}

// withDefaults fills in the constants that depend on neither d nor the round.
func (o Options) withDefaults() Options {
	o.Ball = cmp.Or(o.Ball, 1)
	o.Variance = cmp.Or(o.Variance, 1)
	o.Delta = cmp.Or(o.Delta, 0.05)
	o.Horizon = max(o.Horizon, 1)
	o.SigmaMin = cmp.Or(o.SigmaMin, 1/math.Sqrt(float64(o.Horizon)))
	if !o.isWeighted() {
		o.Sigma = cmp.Or(o.Sigma, 1)
	}
	o.Moment = cmp.Or(o.Moment, o.Sigma*o.Sigma+o.Ball*o.Ball)
	o.MomentOrder = cmp.Or(o.MomentOrder, 2)
	if !o.Theory {
		o.Ridge = cmp.Or(o.Ridge, 1/(o.Ball*o.Ball))
		o.C0, o.C1, o.StepSize = cmp.Or(o.C0, 1), cmp.Or(o.C1, 16), cmp.Or(o.StepSize, 1)
		return o
	}
	confidence := o.confidence(o.Horizon)
	c0, c1, step := 1/(6*math.Sqrt(3*confidence)), 1/(42*confidence), 1.0
	switch o.Algorithm {
	case HeavyOFUL:
		c0 = 1 / math.Sqrt(23*confidence)
		c1 = math.Pow(o.growth(math.Log(3*float64(o.Horizon))), 2) / (48 * math.Pow(confidence, 2/o.MomentOrder))
	case HvtUCB:
		step = 4
	}
	o.Ridge = cmp.Or(o.Ridge, float64(max(o.Dimension, 1))/(o.Ball*o.Ball))
	o.C0, o.C1, o.StepSize, o.Refit = cmp.Or(o.C0, c0), cmp.Or(o.C1, c1), cmp.Or(o.StepSize, step), cmp.Or(o.Refit, 1)
	return o
}

// growth returns t^q, with q = (1 − ε)/(2(1 + ε)). It is 1 for a finite variance.
func (o *Options) growth(t float64) float64 { return math.Pow(t, 1/o.MomentOrder-0.5) }

// confidence returns log(2t²/δ).
func (o *Options) confidence(t int) float64 { return math.Log(2 * float64(t) * float64(t) / o.Delta) }

// code leaves Algorithm and Minimize to the file's header.
func (o *Options) code(c *modelfile.Codec) {
	c.Int(&o.Horizon)
	c.Int(&o.Dimension)
	c.Bool(&o.Theory)
	c.Bool(&o.Intersect)
	settings := o.settings()
	if c.Version() == 1 {
		settings = settings[:13]
	}
	for _, s := range settings {
		c.Float(s.Value)
	}
}
