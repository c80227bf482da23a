// Package centre takes out of the rewards what all actions share: their level,
// and the effect of the context. Actions that are learned apart would otherwise
// each have to learn it, before any difference between them could show.
package centre

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/internal/maths/scale"
)

const (
	// WarmUp is how many outcomes a fit waits for. It takes one step for each
	// outcome, so it needs a level and a scale that no wild reward has set.
	WarmUp = 64
	// warmUpPasses is how often those are run through to measure the residuals.
	warmUpPasses = 3
	// minShare keeps the weight of an outcome above 0.
	minShare = 1e-6
	// minRidge keeps H well conditioned.
	minRidge = 1e-10
	// priorWidth is a coefficient's prior deviation, in spreads of the rewards.
	priorWidth = 4
	// threshold is Huber's, in standard deviations.
	threshold = 3
	// roundsPerTerm is how many rounds the horizon must hold for each term of each
	// block, for trying them all to pay. The wider bonus of format 2 needs more.
	roundsPerTerm, roundsPerTermWide = 4, 12
)

// Sample is an outcome as vectors.
type Sample struct {
	Block    int
	Point    []float64 // φ, in the block's coordinates
	Context  []float64 // ψ, from [Fit.Vector]
	Reward   float64
	Variance float64 // negative if it is not stated
	Weight   float64
}

// Fit is g(ψ) = level + ⟨θ, ψ⟩, where ψ is a 1 and the context, by recursive
// least squares with Huber's weights. A new one is warming up. A nil Fit is
// that of a policy whose rewards are not centred.
type Fit struct {
	format      int // of the model that the policy was started in
	coordinates design.Coordinates
	held        []Sample // during the warm-up

	started   bool
	level     float64
	theta     []float64
	gram      linalg.Cholesky // H, in which an ordinary outcome weighs 1
	spread    scale.Gauge     // of the rewards about the level
	residuals scale.Gauge     // of the rewards about g
	outcomes  int
}

// New returns the fit of a policy that was started in the given model format.
func New(format int) *Fit {
	return &Fit{format: format, spread: scale.NewGauge(format), residuals: scale.NewGauge(format)}
}

// Started reports whether the warm-up is over.
func (f *Fit) Started() bool { return f != nil && f.started }

// Vector returns a context's ψ, and a function that gives its new terms their
// places for good.
func (f *Fit) Vector(d design.Design) (psi []float64, admit func()) {
	if f == nil {
		return nil, func() {}
	}
	return d.Vector(&f.coordinates, "shared", nil)
}

// Hold keeps a sample of the warm-up. The last one starts the fit, and Hold then
// returns them all, for the policy to forget them and learn them again centred.
func (f *Fit) Hold(s Sample) []Sample {
	s.Point = slices.Clone(s.Point)
	f.held = append(f.held, s)
	if len(f.held) < WarmUp {
		return nil
	}
	held, rewards := f.held, make([]float64, WarmUp)
	for i, s := range held {
		rewards[i] = s.Reward
	}
	slices.Sort(rewards)
	f.held, f.started, f.level = nil, true, (rewards[WarmUp/2-1]+rewards[WarmUp/2])/2
	for _, s := range held {
		f.spread.AddReward(s.Reward - f.level)
	}
	for range warmUpPasses {
		residuals := scale.NewGauge(f.format)
		for _, s := range held {
			if residual, share := f.Residual(s); share > 0.25 {
				residuals.AddReward(residual * math.Sqrt(share))
			}
			f.step(s.Context, s.Reward, 1)
		}
		f.theta, f.gram, f.residuals = nil, linalg.Cholesky{}, residuals
	}
	return held
}

// At returns g in a context, or 0 unless the fit has started.
func (f *Fit) At(d design.Design) float64 {
	if !f.Started() {
		return 0
	}
	psi, _ := f.Vector(d)
	return f.value(psi)
}

func (f *Fit) value(psi []float64) float64 {
	n := min(len(psi), len(f.theta))
	return bounded(f.level + linalg.Dot(psi[:n], f.theta[:n]))
}

func bounded(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return min(max(v, -feature.MaxMagnitude), feature.MaxMagnitude)
}

// unit returns the size of the residuals.
func (f *Fit) unit() float64 {
	if f.residuals.Blank() {
		return f.spread.Size()
	}
	return f.residuals.Size()
}

// ridge returns H's diagonal for a new term.
func (f *Fit) ridge() float64 {
	ratio := min(f.unit()/f.spread.Size(), 1) / priorWidth
	return max(ratio*ratio, minRidge)
}

