package episodic

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// Optimal returns V* by step and state. It ends with a row of zeros.
func (w *World) Optimal() [][]float64 {
	values := make([][]float64, w.Steps+1)
	values[w.Steps] = make([]float64, w.States())
	for h := w.Steps - 1; h >= 0; h-- {
		worth := w.expected(values[h+1])
		linalg.AddScaled(worth, 1, w.means())
		values[h] = slices.Repeat([]float64{math.Inf(-1)}, w.States())
		for s, actions := range w.actions {
			for _, action := range actions {
				values[h][s] = max(values[h][s], linalg.Dot(action.Phi, worth))
			}
		}
	}
	return values
}

// judge works out what a policy is worth.
type judge struct {
	*World
	optimal  [][]float64
	variance [][][]float64 // 𝕍R + 𝕍V* of equation (3.2), by step, state and action
}

func newJudge(w *World) *judge {
	j := &judge{World: w, optimal: w.Optimal(), variance: make([][][]float64, w.Steps)}
	means, meanSquares := w.means(), w.meanSquares()
	for h := range j.variance {
		squares := make([]float64, w.States())
		for s, v := range j.optimal[h+1] {
			squares[s] = v * v
		}
		next, nextSquares := w.expected(j.optimal[h+1]), w.expected(squares)
		j.variance[h] = make([][]float64, w.States())
		for s, actions := range w.actions {
			for _, action := range actions {
				reward, value := linalg.Dot(action.Phi, means), linalg.Dot(action.Phi, next)
				variance := linalg.Dot(action.Phi, meanSquares) - reward*reward + linalg.Dot(action.Phi, nextSquares) - value*value
				j.variance[h][s] = append(j.variance[h][s], max(variance, 0))
			}
		}
	}
	return j
}

// verdict is, by first state, a policy's mean total of rewards and of variances.
type verdict struct{ value, variance []float64 }

// evaluate judges the policy that gives each action's probability.
func (j *judge) evaluate(policy func(step, state int) ([]float64, error)) (verdict, error) {
	v := verdict{make([]float64, j.States()), make([]float64, j.States())}
	for h := j.Steps - 1; h >= 0; h-- {
		worth, varianceToCome := j.expected(v.value), j.expected(v.variance)
		linalg.AddScaled(worth, 1, j.means())
		for s, actions := range j.actions {
			probabilities, err := policy(h, s)
			if err != nil {
				return verdict{}, err
			}
			v.value[s], v.variance[s] = 0, 0
			for a, p := range probabilities {
				if p > 0 {
					v.value[s] += p * linalg.Dot(actions[a].Phi, worth)
					v.variance[s] += p * (j.variance[h][s][a] + linalg.Dot(actions[a].Phi, varianceToCome))
				}
			}
		}
	}
	return v, nil
}

func (j *judge) uniform(_, state int) ([]float64, error) {
	n := len(j.actions[state])
	return slices.Repeat([]float64{1 / float64(n)}, n), nil
}
