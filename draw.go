package ballast

import (
	"fmt"
	"math"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Draw makes the decision on which u, a uniform number in [0, 1), falls. It is
// the last step of Decide, for writing your own policy or using your own
// random numbers. The decision keeps probabilities, and copies the rest.
func Draw(context Context, actions []Action, probabilities []float64, u float64) (Decision, error) {
	if len(probabilities) != len(actions) {
		return Decision{}, fmt.Errorf("%d probabilities for %d actions", len(probabilities), len(actions))
	}
	total := 0.0
	for i, p := range probabilities {
		if !(p >= 0) {
			return Decision{}, fmt.Errorf("probabilities[%d] is %v", i, p)
		}
		total += p
	}
	if math.Abs(total-1) > 1e-6 {
		return Decision{}, fmt.Errorf("the probabilities sum to %v, not 1", total)
	}
	frozen, err := feature.Freeze(context)
	if err != nil {
		return Decision{}, contextError(err)
	}
	index := draw.Pick(probabilities, u)
	action, err := actions[index].clone()
	if err != nil {
		return Decision{}, actionError(index, err)
	}
	return Decision{frozen, index, action, probabilities[index], probabilities}, nil
}

// clone returns a copy of a that shares no map or slice with it.
func (a Action) clone() (Action, error) {
	if len(a.Features) == 0 {
		return Action{ID: a.ID}, nil
	}
	if err := feature.Check(a.Features); err != nil { // also rules out cycles
		return Action{}, err
	}
	return Action{ID: a.ID, Features: feature.Clone(a.Features)}, nil
}
