package predict

import (
	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/draw"
)

// Greedy plays the action with the best estimate, net of its cost. Ties share the mass.
type Greedy struct {
	ballast.Policy
	Minimize bool
	Costs    map[string]float64
}

// Probabilities implements [ballast.Policy].
func (g Greedy) Probabilities(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	worth, err := g.worth(context, actions)
	draw.Greedy(worth)
	return worth, err
}

// worth returns each estimate net of its cost, with the sign that makes higher better.
func (g Greedy) worth(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	worth, err := g.Estimate(context, actions)
	for i, mean := range worth {
		if g.Minimize {
			mean = -mean
		}
		worth[i] = mean - g.Costs[actions[i].ID]
	}
	return worth, err
}
