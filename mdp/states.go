package mdp

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// Action is an action in a state, as the agent sees it. Both vectors have
// [Options.Dimension] entries and a length of at most 1.
type Action struct {
	// Phi is φ(s, a). The mean reward and the next state's distribution must be
	// linear in it.
	Phi []float64
	// SquarePhi is φ̃(s, a), in which the reward's mean square must be linear.
	// Nil means Phi.
	SquarePhi []float64
}

func (a Action) squarePhi() []float64 {
	if a.SquarePhi == nil {
		return a.Phi
	}
	return a.SquarePhi
}

func checkActions(actions []Action, dimension int) error {
	if len(actions) == 0 {
		return errors.New("the list of actions is empty")
	}
	if len(actions) > ballast.MaxActions {
		return fmt.Errorf("%d actions are more than the limit of %d", len(actions), ballast.MaxActions)
	}
	for i, action := range actions {
		if err := checkFeatures(action.Phi, dimension); err != nil {
			return fmt.Errorf("actions[%d].Phi %w", i, err)
		}
		if err := checkFeatures(action.squarePhi(), dimension); err != nil {
			return fmt.Errorf("actions[%d].SquarePhi %w", i, err)
		}
	}
	return nil
}

func checkFeatures(phi []float64, dimension int) error {
	const slack = 1e-6 // for vectors that were normalised in single precision
	switch {
	case len(phi) != dimension:
		return fmt.Errorf("has %d entries, and the dimension is %d", len(phi), dimension)
	case linalg.Dot(phi, phi) <= 1+slack:
		return nil
	case !linalg.Finite(phi):
		return errors.New("is not finite")
	}
	return fmt.Errorf("has length %g, outside the unit ball: divide all features by the greatest length", linalg.Norm(phi))
}

// stateTable numbers the states met so far. To the agent a state is its list
// of actions, so one that recurs is stored and evaluated once.
type stateTable struct {
	actions [][]Action
	numbers map[uint64]int // by hash; of two states that collide, the later
}

// find returns the number of a state, if it has one, and its hash.
func (t *stateTable) find(actions []Action) (number int, hash uint64, ok bool) {
	for _, action := range actions {
		for _, phi := range [][]float64{action.Phi, action.SquarePhi} {
			for _, v := range phi {
				hash = bits.RotateLeft64(hash, 23)*0x9e3779b97f4a7c15 + math.Float64bits(v) + 1
			}
			hash = feature.Mix(hash)
		}
	}
	number, ok = t.numbers[hash]
	return number, hash, ok && slices.EqualFunc(actions, t.actions[number], func(a, b Action) bool {
		return slices.Equal(a.Phi, b.Phi) && slices.Equal(a.SquarePhi, b.SquarePhi)
	})
}

// add returns the number of a state, and stores a copy if it is new.
func (t *stateTable) add(actions []Action) int {
	number, hash, ok := t.find(actions)
	if ok {
		return number
	}
	d := len(actions[0].Phi)
	kept, packed := make([]Action, len(actions)), make([]float64, len(actions)*d)
	for i, action := range actions {
		kept[i] = Action{append(packed[i*d:i*d], action.Phi...), slices.Clone(action.SquarePhi)}
	}
	if t.numbers == nil {
		t.numbers = map[uint64]int{}
	}
	t.numbers[hash] = len(t.actions)
	t.actions = append(t.actions, kept)
	return len(t.actions) - 1
}
