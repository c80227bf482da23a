package client

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/event"
)

// Reward is what a decision earned.
type Reward struct {
	Value float64 `json:"value"`
	// ID tells a repeat from a further reward. If it
	// is empty, one is made for this call and its retries. So set it if you may
	// call again yourself, as after an error or from a queue.
	ID string `json:"id,omitempty"`
	// Time is when it happened, by default now. Set it if you may report late.
	Time time.Time `json:"time,omitzero"`
	// Metrics are further outcomes, such as a margin. They are summed for the
	// decision and shown, and never learned.
	Metrics map[string]float64 `json:"metrics,omitempty"`
	// Variance is the reward's variance, if known, for policies that use one.
	Variance *float64 `json:"variance,omitempty"`
	// Slot is the slot of a slate that earned it, from 0. Without one, it belongs
	// to the whole slate.
	Slot *int `json:"slot,omitempty"`
}

// Status says what became of a reward.
type Status string

// The statuses of a reward.
const (
	// Accepted means that it counts, as a late one does where those are learned.
	Accepted Status = "accepted"
	// Duplicate means that it has counted already, perhaps in an attempt whose
	// answer was lost.
	Duplicate Status = "duplicate"
	// Ignored means that it is logged, but the bandit counts only a first reward.
	Ignored Status = "ignored"
	// Late means that it came after the window: it is logged but not learned.
	Late Status = "late"
	// Skipped means that it was not sent, since its decision was a fallback.
	Skipped Status = "skipped"
)

var (
	errNoDecision = errors.New("the decision's id is empty")
	errNoUnit     = errors.New("the unit is empty")
)

type receiptJSON struct {
	Status Status `json:"status"`
}

// Reward reports what the decision with this ID earned. Any client of the same
// bandit may do so.
func (c *Client) Reward(ctx context.Context, decision string, reward Reward) (Status, error) {
	if decision == "" {
		return "", errNoDecision
	}
	if strings.HasPrefix(decision, fallbackMark) {
		if err := reward.prepare(); err != nil {
			return "", err
		}
		return Skipped, nil
	}
	return c.reward(ctx, c.decisions+"/"+segment(decision), reward)
}

// RewardUnit reports what a unit's decision at the reward's Time earned. Its ID
// counts once for the unit, even if it is sent again after another decision.
func (c *Client) RewardUnit(ctx context.Context, unit string, reward Reward) (Status, error) {
	if unit == "" {
		return "", errNoUnit
	}
	return c.reward(ctx, c.units+"/"+segment(unit), reward)
}

func (c *Client) reward(ctx context.Context, url string, reward Reward) (Status, error) {
	if err := reward.prepare(); err != nil {
		return "", err
	}
	receipt, err := post(ctx, c, url+"/rewards", reward, func(r receiptJSON) bool { return r.Status != "" })
	return receipt.Status, err
}

// prepare checks a reward, and gives it an ID.
func (r *Reward) prepare() error {
	err := cmp.Or(event.CheckReward(r.Value, r.Variance), event.CheckMetrics(r.Metrics))
	if err == nil {
		r.ID, err = ownOrNewID(r.ID)
	}
	return err
}
