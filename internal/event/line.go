// Package event defines a decision's line in JSON Lines: what the service
// exports and imports, and what the commands read.
package event

import (
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/slate"
)

// Line is a decision with what became of it. encoding/json writes it.
type Line struct {
	Sequence    int64            `json:"sequence,omitempty" doc:"Pass the last one as after to go on. In the log, it is the line's place."`
	LogSequence int64            `json:"log_sequence,omitempty" doc:"Among changes: the line's place in the log."`
	ID          string           `json:"id,omitempty"`
	Time        time.Time        `json:"time,omitzero"`
	Unit        string           `json:"unit,omitempty" doc:"Who the decision was for."`
	Context     ballast.Features `json:"context"`
	Actions     []ballast.Action `json:"actions,omitempty"`
	// Range takes the place of Actions where an amount was chosen. Chosen and
	// Probabilities are then of its bands, and Probability is the amount's.
	Range  *ballast.Range `json:"range,omitempty"`
	Amount *float64       `json:"amount,omitempty"`
	// Filled has the slots of a slate. Chosen and the probabilities are then of the
	// first, and Reward is the total of the slate.
	slate.Filled
	Chosen        int       `json:"chosen" doc:"The position of the chosen action, from 0."`
	Probability   float64   `json:"probability,omitempty"`
	Probabilities []float64 `json:"probabilities,omitempty"`

	Reward       *float64           `json:"reward,omitempty" doc:"Absent only if the decision was dropped."`
	Variance     *float64           `json:"variance,omitempty"`
	Metrics      map[string]float64 `json:"metrics,omitempty" doc:"The sums over the rewards that are in reward."`
	Weight       float64            `json:"weight,omitempty" doc:"How many events this one stands for. The default is 1."`
	Status       Status             `json:"status,omitempty"`
	ModelVersion int64              `json:"model_version"`

	Frozen    bool    `json:"frozen,omitempty" doc:"It was not learned, because the bandit was frozen."`
	Undone    bool    `json:"undone,omitempty" doc:"A rollback has taken it out of the model."`
	Erased    bool    `json:"erased,omitempty" doc:"Its features are gone, and a random name stands for its unit."`
	Holdout   float64 `json:"holdout,omitempty" doc:"The chance that it had of being held out. Its probabilities include that."`
	Baseline  *int    `json:"baseline,omitempty" doc:"With holdout: the position of the action that it gets."`
	HoldoutBy string  `json:"holdout_by,omitempty" enum:"decision,unit" doc:"Present if the unit was drawn, and not the decision."`
	HeldOut   bool    `json:"held_out,omitempty" doc:"It was drawn into the holdout."`

	Rewards        []Received `json:"rewards,omitempty" doc:"Those that came while the decision was pending. They are in reward."`
	Corrections    []Received `json:"corrections,omitempty" doc:"Those that came afterwards, and were learned. They are in reward, unless undone."`
	LateRewards    []Received `json:"late_rewards,omitempty" doc:"Those that came afterwards, and were not learned. They are not in reward."`
	IgnoredRewards []Received `json:"ignored_rewards,omitempty" doc:"Further rewards, where only the first counts."`
}

// Status says how a decision was finished.
type Status string

// The states of a decision.
const (
	Pending   Status = "pending"   // it still waits for rewards, and is in no log
	Rewarded  Status = "rewarded"  // a reward came
	Defaulted Status = "defaulted" // none came, so it has the default reward
	Dropped   Status = "dropped"   // it has no reward, and readers pass over it
)

// The values of Line.HoldoutBy.
const (
	ByDecision = "decision"
	ByUnit     = "unit"
)

// Received is one reward that a decision received.
type Received struct {
	ID       string             `json:"id,omitempty"`
	Time     time.Time          `json:"time,omitzero"`
	Value    float64            `json:"value"`
	Variance *float64           `json:"variance,omitempty"`
	Slot     *int               `json:"slot,omitempty"`
	Metrics  map[string]float64 `json:"metrics,omitempty"`
	Frozen   bool               `json:"frozen,omitempty" doc:"It came late to a frozen bandit, so nothing counts it."`
	Undone   bool               `json:"undone,omitempty" doc:"A rollback has undone it, so nothing counts it."`
}

// Stands reports whether a late reward is to be counted.
func (r Received) Stands() bool { return !r.Frozen && !r.Undone }
