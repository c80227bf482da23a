package ballast

import "io"

// Features are named values as you have them: numbers of any scale, strings
// (categories), booleans, slices of numbers (embeddings) or of strings (tags),
// and nested maps. Any may be missing, and new names may appear at any time.
type Features map[string]any

// Map returns f itself, which makes Features a [Context].
func (f Features) Map() map[string]any { return f }

// Context is what is known before deciding. It is usually [Features], and may
// be nil. The Context in a [Decision] is an immutable copy, whose Map has
// nested names flattened to "a.b".
type Context interface {
	Map() map[string]any
}

// Action is something that can be chosen. It has an ID, features, or both.
type Action struct {
	ID       string   `json:"id,omitempty"`
	Features Features `json:"features,omitempty"`
}

// Actions returns an action for each id.
func Actions(ids ...string) []Action {
	actions := make([]Action, len(ids))
	for i, id := range ids {
		actions[i].ID = id
	}
	return actions
}

// Decision is a chosen action with the distribution that it was drawn from.
// It shares no data with the arguments of Decide, and survives JSON. Give it
// a field of its own in your structs: embedded, its MarshalJSON would hide their
// other fields from JSON. The same holds for an Outcome.
type Decision struct {
	Context       Context
	Index         int // the position of Action among those offered
	Action        Action
	Probability   float64
	Probabilities []float64 // of each action offered, in their order
}

// Outcome returns what a policy needs to learn that d earned reward.
func (d Decision) Outcome(reward float64) Outcome {
	return Outcome{Context: d.Context, Action: d.Action, Reward: reward}
}

// Outcome is a finished decision. It survives JSON and a restart, so outcomes
// may be learned late and in any order.
type Outcome struct {
	Context Context
	Action  Action
	// Reward is in your own units. Higher is better, unless the policy minimizes.
	Reward float64
	// Variance is the reward's variance, if known, for policies that use one.
	Variance *float64
	// Weight is how many events this one stands for. Zero means 1.
	Weight float64
	// Tag is yours, to find the outcome by in [Bandit.Sift]. It teaches nothing.
	Tag int64
}

// Policy decides and learns. Every policy in this module is safe for
// concurrent use, and a call that returns an error has changed nothing.
type Policy interface {
	// Estimate returns each action's estimated mean reward, in the rewards'
	// own units and sign, with nothing added for exploration.
	Estimate(context Context, actions []Action) ([]float64, error)
	// Probabilities returns the distribution that Decide would draw from now.
	Probabilities(context Context, actions []Action) ([]float64, error)
	// Decide draws an action. It changes nothing but the random stream.
	Decide(context Context, actions []Action) (Decision, error)
	// Learn takes in one outcome.
	Learn(outcome Outcome) error
	// Save writes the whole state: a policy loaded from it goes on exactly as
	// this one would.
	Save(w io.Writer) error
}
