// Package adjust predicts an outcome from the context and the action, so that an
// analysis can take out the noise that the context explains. A sample is dealt
// into folds, and each fold has a model that has not seen it. docs/methods/inference.md
// gives the method.
package adjust

import "math"

// Folds is how many parts a sample is dealt into.
const Folds = 5

// Model predicts one outcome.
type Model struct {
	Folds [Folds]fold
	// Mean is a typical outcome, and Unit is the deviation, in which the folds work.
	Mean, Unit float64
	// Predictions keep within the range that the sample had.
	Low, High float64
}

// fold is the model that was fitted without one fold.
type fold struct {
	Mean float64
	// The smooth part is Mean + Linear + LinkWeight·(the log-link model − Mean).
	Linear, Link           []float64
	LinkWeight, LinkAtMost float64
	// Proportional says that the outcome has one sign, so that effects and noise
	// are taken to grow with the smooth part.
	Proportional bool
	Trees        []tree

	// Each action adds a level, a slope on the smooth part, and its group's part
	// of the Contrasts. The last group takes in all the less played actions.
	Levels, Slopes []float64
	Contrasts      []tree
}

func (f *fold) linked(in *Input) float64 {
	if f.Link == nil {
		return f.Mean
	}
	return f.Mean * math.Exp(min(dot(f.Link, in.slots, in.log), f.LinkAtMost))
}

func (f *fold) smooth(in *Input) float64 {
	if f.Linear == nil {
		return f.Mean
	}
	return f.Mean + dot(f.Linear, in.slots, in.raw) + f.LinkWeight*(f.linked(in)-f.Mean)
}

// scale is how large effects and variances are at a prediction, beside those at the mean.
func (f *fold) scale(prediction float64) float64 {
	const least = 0.2
	if !f.Proportional {
		return 1
	}
	return max(prediction/f.Mean, least)
}

// Level is about what an action adds to the context's own prediction, on average.
func (m *Model) Level(action int) (level float64) {
	for i := range m.Folds {
		if levels := m.Folds[i].Levels; action < len(levels) {
			level += m.Unit * levels[action] / Folds
		}
	}
	return level
}

// Predict sets each action's mean by the model that has not seen a fold. means
// has a place for each action that the model was fitted with, and one more for
// any other, which is the prediction from the context alone.
func (m *Model) Predict(means []float64, in *Input, fold int) {
	f := &m.Folds[fold]
	smooth, boost := f.smooth(in), 0.0
	for i := range f.Trees {
		boost += f.Trees[i].Leaves[f.Trees[i].leafOf(in.bins)]
	}
	scale := f.scale(smooth)
	for a := range means {
		means[a] = smooth + scale*boost
	}
	for a, level := range f.Levels {
		means[a] += level + f.Slopes[a]*(smooth-f.Mean)
	}
	for i := range f.Contrasts {
		t := &f.Contrasts[i]
		groups := len(t.Leaves) >> len(t.Splits)
		leaf := t.Leaves[t.leafOf(in.bins)*groups:]
		for a := range f.Levels {
			means[a] += scale * leaf[min(a, groups-1)]
		}
	}
	for a, mean := range means {
		means[a] = min(max(mean*m.Unit, m.Low), m.High)
	}
}
