package linear

import (
	"cmp"
	"math"
	"sync"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/maths/centre"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
	"github.com/ballast-bandits/ballast/internal/maths/scale"
)

// Policy is a [Model] on named features. It implements [ballast.Policy].
//
// With no context and no id, an action's φ is its features and nothing else.
// Otherwise φ also holds a 1 for the id (one shared by all actions that have
// none), and the products of all these with the context. Past 256
// distinct terms, new ones are hashed onto the old.
//
// Under the practical constants, an action with an id and no features has a
// model of its own, with its own 256 terms. The rewards' unit is measured unless
// Ball, Ridge, Sigma, SigmaMin or Moment is given, and so is the noise's variance
// unless the outcome or [Options.Variance] gives it. With a measured unit, such
// models learn only how their action differs from a fit that all actions share.
type Policy struct {
	given  Options // without defaults
	blank  *Model  // of an action that is yet to be learned
	stream draw.Source
	rules  ballast.Rules

	mu     sync.RWMutex
	layout design.Blocks
	blocks []block
	shared *centre.Fit // the blocks learn the rewards less this; nil if they are not centred
	gauge  scale.Gauge
	unit   float64 // the models' rewards are multiples of it
}

type block struct {
	model       *Model
	coordinates *design.Coordinates
}

// New returns a policy that has learned nothing.
func New(options Options) (*Policy, error) {
	p := &Policy{given: options, layout: design.Blocks{Split: !options.Theory}}
	if err := p.start(); err != nil {
		return nil, err
	}
	if options.measuresUnit() {
		p.shared, p.layout.Centred = new(centre.Fit), true
	}
	p.stream.Start(options.Seed)
	return p, nil
}

func (p *Policy) start() (err error) {
	if p.blank, err = NewModel(p.given); err != nil {
		return err
	}
	p.given.Algorithm, p.blank.elastic = p.blank.options.Algorithm, p.given.measuresUnit()
	p.blocks, p.unit = []block{p.newBlock()}, 1
	return nil
}

func (p *Policy) newBlock() block { return block{new(p.blank.grown(0)), new(design.Coordinates)} }

// locate returns an action's block, its number and the action's φ in it.
func (p *Policy) locate(vectors *design.Design, action ballast.Action) (b block, number int, phi []float64, err error) {
	if number = p.layout.Of(action.ID, len(action.Features)); number < len(p.blocks) {
		b = p.blocks[number]
	} else {
		b = p.newBlock()
	}
	vectors.Use(b.coordinates)
	phi, err = vectors.Vector(action.ID, action.Features)
	return b, number, phi, err
}

// Estimate returns ⟨φ, θ⟩ for each action, plus what all actions share.
func (p *Policy) Estimate(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	context = p.rules.Read(context)
	p.mu.RLock()
	defer p.mu.RUnlock()
	means, err := p.apply(func(m *Model) (func([]float64) float64, error) { return m.mean, nil }, context, actions)
	if err != nil {
		return nil, err
	}
	common, err := p.shared.At(context)
	for i := range means {
		means[i] += common
	}
	return means, err
}

// Probabilities shares all the mass among the actions with the highest score.
func (p *Policy) Probabilities(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	context = p.rules.Read(context)
	p.mu.RLock()
	defer p.mu.RUnlock()
	optimism := 1.0
	if p.given.Radius == 0 {
		optimism = p.shared.Optimism(len(p.blocks)-1, p.blank.options.Horizon)
	}
	scores, err := p.apply(func(m *Model) (func([]float64) float64, error) { return m.scorer(optimism) }, context, actions)
	draw.Greedy(scores)
	return scores, err
}

