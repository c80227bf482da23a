package mdp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/internal/maths/setting"
)

// raiseGuesses is the doubling of footnote 1, run at the start and after each
// switch. The paper gives no test for a guess, so these are ours:
//
//   - 𝓗 doubles while a pessimistic value exceeds half of it. Were 𝓗 too small,
//     those values would climb towards it. It also keeps up with 𝒱/2: λ comes
//     from 𝓗, and would drown samples that are much noisier.
//   - 𝒱 doubles while it is below the deviation of the episodes' totals. A rare
//     reward leaves no such evidence if a small guess stops the exploring, so 𝒱
//     also grows as the fourth root of the episodes, and in time passes any bound.
//
// Every σ and value depends on the bounds, so the history is learned again.
func (a *Agent) raiseGuesses() error {
	if a.given.MaxValue != 0 && a.given.MaxDeviation != 0 {
		return nil
	}
	episodes, observed := spreadOfTotals(a.history)
	for {
		value, deviation := a.learner.MaxValue, a.learner.MaxDeviation
		reach := max(1, 2*a.learner.greatestPessimisticValue())
		if a.given.MaxDeviation == 0 {
			deviation = doubleUntil(deviation, max(observed, reach*math.Pow(episodes, 0.25)/float64(a.given.Steps)))
		}
		if a.given.MaxValue == 0 {
			value = doubleUntil(value, max(reach, deviation/2))
		}
		if value == a.learner.MaxValue && deviation == a.learner.MaxDeviation {
			return nil
		}
		if err := a.replay(value, deviation); err != nil {
			return err
		}
	}
}

// withGuesses returns the options under the given 𝓗 and 𝒱. A guess of 𝒱 grows for
// ever, and so can afford to take σ_R as if all steps were alike.
func (a *Agent) withGuesses(maxValue, maxDeviation float64) Options {
	o := a.given
	if o.MaxDeviation == 0 && !o.Theory && a.format >= 3 {
		orDefault(&o.RewardDeviation, maxDeviation/math.Sqrt(float64(o.Steps)))
	}
	o.MaxValue, o.MaxDeviation = maxValue, maxDeviation
	return o
}

func doubleUntil(guess, needed float64) float64 {
	for guess < needed && 2*guess <= setting.Largest {
		guess *= 2
	}
	return guess
}

// spreadOfTotals returns the number of episodes and the standard deviation of
// their total rewards.
func spreadOfTotals(history []move) (episodes, deviation float64) {
	var totals []float64
	total := 0.0
	for _, m := range history {
		total += m.reward
		if m.last {
			totals, total = append(totals, total), 0
		}
	}
	if len(totals) < 2 {
		return float64(len(totals)), 0
	}
	return float64(len(totals)), stat.StdDev(totals, nil)
}

func (l *learner) greatestPessimisticValue() float64 {
	greatest := 0.0
	for h := range l.stages {
		for _, s := range l.stages[h].states {
			greatest = max(greatest, slices.Max(s.lower))
		}
	}
	return greatest
}
