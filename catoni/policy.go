package catoni

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"sync"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/maths/centre"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
	"github.com/ballast-bandits/ballast/internal/maths/scale"
)

// Policy plays one of the algorithms. It implements [ballast.Policy].
type Policy struct {
	algorithm Algorithm
	options   Options
	stream    draw.Source
	rules     ballast.Rules

	// formatOne keeps the constants with which a model of format 1 was learned.
	formatOne bool

	mu      sync.RWMutex
	layout  design.Blocks
	classes []Class     // one for each block
	shared  *centre.Fit // the history's rewards are less this; nil if they are not centred
	history []sample
	kept    int // bytes of history
	gauge   scale.Gauge
	size    size
	learner learner // a function of the history and the size; nil without a history
}

// place is an action in a context, as the algorithms see it.
type place struct {
	block int
	point []float64
}

// sample is an outcome as the algorithms see it.
type sample struct {
	place
	reward, variance, count float64
}

// unstated is the variance of a sample that leaves it to be measured.
const unstated = -1

type learner interface {
	// probabilities changes nothing. sign is −1 to minimize, and otherwise 1.
	probabilities(offer []place, sign float64) []float64
	learn(s sample)
	// predict returns an estimate and its standard error, for measuring the noise.
	predict(at place) (mean, doubt float64)
	levels(block int) []*level
}

// New returns a policy that has learned nothing.
//
// Under the practical constants, with [Linear], [Kernel], [Logistic] or
// [LogLinear], an action with an id and no features has confidence sets of its own.
// With Linear(0) they hold only how it differs from a fit that all actions share.
func New(algorithm Algorithm, class Class, options Options) (*Policy, error) {
	if err := cmp.Or(options.check(algorithm), checkClass(class)); err != nil {
		return nil, err
	}
	options.Params = maps.Clone(options.Params)
	p := &Policy{algorithm: algorithm, options: options, classes: []Class{ownCopy(class)}}
	if linear, ok := p.classes[0].(*linearClass); ok {
		p.layout.Split = !options.Theory
		if options.Theory && (linear.kind == linearKind || linear.kind == kernelKind) {
			linear.ball = cmp.Or(linear.ball, 1)
		}
	}
	if isCentred(p.classes[0]) {
		p.shared, p.layout.Centred = new(centre.Fit), true
	}
	p.stream.Start(options.Seed)
	return p, nil
}

func (p *Policy) newLearner(size size) learner {
	c := p.options.constants(p.algorithm, p.classes[0], size)
	switch {
	case !p.algorithm.hasLevels():
		return newOFUL(c, p.optimism())
	case p.hasGuide():
		return newVACB(c, newOFUL(Options{Horizon: p.options.Horizon}.constants(OFUL, p.classes[0], size), p.optimism()))
	}
	return newVACB(c, nil)
}

// optimism returns what gives the share of β in a bonus, or nil to take the
// confidence set as it is.
func (p *Policy) optimism() func() float64 {
	if !p.shared.Started() {
		return nil
	}
	if _, stated := p.options.Params[Radius]; stated {
		return func() float64 { return 1 }
	}
	return func() float64 { return p.shared.Optimism(len(p.classes)-1, p.options.Horizon) }
}

func (p *Policy) hasGuide() bool {
	return p.algorithm.hasLevels() && !p.options.Theory && isSmooth(p.classes[0])
}

func (p *Policy) sign() float64 {
	if p.options.Minimize {
		return -1
	}
	return 1
}

// blockOf returns an action's block, and the class that gives its points.
func (p *Policy) blockOf(action ballast.Action) (int, Class) {
	block := p.layout.Of(action.ID, len(action.Features))
	if block == len(p.classes) {
		return block, ownCopy(p.classes[0])
	}
	return block, p.classes[block]
}

// view returns the actions' places, and the learner to ask about them.
func (p *Policy) view(context ballast.Context, actions []ballast.Action) ([]place, learner, error) {
	if err := ballast.Validate(context, actions); err != nil {
		return nil, nil, err
	}
	offer := make([]place, len(actions))
	for i, action := range actions {
		block, class := p.blockOf(action)
		x, err := point(class, context, action)
		if err != nil {
			return nil, nil, fmt.Errorf("actions[%d]: %w", i, err)
		}
		offer[i] = place{block, x}
	}
	if p.learner != nil {
		return offer, p.learner, nil
	}
	var offered size
	for _, at := range offer {
		offered.grow(p.sizeAt(sample{place: at}))
	}
	offered.unit = p.sign()
	return offer, p.newLearner(offered), nil
}

// Estimate returns each action's value under the estimated function. For VACB
// that is the estimate of the level whose samples weigh most.
func (p *Policy) Estimate(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	context = p.rules.Read(context)
	p.mu.RLock()
	defer p.mu.RUnlock()
	offer, learner, err := p.view(context, actions)
	if err != nil {
		return nil, err
	}
	common, err := p.shared.At(context)
	if err != nil {
		return nil, err
	}
	means := make([]float64, len(offer))
	for i, at := range offer {
		means[i] = common + heaviest(learner.levels(at.block)).set.Estimate(at.point)
	}
	return means, nil
}

