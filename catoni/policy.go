package catoni

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
)

// Policy plays one of the algorithms. It implements [ballast.Policy].
type Policy struct {
	algorithm Algorithm
	options   Options
	stream    draw.Stream

	mu      sync.RWMutex
	class   Class
	history []sample
	kept    int // bytes of history
	// size and learner are functions of the history, and unset while it is empty.
	size    size
	learner learner
}

// sample is an outcome as the algorithms see it.
type sample struct {
	point                   []float64
	reward, variance, count float64
}

type learner interface {
	// probabilities changes nothing. sign is −1 to minimize, and otherwise 1.
	probabilities(points [][]float64, sign float64) []float64
	learn(s sample)
	levels() []*level
}

// New returns a policy that has learned nothing.
func New(algorithm Algorithm, class Class, options Options) (*Policy, error) {
	if err := cmp.Or(options.check(algorithm), checkClass(class)); err != nil {
		return nil, err
	}
	options.Params = maps.Clone(options.Params)
	p := &Policy{algorithm: algorithm, options: options, class: ownCopy(class)}
	p.stream.Seed(options.Seed)
	return p, nil
}

func (p *Policy) newLearner(size size) learner {
	c := p.options.constants(p.algorithm, p.class, size)
	if p.algorithm.hasLevels() {
		return newVACB(p.class, c)
	}
	return newOFUL(p.class, c)
}

// view returns the actions' points, and the learner to ask about them.
func (p *Policy) view(context ballast.Context, actions []ballast.Action) ([][]float64, learner, error) {
	if err := ballast.Validate(context, actions); err != nil {
		return nil, nil, err
	}
	points := make([][]float64, len(actions))
	for i, action := range actions {
		var err error
		if points[i], err = point(p.class, context, action); err != nil {
			return nil, nil, fmt.Errorf("actions[%d]: %w", i, err)
		}
	}
	if p.learner != nil {
		return points, p.learner, nil
	}
	var offered size
	for _, x := range points {
		offered.grow(p.options.sizeAt(p.class, sample{point: x}))
	}
	return points, p.newLearner(offered), nil
}

// Estimate returns each action's value under the estimated function. For VACB
// that is the estimate of the level whose samples weigh most.
func (p *Policy) Estimate(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	points, learner, err := p.view(context, actions)
	if err != nil {
		return nil, err
	}
	heaviest := slices.MaxFunc(learner.levels(), func(a, b *level) int { return cmp.Compare(a.totalWeight, b.totalWeight) })
	means := make([]float64, len(points))
	for i, x := range points {
		means[i] = heaviest.set.Estimate(x)
	}
	return means, nil
}

// Probabilities returns the distribution that Decide would draw from. It is
// uniform over the actions that the algorithm allows.
func (p *Policy) Probabilities(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	points, learner, err := p.view(context, actions)
	if err != nil {
		return nil, err
	}
	if p.options.Minimize {
		return learner.probabilities(points, -1), nil
	}
	return learner.probabilities(points, 1), nil
}

// Decide draws an action.
func (p *Policy) Decide(context ballast.Context, actions []ballast.Action) (ballast.Decision, error) {
	return policy.Decide(p, &p.stream, context, actions)
}

// NeedsVariance reports whether Learn refuses an outcome that has no variance.
func (p *Policy) NeedsVariance() bool {
	_, stated := p.options.Params[Variance]
	return !stated && !p.algorithm.hasLevels()
}

// Learn takes in one outcome, whose Weight multiplies the weight that the
// algorithm gives it. [OFUL] and [OFULCandidates] need the outcome's variance
// or the parameter [Variance]. Outcomes are refused once 512 MiB of them are kept.
func (p *Policy) Learn(outcome ballast.Outcome) error {
	if err := outcome.Validate(); err != nil {
		return err
	}
	s := sample{reward: outcome.Reward, count: cmp.Or(outcome.Weight, 1)}
	switch bound, stated := p.options.Params[Variance]; {
	case p.algorithm.hasLevels():
	case outcome.Variance != nil:
		s.variance = *outcome.Variance
	case stated:
		s.variance = bound
	default:
		return fmt.Errorf("the algorithm needs each reward's variance: give it with the reward, state a bound with the parameter %s, or use %s", Variance, VACB)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.kept >= design.MaxHistory {
		return design.ErrHistoryFull
	}
	var err error
	if s.point, err = admit(p.class, outcome.Context, outcome.Action); err != nil {
		return fmt.Errorf("action: %w", err)
	}
	p.history, p.kept = append(p.history, s), p.kept+design.SampleBytes(s.point)
	if p.size.grow(p.options.sizeAt(p.class, s)) {
		p.relearn()
	} else {
		p.learner.learn(s)
	}
	return nil
}

// relearn runs through the history with the constants for the present size.
func (p *Policy) relearn() {
	p.learner = p.newLearner(p.size)
	for _, s := range p.history {
		p.learner.learn(s)
	}
}

// Level describes one confidence set.
type Level struct {
	Number  int // VACB's l, or 0
	Samples int
	Radius  float64 // β at the latest refit
	// EmptyCandidateSets counts the refits at which no function was a candidate,
	// and the one that came nearest was used.
	EmptyCandidateSets int
	// Members are the positions of the functions in the set, for a [Finite]
	// class. For [Predictions] only their number has a meaning.
	Members []int
}

// Levels describes the confidence sets that have samples: one for [OFUL], and
// one a level for [VACB].
func (p *Policy) Levels() []Level {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.learner == nil {
		return nil
	}
	var levels []Level
	for _, l := range p.learner.levels() {
		if len(l.points) == 0 {
			continue
		}
		described := Level{Number: l.number, Samples: len(l.points), Radius: l.radius, EmptyCandidateSets: l.emptySets}
		if set, ok := l.set.(*finiteSet); ok {
			described.Members = slices.Clone(set.members)
		}
		levels = append(levels, described)
	}
	return levels
}
