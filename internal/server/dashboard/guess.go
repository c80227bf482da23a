package dashboard

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/internal/service"
)

// guess is a lift according to the model alone. It stands in where the log has
// too little exploration for an estimate, so nothing checks it.
type guess struct {
	Lift      float64
	Action    string
	Decisions int // that offered the action
}

func (g guess) with(lift float64) guess {
	g.Decisions++
	g.Lift += (lift - g.Lift) / float64(g.Decisions)
	return g
}

// Direction says whether the lift is for the better.
func (g guess) Direction(minimize bool) string {
	switch {
	case g.Lift == 0:
		return "no difference"
	case minimize && g.Lift < 0:
		return "a lower cost, which is good"
	case minimize:
		return "a higher cost, which is bad"
	case g.Lift > 0:
		return "a gain"
	}
	return "a loss"
}

// guesses are the model's lifts over uniform play, and over each action by id.
type guesses struct {
	uniform guess
	always  map[string]guess
}

func guessLifts(opinions []service.Opinion) guesses {
	g := guesses{always: map[string]guess{}}
	for _, o := range opinions {
		if o.HeldOut {
			continue
		}
		chosen := o.Means[o.Chosen]
		g.uniform = g.uniform.with(chosen - stat.Mean(o.Means, nil))
		for i, action := range o.Actions {
			if action.ID != "" {
				over := g.always[action.ID].with(chosen - o.Means[i])
				over.Action = action.ID
				g.always[action.ID] = over
			}
		}
	}
	return g
}

// best is the guess for the best of the actions that are mostly on offer, or zero.
func (g guesses) best(minimize bool) guess {
	candidates := slices.DeleteFunc(slices.Collect(maps.Values(g.always)), func(a guess) bool { return 2*a.Decisions < g.uniform.Decisions })
	if len(candidates) == 0 {
		return guess{}
	}
	return slices.MinFunc(candidates, func(a, b guess) int {
		if minimize {
			return cmp.Or(cmp.Compare(b.Lift, a.Lift), cmp.Compare(a.Action, b.Action))
		}
		return cmp.Or(cmp.Compare(a.Lift, b.Lift), cmp.Compare(a.Action, b.Action))
	})
}
