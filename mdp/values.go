package mdp

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// bounds is one switch's Q̂ and Q̌, lines 5 and 6: ⟨φ, upper⟩ + β‖φ‖ and
// ⟨φ, lower⟩ − β‖φ‖, in the inverse norm of that time's H.
type bounds struct {
	upper, lower []float64
	gram         linalg.Snapshot
}

// values holds the optimistic and pessimistic Q of a state's actions.
type values struct {
	actions      []Action
	upper, lower []float64
}

// state is a state that a stage has met. Its values are kept up to date, so a
// switch costs one evaluation for each, however many switches came before.
type state struct {
	values
	inflow []float64 // Σ φ/σ² over the steps that led here
}

func (l *learner) newValues(actions []Action) values {
	n := len(actions)
	both := slices.Repeat([]float64{l.MaxValue}, 2*n)
	clear(both[n:])
	return values{actions, both[:n:n], both[n:]}
}

// tighten is line 7: it lowers v's optimistic values to the least of past, and
// raises its pessimistic ones to the greatest.
func (l *learner) tighten(v *values, past []bounds) {
	for a, action := range v.actions {
		// H only grows, so a bonus is at least any later one. That rules out
		// most old functions in O(d).
		bonus := 0.0
		first, phi := nonzeroSpan(action.Phi)
		for i := len(past) - 1; i >= 0; i-- {
			b := &past[i]
			upper, lower := linalg.Dot(phi, b.upper[first:]), linalg.Dot(phi, b.lower[first:])
			if upper+bonus < v.upper[a] || lower-bonus > v.lower[a] {
				bonus = l.Radius * b.gram.InverseNorm(action.Phi, l.work)
				v.upper[a], v.lower[a] = min(v.upper[a], upper+bonus), max(v.lower[a], lower-bonus)
			}
		}
	}
}

// nonzeroSpan returns φ without the zeros at its ends, and where that starts.
// Of a tabular φ one entry is left.
func nonzeroSpan(phi []float64) (first int, span []float64) {
	for len(phi) > 0 && phi[len(phi)-1] == 0 {
		phi = phi[:len(phi)-1]
	}
	for first < len(phi) && phi[first] == 0 {
		first++
	}
	return first, phi[first:]
}

// successors holds Σ φ·f(s′)/σ² over a stage's samples, for the three
// functions f of the next state that are needed. H⁻¹ times one is μf of (A.2).
type successors struct {
	upper, lower, upperSquare []float64
}

func newSuccessors(d int) successors {
	return successors{make([]float64, d), make([]float64, d), make([]float64, d)}
}

// add counts steps whose φ/σ² sum to inflow and that led to next.
func (s *successors) add(inflow []float64, next *values) {
	upper := slices.Max(next.upper)
	linalg.AddScaled(s.upper, upper, inflow)
	linalg.AddScaled(s.lower, slices.Max(next.lower), inflow)
	linalg.AddScaled(s.upperSquare, upper*upper, inflow)
}