// Probabilities returns the distribution that Decide would draw from. It is
// uniform over the actions that the algorithm ranks first.
func (p *Policy) Probabilities(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	context = p.rules.Read(context)
	p.mu.RLock()
	defer p.mu.RUnlock()
	offer, learner, err := p.view(context, actions)
	if err != nil {
		return nil, err
	}
	return learner.probabilities(offer, p.sign()), nil
}

// Decide draws an action.
func (p *Policy) Decide(context ballast.Context, actions []ballast.Action) (ballast.Decision, error) {
	return policy.Decide(p, &p.stream, p.rules.Read(context), actions)
}

// Rules returns what the values of a context mean to the policy.
func (p *Policy) Rules() *ballast.Rules { return &p.rules }

// Reseed makes the draws repeatable from now on. A loaded policy has no seed.
func (p *Policy) Reseed(seed uint64) { p.stream.Seed(seed) }

// NeedsVariance reports whether Learn refuses an outcome that has no variance.
func (p *Policy) NeedsVariance() bool {
	_, stated := p.options.Params[Variance]
	return p.options.Theory && !stated && !p.algorithm.hasLevels()
}

// Learn takes in one outcome, whose Weight multiplies the weight that the
// algorithm gives it. [OFUL] and [OFULCandidates] take the outcome's variance,
// or else the parameter [Variance]; with neither, the practical constants measure
// it. Outcomes are refused once 512 MiB of them are kept.
func (p *Policy) Learn(outcome ballast.Outcome) error {
	outcome.Context = p.rules.Read(outcome.Context)
	if err := outcome.Validate(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if kindOf(p.classes[0]) == logisticKind && (outcome.Reward < 0 || outcome.Reward > 1) {
		return fmt.Errorf("reward is %v: the logistic class needs rewards from 0 to 1", outcome.Reward)
	}
	s := sample{reward: outcome.Reward, count: cmp.Or(outcome.Weight, 1)}
	switch bound, stated := p.options.Params[Variance]; {
	case p.hasGuide():
		s.variance = unstated
	case p.algorithm.hasLevels():
	case outcome.Variance != nil:
		s.variance = *outcome.Variance
	case stated:
		s.variance = bound
	case !p.options.Theory:
		s.variance = unstated
	default:
		return fmt.Errorf("under the theory's constants the algorithm needs each reward's variance: give it with the reward, state a bound with the parameter %s, or use %s", Variance, VACB)
	}
	if p.kept >= design.MaxHistory {
		return design.ErrHistoryFull
	}
	psi, admitContext, err := p.shared.Vector(outcome.Context)
	if err != nil {
		return fmt.Errorf("context: %w", err)
	}
	block, class := p.blockOf(outcome.Action)
	x, err := admit(class, outcome.Context, outcome.Action)
	if err != nil {
		return fmt.Errorf("action: %w", err)
	}
	if block == len(p.classes) {
		p.layout.Add(outcome.Action.ID)
		p.classes = append(p.classes, class)
	}
	admitContext()
	raw := centre.Sample{Block: block, Point: x, Context: psi, Reward: s.reward, Variance: s.variance, Weight: s.count}
	if p.learn(raw); p.shared != nil && !p.shared.Started() {
		p.warmUp(raw)
	}
	return nil
}

// warmUp holds a sample for the shared fit. After the last one it learns them all
// again, centred, unless no action has a block of its own.
func (p *Policy) warmUp(latest centre.Sample) {
	held := p.shared.Hold(latest)
	if held == nil {
		return
	}
	if len(p.classes) == 1 {
		p.shared, p.layout.Centred = nil, false
		return
	}
	p.history, p.kept, p.gauge, p.size, p.learner = nil, 0, scale.Gauge{}, size{}, nil
	for _, s := range held {
		p.learn(s)
	}
}

// learn centres a sample, and adds it to the history.
func (p *Policy) learn(raw centre.Sample) {
	reward, share := p.shared.Residual(raw)
	s := sample{place{raw.Block, raw.Point}, reward, raw.Variance, max(raw.Weight*share, math.SmallestNonzeroFloat64)}
	p.history, p.kept = append(p.history, s), p.kept+design.SampleBytes(s.point)
	p.gauge.AddReward(reward * math.Sqrt(share))
	var mean, doubt float64
	if p.learner != nil && (s.variance == unstated || p.shared.Started()) {
		if mean, doubt = p.learner.predict(s.place); s.variance == unstated {
			p.gauge.AddResidual((reward-mean)*math.Sqrt(share), doubt)
		}
	}
	p.shared.Learn(raw, mean)
	if p.resize(s) || p.learner == nil {
		p.relearn()
	} else {
		p.learner.learn(s)
	}
}

// relearn runs through the history with the constants for the present size.
func (p *Policy) relearn() {
	p.learner = p.newLearner(p.size)
	for _, s := range p.history {
		p.learner.learn(s)
	}
}
