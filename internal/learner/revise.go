package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/feature"
)

// Revise changes the reward of an event that was learned.
func (m *Model) Revise(e *Event, reward float64) {
	if !m.scaled {
		revised := *e
		revised.Reward = reward
		m.Learn(&revised)
		return
	}
	m.scratch.context.encode(&m.context, e.Context)
	predicted, local, r := m.predict(e)
	change := reward - e.Reward
	m.scratch.row.revise(change / max(local.inRegression()/e.Weight, predicted.variance))
	r.rewards = r.rewards.plus(revised(e.Reward-m.centre, reward-m.centre, e.Weight))
	m.ledger.enter(r, revised(0, change, e.Weight))
}

// Interval is a mean reward with a 95% interval.
type Interval struct{ Mean, Low, High float64 }

// Intervals returns each action's interval.
func (s *Scorer) Intervals(m *Model, context []feature.Item, actions []Action) []Interval {
	intervals := make([]Interval, len(actions))
	for i, e := range s.estimate(m, context, actions) {
		margin := math.Inf(1)
		if m.scaled {
			margin = 1.96 * math.Sqrt(e.variance+e.tailVariance+m.ledger.pool.variance()/max(e.plays, 1))
		}
		intervals[i] = Interval{m.centre + e.mean, m.centre + e.mean - margin, m.centre + e.mean + margin}
	}
	return intervals
}
