package dashboard

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/internal/service/digest"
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
	current []string // the ids that are mostly on offer now
}

func guessLifts(opinions []opinion, current []string) guesses {
	g := guesses{always: map[string]guess{}, current: current}
	for _, o := range opinions {
		if !o.own {
			continue
		}
		means := o.turns[0].means
		g.uniform = g.uniform.with(means[o.chosen] - stat.Mean(means, nil))
		for i, action := range o.actions {
			if action.ID != "" {
				over := g.always[action.ID].with(means[o.chosen] - means[i])
				over.Action = action.ID
				g.always[action.ID] = over
			}
		}
	}
	return g
}

// of is the guess for an action, or zero.
func (g guesses) of(a digest.Action) guess {
	for id, over := range g.always {
		if a.Is(id) {
			return over
		}
	}
	return guess{}
}

// best is the guess for the best current action, or zero. It leaves out those of
// the period's actions that the measured search leaves out.
func (g guesses) best(period []digest.Action, minimize bool) (best guess) {
	for _, id := range g.current {
		over := g.always[id]
		if over.Decisions == 0 || slices.ContainsFunc(period, func(a digest.Action) bool { return a.Is(id) && !a.Candidate() }) {
			continue
		}
		if best.Decisions == 0 || minimize && over.Lift > best.Lift || !minimize && over.Lift < best.Lift {
			best = over
		}
	}
	return best
}
