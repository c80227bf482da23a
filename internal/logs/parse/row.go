package parse

import "github.com/ballast-bandits/ballast"

// Row is a context with the reward of every action. It stays valid after the
// next is read. Rows may share their Actions, so nothing must change them.
type Row struct {
	Line      int
	Context   ballast.Context
	Actions   []ballast.Action
	Rewards   []float64
	Variances []*float64 // nil if no action gives one
	Means     []float64  // the true mean rewards; nil if the row gives none
}

// Outcome returns what a policy learns by choosing the action at index.
func (r Row) Outcome(index int) ballast.Outcome {
	outcome := ballast.Outcome{Context: r.Context, Action: r.Actions[index], Reward: r.Rewards[index]}
	if r.Variances != nil {
		outcome.Variance = r.Variances[index]
	}
	return outcome
}

// SetVariance records an action's variance, unless it is nil.
func (r *Row) SetVariance(index int, variance *float64) {
	if variance != nil {
		r.Variances = append(r.Variances, make([]*float64, max(0, index+1-len(r.Variances)))...)
		r.Variances[index] = variance
	}
}
