package form

import (
	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/pace"
)

// Limits is how a bandit's limits stand for one decision.
type Limits struct {
	Round *pace.Round
	// Worth is as in [pace.Offer].
	Worth func(ballast.Context, []ballast.Action) ([]float64, error)
	slots int
}

// fill readies the limits for a slate, if they leave enough for its slots.
func (l *Limits) fill(actions []ballast.Action, slots int) error {
	if l == nil {
		return nil
	}
	l.slots = slots
	return l.Round.Check(idsOf(actions), slots)
}

func (l *Limits) allow(a ballast.Action) bool { return l == nil || !l.Round.Spent(a.ID) }

func (l *Limits) chances(
	context ballast.Context, actions []ballast.Action, minExploration float64, weigh func([]ballast.Action) ([]float64, error),
) ([]float64, error) {
	return l.Round.Probabilities(pace.Offer{
		IDs: idsOf(actions), Slots: l.slots, MinExploration: minExploration,
		Worth: func() ([]float64, error) { return l.Worth(context, actions) },
		Weigh: func(open []int) ([]float64, error) {
			left := make([]ballast.Action, len(open))
			for k, i := range open {
				left[k] = actions[i]
			}
			return weigh(left)
		},
	})
}

func idsOf(actions []ballast.Action) []string {
	ids := make([]string, len(actions))
	for i := range actions {
		ids[i] = actions[i].ID
	}
	return ids
}

// Given returns the ids of the actions that an answer gives.
func (a *Answer) Given() []string {
	if a.Slate == nil {
		return []string{a.Action.ID}
	}
	ids := make([]string, len(a.Slate))
	for i := range a.Slate {
		ids[i] = a.Slate[i].Action.ID
	}
	return ids
}
