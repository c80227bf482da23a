// Package mdp is reinforcement learning in episodic linear MDPs with
// heavy-tailed rewards. It holds VARA, Algorithm 3 of Li and Sun,
// "Variance-aware decision making with linear function approximation under
// heavy-tailed rewards" (TMLR 2024), and two baselines.
//
// Give [Play] an [Environment], or call [Agent.Act] and [Agent.Learn] from your
// own loop. The agent sees a state only through its actions' features, and
// never lists the states.
package mdp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Agent learns to act over episodes. It is not safe for concurrent use. A call
// that returns an error has changed nothing.
type Agent struct {
	given   Options // without defaults
	format  int     // of the model that it was started in, whose guesses it keeps
	stream  draw.Stream
	states  stateTable
	history []move
	acted   bool // pending awaits its reward
	pending move
	learner *learner
}

// move is one step of an episode.
type move struct {
	state, action int
	reward        float64
	last          bool
}

// New returns an agent that has learned nothing.
func New(options Options) (*Agent, error) {
	options.Algorithm = cmp.Or(options.Algorithm, VARA)
	if err := options.validate(); err != nil {
		return nil, err
	}
	a := &Agent{given: options, format: modelfile.Version}
	a.stream.Seed(options.Seed)
	a.learner = newLearner(a.withGuesses(cmp.Or(options.MaxValue, 1), cmp.Or(options.MaxDeviation, 1)))
	return a, a.raiseGuesses()
}

// Act returns the position of the action to take, among those of the current
// state. It draws evenly among the actions with the highest optimistic value.
// The agent copies what it keeps.
func (a *Agent) Act(actions []Action) (int, error) {
	if a.acted {
		return 0, errors.New("the last action has no reward yet: call Learn")
	}
	if err := checkActions(actions, a.given.Dimension); err != nil {
		return 0, err
	}
	number := a.states.add(actions)
	probabilities := slices.Clone(a.learner.visit(number, a.states.actions[number]).upper)
	draw.Greedy(probabilities)
	a.pending, a.acted = move{state: number, action: draw.Pick(probabilities, a.stream.Float64())}, true
	return a.pending.action, nil
}

// Learn takes in the reward of the last action. done ends the episode early,
// with nothing more to earn. After [Options.Steps] steps it ends regardless.
func (a *Agent) Learn(reward float64, done bool) error {
	if !a.acted {
		return errors.New("no action awaits a reward: call Act")
	}
	if err := checkReward(reward); err != nil {
		return err
	}
	m := a.pending
	m.reward, m.last = reward, done || a.learner.step == a.given.Steps-1
	m.reward -= a.given.LeastReward
	if done {
		m.reward -= a.given.LeastReward * float64(a.given.Steps-1-a.learner.step)
	}
	before := a.learner
	a.history = append(a.history, m)
	if err := a.advance(m); err != nil {
		a.history = a.history[:len(a.history)-1]
		return errors.Join(err, a.replay(before.MaxValue, before.MaxDeviation))
	}
	a.acted = false
	return nil
}

func checkReward(reward float64) error {
	if !(math.Abs(reward) <= feature.MaxMagnitude) {
		return fmt.Errorf("reward is %v: it must be finite and at most %g in size", reward, feature.MaxMagnitude)
	}
	return nil
}

// advance gives the learner the last move of the history.
func (a *Agent) advance(m move) error {
	if err := a.learner.learn(m, a.states.actions[m.state]); err != nil || !a.learner.due() {
		return err
	}
	if err := a.learner.plan(); err != nil {
		return err
	}
	return a.raiseGuesses()
}

// replay rebuilds the learner from the history, under the given 𝓗 and 𝒱.
func (a *Agent) replay(maxValue, maxDeviation float64) error {
	l := newLearner(a.withGuesses(maxValue, maxDeviation))
	a.learner = l
	final := len(a.history) - 1
	for final >= 0 && !a.history[final].last {
		final--
	}
	for i, m := range a.history {
		if err := l.learn(m, a.states.actions[m.state]); err != nil {
			return err
		}
		switch {
		case !l.due():
		case l.Algorithm == LSVIUCB && i < final: // each plan replaces the one before
			l.switches++
		default:
			if err := l.plan(); err != nil {
				return err
			}
		}
	}
	return nil
}

// Values returns the optimistic and pessimistic value Q of each action, in a
// state at the given step, counted from 0. They change only when
// [Progress.Switches] or a guessed bound does.
func (a *Agent) Values(step int, actions []Action) (optimistic, pessimistic []float64, err error) {
	if step < 0 || step >= a.given.Steps {
		return nil, nil, fmt.Errorf("step is %d: it must be from 0 to %d", step, a.given.Steps-1)
	}
	number, _, known := a.states.find(actions) // a known state was checked when it was added
	if !known {
		if err := checkActions(actions, a.given.Dimension); err != nil {
			return nil, nil, err
		}
	}
	var v values
	if s := a.learner.stages[step].stateOf[number]; known && s != nil {
		v = s.values
	} else {
		v = a.learner.evaluate(step, actions)
	}
	both, n := slices.Concat(v.upper, v.lower), len(actions)
	floats.AddConst(a.given.LeastReward*float64(a.given.Steps-step), both)
	return both[:n:n], both[n:], nil
}

// Options returns the options that the agent was made with.
func (a *Agent) Options() Options { return a.given }

// Abandon forgets the episode that is under way, if there is one.
func (a *Agent) Abandon() error {
	a.acted = false
	if a.learner.step == 0 {
		return nil
	}
	a.history = a.history[:len(a.history)-a.learner.step]
	return a.replay(a.learner.MaxValue, a.learner.MaxDeviation)
}

// Progress is where an agent stands.
type Progress struct {
	Step                   int     // of the current episode, from 0
	Switches               int     // updates of the values, under the current bounds
	MaxValue, MaxDeviation float64 // 𝓗 and 𝒱, as given or as guessed so far
}

// Progress reports where the agent stands.
func (a *Agent) Progress() Progress {
	l := a.learner
	return Progress{l.step, l.switches, l.MaxValue, l.MaxDeviation}
}
