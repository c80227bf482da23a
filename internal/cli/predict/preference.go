package predict

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
)

// maxPreferenceRows bounds the search for a row in which a model has a preference.
const maxPreferenceRows = 1000

// Preference notices a model that has learned too little to prefer anything: in
// every row its estimates tie or, for the default policy, none has a bound yet.
// The zero value is ready.
type Preference struct {
	rows  int
	found bool
}

// Add looks at a row, unless an earlier one has settled the matter.
func (p *Preference) Add(policy ballast.Policy, context ballast.Context, actions []ballast.Action) {
	if p.found || p.rows == maxPreferenceRows || len(actions) < 2 {
		return
	}
	scores, err := Scores(policy, context, actions)
	if err != nil {
		return
	}
	_, hasBounds := policy.(*ballast.Bandit)
	differ := slices.ContainsFunc(scores, func(s ballast.Interval) bool { return s.Mean != scores[0].Mean })
	bounded := slices.ContainsFunc(scores, func(s ballast.Interval) bool { return !math.IsInf(s.Low, 0) })
	p.rows, p.found = p.rows+1, differ && (bounded || !hasBounds)
}

// Warnings returns a sentence if no row has shown a preference.
func (p *Preference) Warnings() []string {
	if p.found || p.rows == 0 {
		return nil
	}
	return []string{"The model has learned too little to prefer any of these actions with reason, so its choices are mostly guesses: it needs more rows, with rewards that differ."}
}
