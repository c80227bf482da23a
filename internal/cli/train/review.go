package train

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/cli/predict"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/logs/audit"
)

const (
	maxActions = 50  // that a review compares: the most played
	maxProbes  = 500 // contexts in which it compares them
	minPlays   = 30  // of an action, to test it for bias
	// A bias counts if it is so many standard errors from 0, and is such a
	// share of the mean reward or changes the best action in such a share of contexts.
	biasErrors, biasShare = 3.5, 0.1
)

// review looks for reasons to distrust a trained model. Its zero value is ready.
type review struct {
	sample audit.Spread[logs.Event]
}

// add takes in an event as it is learned.
func (r *review) add(e *logs.Event) {
	if r.sample.Due() {
		r.sample.Add(*e, len(e.Context.Items())+len(e.Action.Features))
	}
}

// warnings says if the model has learned too little to prefer anything.
func (r *review) warnings(model catalog.Model) []string {
	actions, _ := r.mostPlayed()
	var preference predict.Preference
	for e := range r.probes() {
		preference.Add(model.Policy, e.Context, actions)
	}
	return preference.Warnings()
}

// mostPlayed returns the commonest actions of the sample, and the events of each.
func (r *review) mostPlayed() (actions []ballast.Action, plays [][]*logs.Event) {
	positions := map[string]int{}
	for i := range r.sample.Rows {
		e := &r.sample.Rows[i]
		name := logs.ActionName(e.Action)
		if _, met := positions[name]; !met {
			positions[name], plays = len(plays), append(plays, nil)
		}
		plays[positions[name]] = append(plays[positions[name]], e)
	}
	slices.SortStableFunc(plays, func(a, b []*logs.Event) int { return len(b) - len(a) })
	plays = plays[:min(len(plays), maxActions)]
	for _, events := range plays {
		actions = append(actions, events[0].Action)
	}
	return actions, plays
}

// probes yields events from all over the sample.
func (r *review) probes() iter.Seq[logs.Event] {
	return func(yield func(logs.Event) bool) {
		rows := r.sample.Rows
		for i := 0; i < len(rows); i += len(rows)/maxProbes + 1 {
			if !yield(rows[i]) {
				return
			}
		}
	}
}

// isMisled reports whether weighing by the probabilities would move an action's
// estimates much, or often change which action is best.
func (r *review) isMisled(model catalog.Model) bool {
	actions, plays := r.mostPlayed()
	shifts := make([]float64, len(actions))
	for i, events := range plays {
		shifts[i] = selectionBias(model.Policy, events)
		size := 0.0
		for _, e := range events {
			size += math.Abs(e.Reward) / float64(len(events))
		}
		if math.Abs(shifts[i]) > biasShare*size {
			return true
		}
	}
	if floats.Norm(shifts, 1) == 0 {
		return false
	}
	best := floats.MaxIdx
	if model.Minimize {
		best = floats.MinIdx
	}
	probes, changed := 0.0, 0.0
	for e := range r.probes() {
		estimates, err := model.Policy.Estimate(e.Context, actions)
		if err != nil { // some policies take only the offers that they were built for
			continue
		}
		before := best(estimates)
		floats.Add(estimates, shifts)
		if best(estimates) != before {
			changed++
		}
		probes++
	}
	return changed > biasShare*probes
}

// selectionBias returns how far the mean residual of one action's events moves
// when they are weighed by 1/p, or 0 if chance could explain that. This is a form of the
// test of DuMouchel and Duncan (1983): where the features explain the logger's
// choice, residuals do not vary with the weights.
func selectionBias(policy ballast.Policy, events []*logs.Event) float64 {
	varies := slices.ContainsFunc(events, func(e *logs.Event) bool { return e.Probability != events[0].Probability })
	if len(events) < minPlays || !varies {
		return 0
	}
	var weights, residuals []float64
	for _, e := range events {
		if estimate, err := policy.Estimate(e.Context, []ballast.Action{e.Action}); err == nil && e.Probability > 0 {
			weights, residuals = append(weights, 1/e.Probability), append(residuals, e.Reward-estimate[0])
		}
	}
	if len(weights) < minPlays {
		return 0
	}
	meanWeight, meanResidual := stat.Mean(weights, nil), stat.Mean(residuals, nil)
	terms := make([]float64, len(weights))
	for i := range terms {
		terms[i] = (weights[i]/meanWeight - 1) * (residuals[i] - meanResidual)
	}
	shift, deviation := stat.MeanStdDev(terms, nil)
	if math.Abs(shift) > biasErrors*stat.StdErr(deviation, float64(len(terms))) {
		return shift
	}
	return 0
}
