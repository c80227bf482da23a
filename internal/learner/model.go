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

// The input of a model.
type (
	Event  = encode.Event
	Action = encode.Choice
)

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
	order := m.runs.Observe(e.Reward, e.Action.Identity())
	switch order {
	case drift.Outage:
		m.dropSuspended(e.Reward)
		return
	case drift.Unsound:
		m.regime, m.former = cmp.Or(m.former, newRegime()), nil
	case drift.Lasting:
		m.regime, m.former = newRegime(), m.regime
	case drift.Natural, drift.Sorted:
	}
	if rescaled := m.regime.observe(e, order == drift.Sorted); rescaled {
		m.suspended = nil
		if m.former == nil {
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

// Tend does the slow work that is due after Learn or Revise. It holds lock only
// while it changes what a Scorer reads.
func (m *Model) Tend(lock sync.Locker) { m.forest.Tend(m.shapeWeights().Weights, lock) }

// Unseen counts the features that the model has no record of.
func (m *Model) Unseen(context []feature.Item, actions []Action) int {
	count := m.context.Unseen(context)
	for _, action := range actions {
		count += m.actions.Unseen(action.Features)
	}
	return count
}
