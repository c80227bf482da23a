package mdp_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/ballast-bandits/ballast/mdp"
)

// toll costs 2 to leave at once, and its own value for each step that one stays.
type toll float64

func (toll) Start() int                    { return 0 }
func (toll) Actions(int, int) []mdp.Action { return twoActions }

func (t toll) Step(_, _, action int) (next int, reward float64, done bool) {
	if action == 0 {
		return 0, -2, true
	}
	return 0, -float64(t), false
}

func TestCostsGiveNoReasonToEndEarlyOrLate(t *testing.T) {
	for stay, best := range map[toll]float64{1: -2, 0.25: -0.75} {
		agent := must(mdp.New(mdp.Options{Steps: 3, Dimension: 2, LeastReward: -2, MaxValue: 6, MaxDeviation: 1}))
		late := 0.0
		for episode := range 2000 {
			if episode == 100 {
				agent = must(mdp.Load(bytes.NewReader(saved(agent))))
			}
			if total := must(mdp.Play(agent, stay)); episode >= 1500 {
				late += total / 500
			}
		}
		upper, lower, err := agent.Values(0, twoActions)
		if err != nil || math.Abs(late-best) > 0.2 || max(lower[0], lower[1]) > best || max(upper[0], upper[1]) < best {
			t.Errorf("staying costs %v: late episodes earn %v, want %v, with values from %v to %v: %v", stay, late, best, lower, upper, err)
		}
	}
}
