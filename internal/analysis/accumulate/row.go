package accumulate

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Row is an event that is being scored. A [Reader] makes it, and a [Scorer] completes it.
type Row struct {
	// The event's Weight is never 0. Chosen is its action's position in the Offer,
	// or -1 if the survey did not meet that action.
	logs.Event
	// StartsUnit says that it stands alone, or is the first of its cluster.
	StartsUnit bool
	Offer      *Offer
	// Played is the fixed policy whose action it chose, or one past the last.
	Played int
	// Chance is that action's probability: as logged, or else assumed.
	Chance float64
	// Outcomes are the reward, and then the design's other outcomes.
	Outcomes []float64
	// Contended has each contender's probabilities for the offer, or nil for one
	// that is not there to be asked. Whoever has the contenders sets it, before scoring.
	Contended [][]float64
	// Appraisals are those of the folds that score it, if the design has [Spending].
	Appraisals []Appraisal

	action  *Action
	stratum *stratum
	// means are the models', out of fold: for each fixed action and then any other, each outcome.
	means []float64
	// plays are those of the policies that are not fixed.
	plays           []Play
	personal, rival Play
}

// Play is what a policy would have done on a row.
type Play struct {
	// Ratio is its probability of the logged action, over the logged probability.
	Ratio float64
	// Direct is what the models expect of its choice, for each outcome. It is nil
	// if the policy was not there, and must not be changed.
	Direct []float64
	// Fallback says why a target played as the log did, if it did.
	Fallback Fallback
}

// Predicted returns the models' mean of each outcome under a fixed action, or
// for one past the last under any other action.
func (r *Row) Predicted(fixed int) []float64 {
	return r.means[fixed*len(r.Outcomes):][:len(r.Outcomes)]
}

// AsLogged plays what the log did.
func (r *Row) AsLogged() Play { return Play{Ratio: 1, Direct: r.Predicted(r.Played)} }

// Always plays a fixed policy's action, or as the log did if that is not on offer.
func (r *Row) Always(fixed int) Play {
	switch {
	case !r.Offer.has[fixed]:
		return r.AsLogged()
	case fixed == r.Played:
		return Play{Ratio: 1 / r.Chance, Direct: r.Predicted(fixed)}
	}
	return Play{Direct: r.Predicted(fixed)}
}

// Mixed plays each action of the offer with a probability.
func (r *Row) Mixed(probabilities []float64) Play {
	p := Play{Direct: make([]float64, len(r.Outcomes))}
	if r.Chosen >= 0 {
		p.Ratio = probabilities[r.Chosen] / r.Chance
	}
	for i, probability := range probabilities {
		for o, mean := range r.Predicted(r.Offer.fixed[i]) {
			p.Direct[o] += probability * mean
		}
	}
	return p
}

// add mixes in a share of another play. p must own its Direct.
func (p *Play) add(share float64, other Play) {
	p.Ratio += share * other.Ratio
	floats.AddScaled(p.Direct, share, other.Direct)
}

// Tries reports whether the log could have played a fixed action on this row: it
// is on offer and, under strata, the row's stratum has it.
func (d *Design) Tries(r *Row, fixed int) bool {
	return r.Offer.has[fixed] && (r.stratum == nil || r.stratum.Played[d.Survey.Fixed[fixed]] > 0)
}

func (r *Row) outcome(p Play, o int) stats.Outcome {
	return stats.Outcome{Observed: r.Outcomes[o], Predicted: r.Predicted(r.Played)[o], Direct: p.Direct[o]}
}

// Light returns a copy that is cheap to keep, as it lacks the context.
func (r *Row) Light() Row {
	light := *r
	light.Context, light.Aside, light.Actions, light.Contended, light.Appraisals, light.means = nil, nil, nil, nil, nil, slices.Clone(r.means)
	return light
}