// width returns ‖ψ‖ in the H⁻¹ norm: g's standard error, in units.
func (f *Fit) width(psi []float64) float64 {
	work := make([]float64, f.gram.Size())
	tail := psi[copy(work, psi):]
	return math.Hypot(f.gram.InverseNorm(work, work), linalg.Norm(tail)/math.Sqrt(f.ridge()))
}

// Residual returns a reward less g, and the share of its variance that is not
// g's own error, 1/(1 + width²). An action learns the residual with that share of
// the outcome's weight, so the first reward in a new context hardly counts.
func (f *Fit) Residual(s Sample) (residual, share float64) {
	if !f.Started() {
		return s.Reward, 1
	}
	width := f.width(s.Context)
	share = 1 / (1 + width*width)
	if !(share > minShare) {
		share = minShare
	}
	return bounded(s.Reward - f.value(s.Context)), share
}

// Learn takes in a sample whose action was thought to earn effect more than g.
// Without that, g would rise to the best action's reward as play settled on it,
// and every untried action would seem as good.
func (f *Fit) Learn(s Sample, effect float64) {
	if !f.Started() {
		return
	}
	residual, share := f.Residual(s)
	f.step(s.Context, s.Reward-effect, s.Weight)
	f.outcomes++
	if f.outcomes > WarmUp { // Hold has measured the others
		f.spread.AddReward(s.Reward - f.level)
		if share > 0.25 {
			f.residuals.AddReward(residual * math.Sqrt(share))
		}
	}
}

// step is one update. An error of z standard deviations, past the threshold c,
// has its variance multiplied by z/c. A sample that overflows is left out.
func (f *Fit) step(psi []float64, target, weight float64) {
	f.gram.Grow(len(psi), f.ridge())
	f.theta = append(f.theta, make([]float64, f.gram.Size()-len(f.theta))...)
	miss, width := target-f.value(psi), f.width(psi)
	variance := 1 / weight
	if excess := math.Abs(miss) / (threshold * f.unit() * math.Hypot(1, width)); excess > 1 {
		variance += (excess - 1) * (variance + width*width)
	}
	row, next := make([]float64, len(f.theta)), make([]float64, len(f.theta))
	linalg.AddScaled(row, 1/math.Sqrt(variance), psi)
	linalg.AddScaled(next, miss/(variance+width*width), psi)
	f.gram.Solve(next)
	linalg.AddScaled(next, 1, f.theta)
	if linalg.Finite(next) && linalg.Finite(row) {
		f.theta = next
		f.gram.Update(row)
	}
}

// Optimism returns the share of its bonus that an action gets, when so many are
// learned apart. A full bonus tries every action in every category, which is
// uniform play if the horizon is too short to use what that finds.
func (f *Fit) Optimism(blocks, horizon int) float64 {
	if !f.Started() {
		return 1
	}
	perTerm := float64(max(horizon, f.outcomes)) / float64(max(1, blocks*len(f.theta)))
	share := min(1, perTerm/roundsPerTerm)
	if f.format < 3 {
		share = min(1, perTerm/roundsPerTermWide)
	}
	return share * share
}

// Code writes or reads the fit of a policy with so many blocks.
func (f *Fit) Code(c *modelfile.Codec, blocks int) {
	c.Section("shared fit", 1, func(c *modelfile.Codec) { f.code(c, blocks) })
}

func (f *Fit) code(c *modelfile.Codec, blocks int) {
	f.coordinates.Code(c)
	modelfile.Slice(c, &f.held, func(s *Sample) {
		modelfile.Index(c, &s.Block, blocks)
		c.Floats(&s.Point)
		c.Floats(&s.Context)
		c.Float(&s.Reward, &s.Variance, &s.Weight)
		c.Require(len(s.Point) <= design.MaxDimension && len(s.Context) <= f.coordinates.Len() &&
			linalg.Finite(s.Point) && linalg.Finite(s.Context) &&
			math.Abs(s.Reward) <= feature.MaxMagnitude && s.Weight > 0 && s.Weight <= math.MaxFloat64, "held outcome")
	})
	c.Bool(&f.started)
	c.Float(&f.level)
	c.Floats(&f.theta)
	f.gram.Code(c)
	f.spread.Code(c)
	f.residuals.Code(c)
	c.Int(&f.outcomes)
	c.Require(len(f.held) < WarmUp && f.outcomes >= 0 && math.Abs(f.level) <= feature.MaxMagnitude &&
		len(f.theta) == f.gram.Size() && len(f.theta) <= f.coordinates.Len() && linalg.Finite(f.theta), "shared fit")
}
