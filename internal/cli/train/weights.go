package train

import (
	"cmp"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

const (
	// maxRatio bounds a weight, as a multiple of the mean for its action.
	maxRatio = 100
	// maxWeighed actions have scales of their own, and the others share one.
	maxWeighed = 10_000
)

// weights weighs each event by the inverse of its probability. An action's
// weights are scaled to add up to its effective sample size, (Σw)²/Σw², so that
// the model does not take a few heavy events for many. The zero value is ready.
type weights struct {
	actions map[string]*stats.Moments
}

// apply multiplies the weight of an event that has a probability.
func (w *weights) apply(e *logs.Event) {
	if e.Probability == 0 {
		return
	}
	m := w.of(logs.ActionName(e.Action))
	weight := 1 / e.Probability
	if m.Count > 0 {
		weight = min(weight, maxRatio*m.Mean)
	}
	m.Add(weight)
	e.Weight = cmp.Or(e.Weight, 1) * weight * m.Mean / (m.Mean*m.Mean + m.Squares/m.Count)
}

func (w *weights) of(action string) *stats.Moments {
	if w.actions == nil {
		w.actions = map[string]*stats.Moments{}
	}
	if w.actions[action] == nil && len(w.actions) >= maxWeighed {
		action = ""
	}
	if w.actions[action] == nil {
		w.actions[action] = new(stats.Moments)
	}
	return w.actions[action]
}
