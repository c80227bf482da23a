package logs

import (
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/slate"
)

// Record is one line of a JSON Lines log: a finished decision. The service
// imports and exports it, and [Open] reads it.
type Record struct {
	ID   string    `json:"id,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Unit is who the decision was for, such as a visitor.
	Unit    string           `json:"unit,omitempty"`
	Context ballast.Features `json:"context"`
	Actions []ballast.Action `json:"actions,omitempty"`
	// Range takes the place of Actions where an amount was chosen. Chosen and
	// Probabilities are then of its bands, and Probability is the amount's.
	Range  *ballast.Range `json:"range,omitempty"`
	Amount *float64       `json:"amount,omitempty"`
	// Page has the slots of a slate. Chosen and the probabilities are then of the
	// first, and Reward is the sum of all that the page received.
	slate.Page
	// Chosen is the position of the chosen action, from 0.
	Chosen int `json:"chosen"`
	// Probability is that of the chosen action, or 0 if it is not known.
	Probability   float64   `json:"probability,omitempty"`
	Probabilities []float64 `json:"probabilities,omitempty"`
	// Reward is nil only if the decision was dropped.
	Reward   *float64 `json:"reward,omitempty"`
	Variance *float64 `json:"variance,omitempty"`
	// Weight is how many events this one stands for. Zero means 1.
	Weight       float64 `json:"weight,omitempty"`
	ModelVersion int64   `json:"model_version,omitempty"`
	Status       Status  `json:"status,omitempty"`
	// LateRewards came after the decision was finished, and are not in Reward.
	LateRewards []LateReward `json:"late_rewards,omitempty"`
}

// Status says how a decision was finished.
type Status string

// The ways in which a decision is finished.
const (
	Rewarded  Status = "rewarded"  // a reward came in time
	Defaulted Status = "defaulted" // none came, so it has the default reward
	Dropped   Status = "dropped"   // it has no reward, and readers pass over it
)

// LateReward is a reward that came too late to be learned.
type LateReward struct {
	ID    string    `json:"id,omitempty"`
	Time  time.Time `json:"time,omitzero"`
	Value float64   `json:"value"`
	Slot  *int      `json:"slot,omitempty"`
}
