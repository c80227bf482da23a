package catoni

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"sync"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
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

	format int // of the model that it was started in, whose constants it keeps

	mu      sync.RWMutex
	scaler  *design.Scaler // nil if features are taken as they come
	layout  design.Blocks
	classes []Class     // one for each block
	shared  *centre.Fit // the history's rewards are less this; nil if they are not centred
	history []sample
	kept    int // bytes of history
	gauge   scale.Gauge
	noises  []scale.Noise // of each block, if there is a scaler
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
	forget(block int)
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
	p := &Policy{algorithm: algorithm, options: options, format: modelfile.Version, classes: []Class{ownCopy(class)}}
	if linear, ok := p.classes[0].(*linearClass); ok {
		p.layout.Split = !options.Theory
		if options.Theory && (linear.kind == linearKind || linear.kind == kernelKind) {
			linear.ball = cmp.Or(linear.ball, 1)
		}
		if !options.Theory && linear.ball == 0 && !linear.inOwnUnits {
			p.scaler = design.NewScaler()
		}
	}
	p.forget()
	p.stream.Start(options.Seed)
	return p, nil
}

// forget leaves the policy with only its settings and its scales.
func (p *Policy) forget() {
	p.classes = []Class{ownCopy(p.classes[0])}
	p.layout = design.Blocks{Split: p.layout.Split, Centred: isCentred(p.classes[0])}
	if p.layout.Centred {
		p.shared = centre.New(p.format)
	}
	p.clearHistory()
}

func (p *Policy) clearHistory() {
	p.history, p.kept, p.gauge, p.noises, p.size, p.learner = nil, 0, scale.NewGauge(p.format), nil, size{}, nil
}

func (p *Policy) newLearner(size size) learner {
	c := p.options.constants(p.algorithm, p.classes[0], size, p.format)
	c.measured = p.scaler != nil && !p.algorithm.hasLevels()
	switch {
	case !p.algorithm.hasLevels():
		return newOFUL(c, p.bonus(c))
	case p.hasGuide():
		guide := Options{Horizon: p.options.Horizon}.constants(OFUL, p.classes[0], size, p.format)
		return newVACB(c, newOFUL(guide, p.bonus(guide)))
	}
	return newVACB(c, nil)
}

// bonus returns what gives the number of standard errors in the bonus of a block
// with so many samples, or nil to take the confidence set as it is.
func (p *Policy) bonus(c constants) func(samples int) float64 {
	if p.scaler == nil && !p.shared.Started() {
		return nil
	}
	_, stated := p.options.Params[Radius]
	return func(samples int) float64 {
		radius := c.radius
		switch {
		case samples == 0 && !p.shared.Started(): // nothing says what such an action may earn
			return math.Inf(1)
		case stated:
			return radius
		case p.scaler != nil:
			radius = design.Bonus(samples, float64(len(p.history))/float64(len(p.classes)))
		}
		return p.shared.Optimism(len(p.classes)-1, p.options.Horizon) * radius
	}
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

// blockOf returns the block of an action of a linearClass, and the class that gives its points.
func (p *Policy) blockOf(id string, features int) (int, *linearClass) {
	block := p.layout.Of(id, features)
	if block == len(p.classes) {
		return block, ownCopy(p.classes[0]).(*linearClass)
	}
	return block, p.classes[block].(*linearClass)
}

// view returns the actions' places, what they all share, and the learner to ask about them.
func (p *Policy) view(context ballast.Context, actions []ballast.Action) (offer []place, common float64, _ learner, _ error) {
	context = p.rules.Read(context)
	if err := ballast.Validate(context, actions); err != nil {
		return nil, 0, nil, err
	}
	items, err := policy.Items(context)
	if err != nil {
		return nil, 0, nil, err
	}
	d := design.New(p.scaler, items)
	offer, common = make([]place, len(actions)), p.shared.At(d)
	for i, action := range actions {
		offer[i], err = p.placeOf(d, context, action)
		if err != nil {
			return nil, 0, nil, fmt.Errorf("actions[%d]: %w", i, err)
		}
	}
	if p.learner != nil {
		return offer, common, p.learner, nil
	}
	var offered size
	for _, at := range offer {
		offered.grow(p.sizeAt(sample{place: at}))
	}
	offered.unit = p.sign()
	return offer, common, p.newLearner(offered), nil
}

func (p *Policy) placeOf(d design.Design, context ballast.Context, action ballast.Action) (place, error) {
	if _, linear := p.classes[0].(*linearClass); !linear {
		x, err := point(p.classes[0], context, action)
		return place{point: x}, err
	}
	features, err := policy.Items(action.Features)
	block, class := p.blockOf(action.ID, len(features))
	return place{block, class.vector(d, action.ID, features, false)}, err
}

// Estimate returns each action's value under the estimated function. For VACB
// that is the estimate of the level whose samples weigh most.
func (p *Policy) Estimate(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	offer, common, learner, err := p.view(context, actions)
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
	p.mu.RLock()
	defer p.mu.RUnlock()
	offer, _, learner, err := p.view(context, actions)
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