// apply returns, for each action's φ, the value of the function that its model gives.
func (p *Policy) apply(function func(*Model) (func([]float64) float64, error), context ballast.Context, actions []ballast.Action) ([]float64, error) {
	if err := ballast.Validate(context, actions); err != nil {
		return nil, err
	}
	vectors, err := design.New(nil, context)
	if err != nil {
		return nil, err
	}
	var f func([]float64) float64
	values, last := make([]float64, len(actions)), -1
	for i, action := range actions {
		b, number, phi, err := p.locate(vectors, action)
		if err == nil && number != last {
			f, err = function(b.model)
		}
		if err != nil {
			return nil, err
		}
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

// Learn takes in one outcome.
func (p *Policy) Learn(outcome ballast.Outcome) error {
	outcome.Context = p.rules.Read(outcome.Context)
	if err := outcome.Validate(); err != nil {
		return err
	}
	vectors, err := design.New(nil, outcome.Context)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kept() >= design.MaxHistory {
		return design.ErrHistoryFull
	}
	b, number, phi, err := p.locate(vectors, outcome.Action)
	if err != nil {
		return err
	}
	psi, admit, err := p.shared.Vector(outcome.Context)
	if err != nil {
		return err
	}
	s := centre.Sample{Block: number, Point: phi, Context: psi, Reward: outcome.Reward, Variance: -1, Weight: cmp.Or(outcome.Weight, 1)}
	if outcome.Variance != nil {
		s.Variance = *outcome.Variance
	}
	if err := p.learn(b, s); err != nil {
		return err
	}
	if number == p.layout.Len() {
		p.layout.Add(outcome.Action.ID)
	}
	vectors.Admit()
	if admit(); p.shared != nil && !p.shared.Started() {
		p.warmUp(s)
	}
	return nil
}

// learn teaches a sample to its block. Nothing is kept until the model has
// accepted it.
func (p *Policy) learn(b block, s centre.Sample) error {
	reward, share := p.shared.Residual(s)
	gauge, unit, model := p.gauge, p.unit, b.model
	if gauge.AddReward(reward * math.Sqrt(share)); model.elastic && (scale.Moved(unit, gauge.Size()) || p.gauge.Blank()) {
		unit = gauge.Size()
		model = model.rescaled(p.unit / unit)
	}
	mean, variance := unit*model.mean(s.Point), p.blank.options.Variance
	if s.Variance >= 0 {
		variance = s.Variance
	} else if p.measuresNoise() {
		gauge.AddResidual((reward-mean)*math.Sqrt(share), unit*model.width(s.Point, make([]float64, len(model.theta))))
		variance = gauge.Noise() * gauge.Noise()
	}
	if err := model.learn(s.Point, reward/unit, variance/unit/unit, s.Weight*share); err != nil {
		return err
	}

	if unit != p.unit {
		for i, other := range p.blocks {
			p.blocks[i].model = other.model.rescaled(p.unit / unit)
		}
	}
	if s.Block == len(p.blocks) {
		p.blocks = append(p.blocks, b)
	}
	p.blocks[s.Block].model, p.gauge, p.unit = model, gauge, unit
	p.shared.Learn(s, mean)
	return nil
}

// warmUp holds a sample for the shared fit. After the last one it learns them all
// again, centred, unless no action has a block of its own or a model refuses.
func (p *Policy) warmUp(latest centre.Sample) {
	held := p.shared.Hold(latest)
	if held == nil {
		return
	}
	next := &Policy{given: p.given, blank: p.blank, shared: p.shared, unit: 1}
	p.shared, p.layout.Centred = nil, false
	if len(p.blocks) == 1 {
		return
	}
	for _, b := range p.blocks {
		next.blocks = append(next.blocks, block{p.newBlock().model, b.coordinates})
	}
	for _, s := range held {
		if next.learn(next.blocks[s.Block], s) != nil {
			return
		}
	}
	p.shared, p.layout.Centred = next.shared, true
	p.blocks, p.gauge, p.unit = next.blocks, next.gauge, next.unit
}

func (p *Policy) measuresNoise() bool {
	return !p.given.Theory && p.given.Variance == 0 && p.blank.options.Sigma == 0
}

// kept returns the bytes of samples in all the models.
func (p *Policy) kept() (bytes int) {
	for _, b := range p.blocks {
		bytes += b.model.kept
	}
	return bytes
}
