package linear

import (
	"cmp"
	"io"
	"sync"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// Policy is a [Model] on named features. It implements [ballast.Policy].
//
// With no context and no id, an action's φ is its features and nothing else.
// Otherwise φ also holds a 1 for the id (one shared by all actions that have
// none), and the products of all these with the context. Past 256
// distinct terms, new ones are hashed onto the old.
type Policy struct {
	given  Options // without defaults
	stream draw.Stream

	mu          sync.RWMutex
	model       *Model
	coordinates design.Coordinates
}

// New returns a policy that has learned nothing.
func New(options Options) (*Policy, error) {
	model, err := NewModel(options)
	if err != nil {
		return nil, err
	}
	options.Algorithm = model.options.Algorithm
	p := &Policy{given: options, model: model}
	p.stream.Seed(options.Seed)
	return p, nil
}

// Estimate returns ⟨φ, θ⟩ for each action.
func (p *Policy) Estimate(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.apply(p.model.mean, context, actions)
}

// Probabilities shares all the mass among the actions with the highest score.
func (p *Policy) Probabilities(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	score, err := p.model.scorer()
	if err != nil {
		return nil, err
	}
	scores, err := p.apply(score, context, actions)
	draw.Greedy(scores)
	return scores, err
}

// apply returns f of each action's φ.
func (p *Policy) apply(f func([]float64) float64, context ballast.Context, actions []ballast.Action) ([]float64, error) {
	if err := ballast.Validate(context, actions); err != nil {
		return nil, err
	}
	vectors, err := design.New(&p.coordinates, context)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(actions))
	for i, action := range actions {
		phi, err := vectors.Vector(action.ID, action.Features)
		if err != nil {
			return nil, err
		}
		values[i] = f(phi)
	}
	return values, nil
}

// Decide draws an action.
func (p *Policy) Decide(context ballast.Context, actions []ballast.Action) (ballast.Decision, error) {
	return policy.Decide(p, &p.stream, context, actions)
}

// Learn takes in one outcome. Without a variance it uses [Options.Variance].
func (p *Policy) Learn(outcome ballast.Outcome) error {
	if err := outcome.Validate(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	vectors, err := design.New(&p.coordinates, outcome.Context)
	if err != nil {
		return err
	}
	phi, err := vectors.Vector(outcome.Action.ID, outcome.Action.Features)
	if err != nil {
		return err
	}
	variance := cmp.Or(outcome.Variance, &p.model.options.Variance)
	if err := p.model.learn(phi, outcome.Reward, *variance, cmp.Or(outcome.Weight, 1)); err != nil {
		return err
	}
	vectors.Admit()
	return nil
}

// Save writes the whole state.
func (p *Policy) Save(w io.Writer) error {
	return policy.Save(w, &p.mu, p.given.Algorithm, p.given.Minimize, p.code)
}

// Load reads what Save wrote.
func Load(r io.Reader) (*Policy, error) {
	file, err := policy.Open(r, algorithms)
	if err != nil {
		return nil, err
	}
	p := &Policy{given: Options{Algorithm: Algorithm(file.Policy), Minimize: file.Minimize}}
	if err := file.Decode(p.code); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Policy) code(c *modelfile.Codec) {
	p.given.code(c)
	if c.Reading() {
		var err error
		if p.model, err = NewModel(p.given); !c.Require(err == nil, "settings") {
			return
		}
	}
	// H was built on this λ, whatever a later release takes as the default.
	c.Float(&p.model.options.Ridge)
	p.stream.Code(c)
	p.model.code(c)
	p.coordinates.Code(c)
	c.Require(p.model.options.Ridge > 0 && p.coordinates.Len() == len(p.model.theta), "coordinates")
}
