package digest

import (
	"cmp"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const (
	// maxRatio is ope's bound on an importance weight.
	maxRatio = 1e12
	// never is a probability so small that no log would hold a play of it.
	never = 1e-9
)

// Decision is a finished decision. Every time in this package that is a number
// is in microseconds since 1970.
type Decision struct {
	Sequence      int64 // its place in the log
	Time          int64 // of deciding
	ID, Unit      string
	Actions       []ballast.Action
	Chosen        int
	Probability   float64   // given that it was not held out; 0 if it is not known
	Probabilities []float64 // likewise of each action, or empty
	Weight        float64   // 0 means 1
	Form          Form
	Imported      bool
	Slots         []int // of a slate: the action in each

	Reward  *float64 // nil if it was dropped
	Metrics map[string]float64
	// Rewarded says that a reward came, and Default what it is worth otherwise.
	Rewarded bool
	Default  *float64

	// Trial says that it could have been held out, HeldOut that it was, and
	// ByUnit that its unit settled which.
	Trial, HeldOut, ByUnit bool
	// Context sharpens the comparison with the holdout. It must be nil if an
	// earlier decision of a unit that was drawn as a whole may yet be added.
	Context *feature.Set
}

// Form is what a decision chose.
type Form int

// The forms.
const (
	OneAction  Form = iota
	Slate           // Chosen is the slot that was filled first, and Reward is the whole slate's
	Continuous      // Actions are the bands of a range
)

// Correction is a late reward's change to a decision.
type Correction struct {
	// After has the correction's own Sequence, and is not dropped.
	Before, After Decision
	// Overdue is how long after the decision's window it came.
	Overdue time.Duration
}

func (d *Decision) weight() float64 { return cmp.Or(d.Weight, 1) }

// importance is its weight in an estimate for the chosen action.
func (d *Decision) importance() float64 { return d.weight() * min(1/d.Probability, maxRatio) }

// square is the squared importance to be expected for an action on offer, which
// is known before the draw. The real one would look best just when the rare
// plays that matter most are missing.
func (d *Decision) square(action int) float64 {
	switch {
	case len(d.Probabilities) == 0 && action == d.Chosen:
		return d.importance() * d.importance()
	case len(d.Probabilities) > 0 && d.Probabilities[action] > never:
		return d.weight() * d.weight() / d.Probabilities[action]
	}
	return 0
}

// explores reports whether it tells what the bandit earns, and what other actions
// would have.
func (d *Decision) explores() bool { return d.Probability > 0 && !d.HeldOut }

// answered reports whether a caller told of it what the default would not have.
func (d *Decision) answered() bool {
	return d.Rewarded && !d.Imported && d.Reward != nil && (d.Default == nil || *d.Reward != *d.Default)
}
