// Package learner is the default policy's model; docs/default-policy.md gives
// the method. It wires together the parts in the packages below it.
//
// Learn and Revise need the model to themselves. Tend may run beside a Scorer,
// but not beside Code. All else only reads the model.
package learner

import (
	"cmp"
	"sync"

	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/learner/drift"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
)

// Event is a finished decision.
type Event = encode.Event

// Action is one whose features have been flattened.
type Action = encode.Choice

// Model is everything that has been learned.
type Model struct {
	HalfLife       float64 // in events; 0 for none
	MinExploration float64

	*regime
	former *regime // from before the rewards' unit changed, in case it changes back
	runs   drift.Runs
}

// New returns a model that knows nothing.
func New() *Model { return &Model{regime: newRegime()} }

// Learn takes in one event, and keeps none of its slices.
func (m *Model) Learn(e *Event) {
	wasBatched := m.runs.Batched()
	order := m.order(e)
	if order == drift.Outage {
		m.dropSuspended(e.Reward)
		return
	}
	if m.runs.Batched() && !wasBatched { // the first batches looked like change
		m.shifts.Clear()
		m.staleness.Rate = 0
	}
	if rescaled := m.observe(e, order == drift.Sorted); rescaled {
		if m.suspended = nil; m.former == nil {
			m.regime, m.former = newRegime(), m.regime
		} else {
			m.regime, m.former = m.former, nil
		}
		return
	}
	if m.events > formerKept {
		m.former = nil
	}
	m.keepUp(m.HalfLife)
}

// order tells what e's place among the rewards shows, and starts afresh if
// that discredits what was learned.
func (m *Model) order(e *Event) drift.Order {
	identity := e.Action.Identity()
	seen, opening := m.runs.Age()
	order := m.runs.Observe(e.Reward, identity)
	// Rewards also pick up when the one good action is found. That is no false start.
	account := m.tails.Accounts.Find(identity)
	falseStart := order == drift.FalseStart && account != nil && account.Since <= opening/2
	switch {
	case order == drift.Lasting:
		m.regime, m.former = newRegime(), m.regime
	case (falseStart || order == drift.Unsound) && m.events <= seen:
		m.regime, m.former = cmp.Or(m.former, newRegime()), nil
	}
	return order
}

// Tend does the slow work that is due after Learn or Revise. It holds lock only
// while it changes what a Scorer reads.
func (m *Model) Tend(lock sync.Locker) {
	if !m.runs.Down() {
		m.forest.Tend(m.shapeWeights().Weights, lock)
	}
}

// Unseen counts the features that the model has no record of.
func (m *Model) Unseen(context []feature.Item, actions []Action) int {
	count := m.context.Unseen(context)
	for _, action := range actions {
		count += m.actions.Unseen(action.Features)
	}
	return count
}
