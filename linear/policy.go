package linear

import (
	"sync"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/centre"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
	"github.com/ballast-bandits/ballast/internal/maths/scale"
)

// Policy is a [Model] on named features. It implements [ballast.Policy].
//
// φ holds an action's features, a 1 for its id (one shared by all actions that have
// none), and the products of all these with the context. Past 256 distinct terms,
// new ones are hashed onto the old. Unscaled features with no context and no id are
// φ as they stand.
//
// Under the practical constants, an action with an id and no features has a model
// of its own, with its own 256 terms. Unless Ball, Ridge, Sigma, SigmaMin or Moment
// is given, features are scaled, the rewards' unit and each model's noise are
// measured, and models learn only how their action differs from a fit that all share.
type Policy struct {
	given  Options // without defaults
	format int     // of the model that it was started in, whose constants it keeps
	blank  *Model  // of an action that is yet to be learned
	stream draw.Source
	rules  ballast.Rules

	mu     sync.RWMutex
	scaler *design.Scaler // nil if features are taken as they come
	layout design.Blocks
	blocks []block
	shared *centre.Fit // the blocks learn the rewards less this; nil if they are not centred
	gauge  scale.Gauge
	unit   float64 // the models' rewards are multiples of it
}

type block struct {
	model       *Model
	coordinates *design.Coordinates
	noise       scale.Noise
}

// New returns a policy that has learned nothing.
func New(options Options) (*Policy, error) {
	p := &Policy{given: options, format: modelfile.Version}
	if options.measuresUnit() {
		p.scaler = design.NewScaler()
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	p.forget()
	p.stream.Start(options.Seed)
	return p, nil
}

func (p *Policy) start() (err error) {
	p.blank, err = NewModel(p.given)
	if err != nil {
		return err
	}
	p.given.Algorithm, p.blank.elastic = p.blank.options.Algorithm, p.given.measuresUnit()
	p.blank.pointwise = p.scaler != nil
	return nil
}

// forget leaves the policy with only its settings and its scales.
func (p *Policy) forget() {
	p.layout = design.Blocks{Split: !p.given.Theory, Centred: p.given.measuresUnit()}
	p.blocks, p.gauge, p.unit = []block{p.newBlock()}, scale.NewGauge(p.format), 1
	if p.layout.Centred {
		p.shared = centre.New(p.format)
	}
}

func (p *Policy) newBlock() block {
	return block{model: new(p.blank.grown(0)), coordinates: new(design.Coordinates)}
}

// locate returns an action's block, and its number.
func (p *Policy) locate(id string, features []feature.Item) (*block, int) {
	number := p.layout.Of(id, len(features))
	if number == len(p.blocks) {
		return new(p.newBlock()), number
	}
	return &p.blocks[number], number
}

// Estimate returns ⟨φ, θ⟩ for each action, plus what all actions share.
func (p *Policy) Estimate(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	d, err := p.design(context, actions)
	if err != nil {
		return nil, err
	}
	means, err := p.apply(func(m *Model) (func([]float64) float64, error) { return m.mean, nil }, d, actions)
	common := p.shared.At(d)
	for i := range means {
		means[i] += common
	}
	return means, err
}

// Probabilities shares all the mass among the actions with the highest score.
func (p *Policy) Probabilities(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	d, err := p.design(context, actions)
	if err != nil {
		return nil, err
	}
	scores, err := p.apply(p.scorer(), d, actions)
	draw.Greedy(scores)
	return scores, err
}

// scorer returns what gives each model's optimistic score.
func (p *Policy) scorer() func(*Model) (func([]float64) float64, error) {
	if p.given.Radius != 0 {
		return func(m *Model) (func([]float64) float64, error) { return m.scorer(1) }
	}
	optimism, rounds := p.shared.Optimism(len(p.blocks)-1, p.blank.options.Horizon), 0
	for i := range p.blocks {
		rounds += p.blocks[i].model.rounds
	}
	return func(m *Model) (func([]float64) float64, error) {
		if !m.pointwise {
			return m.scorer(optimism)
		}
		return m.scorer(optimism * design.Bonus(m.rounds, float64(rounds)/float64(len(p.blocks))))
	}
}

// design checks a request, and starts on its context.
func (p *Policy) design(context ballast.Context, actions []ballast.Action) (design.Design, error) {
	context = p.rules.Read(context)
	if err := ballast.Validate(context, actions); err != nil {
		return design.Design{}, err
	}
	items, err := policy.Items(context)
	return design.New(p.scaler, items), err
}

// apply returns, for each action's φ, the value of the function that its model gives.
func (p *Policy) apply(function func(*Model) (func([]float64) float64, error), d design.Design, actions []ballast.Action) ([]float64, error) {
	var f func([]float64) float64
	values, last := make([]float64, len(actions)), -1
	for i, action := range actions {
		features, err := policy.Items(action.Features)
		b, number := p.locate(action.ID, features)
		if err == nil && number != last {
			f, err = function(b.model)
		}
		if err != nil {
			return nil, err
		}
		phi, _ := d.Vector(b.coordinates, action.ID, features)
		values[i], last = p.unit*f(phi), number
	}
	return values, nil
}

// Decide draws an action.
func (p *Policy) Decide(context ballast.Context, actions []ballast.Action) (ballast.Decision, error) {
	return policy.Decide(p, &p.stream, p.rules.Read(context), actions)
}

// Rules returns what the values of a context mean to the policy.
func (p *Policy) Rules() *ballast.Rules { return &p.rules }

// Reseed makes the draws repeatable from now on. A loaded policy has no seed.
func (p *Policy) Reseed(seed uint64) { p.stream.Seed(seed) }
