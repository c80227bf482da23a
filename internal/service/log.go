package service

import (
	"context"
	"errors"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/store"
)

// Pending is the status of a decision that still waits for rewards.
const Pending logs.Status = store.Pending

// Logged is a stored decision, as the log is exported.
type Logged struct {
	// Sequence is its place in the log. It is 0 while it is pending.
	Sequence int64 `json:"sequence,omitempty" doc:"The place in the log. Pass the last one as after to go on."`
	logs.Record
	ModelVersion int64        `json:"model_version"` // unlike the Record's, it is written when 0
	Frozen       bool         `json:"frozen,omitempty" doc:"It was not learned, because the bandit was frozen."`
	Undone       bool         `json:"undone,omitempty" doc:"A rollback has taken it out of the model."`
	Holdout      float64      `json:"holdout,omitempty" doc:"The chance that it had of being held out. Its probabilities include that."`
	Baseline     *int         `json:"baseline,omitempty" doc:"With holdout: the position of the action that it gets."`
	HoldoutBy    string       `json:"holdout_by,omitempty" enum:"decision,unit" doc:"Present if the unit was drawn, and not the decision."`
	HeldOut      bool         `json:"held_out,omitempty" doc:"It was drawn into the holdout."`
	Corrections  []Correction `json:"corrections,omitempty" doc:"Late rewards that were learned. The reward includes them."`
}

// Correction is a late reward that was learned.
type Correction struct {
	logs.LateReward
	Undone bool `json:"undone,omitempty" doc:"A rollback has taken it out of the model, and of the line's reward."`
}

// lineOf returns a stored decision as it stands after its late rewards.
func lineOf(ctx context.Context, withRoom roomFor, row *store.Bandit, d *store.Decision, rewards []*store.Reward) (line Logged, err error) {
	d.Join = corrected(d.Join, rewards, row.Rollbacks)
	err = withRoom(ctx, d, func() (err error) {
		line, err = logged(d)
		return err
	})
	line.Undone = row.Rollbacks.Undid(d.Sequence)
	for _, r := range rewards {
		late := logs.LateReward{ID: givenID(r), Time: timeOf(r.Time), Value: r.Value, Slot: r.Slot}
		if r.Sequence != 0 {
			line.Corrections = append(line.Corrections, Correction{late, row.Rollbacks.Undid(r.Sequence)})
		} else if r.Status == Late {
			line.LateRewards = append(line.LateRewards, late)
		}
	}
	return line, err
}

func logged(d *store.Decision) (Logged, error) {
	values, err := parseContext(d.Context)
	if err != nil {
		return Logged{}, err
	}
	if values == nil {
		values = ballast.Features{}
	}
	line := Logged{Sequence: d.Sequence, Record: logs.Record{
		ID: d.ID, Time: timeOf(d.Time), Unit: d.Unit, Context: values,
		Chosen: d.Chosen, Probability: d.Probability, Probabilities: d.Probabilities,
		Reward: d.Reward, Variance: d.Variance, Weight: d.Weight, ModelVersion: d.ModelVersion, Status: logs.Status(d.Status),
	}, ModelVersion: d.ModelVersion, Frozen: d.Is(store.Frozen), Holdout: d.Holdout, HeldOut: d.Is(store.HeldOut)}
	if d.Holdout > 0 {
		line.Baseline = &d.Baseline
	}
	if d.Is(store.ByUnit) {
		line.HoldoutBy = HoldoutByUnit
	}
	err = line.addOffer(d)
	return line, err
}

func timeOf(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

// Lookup returns one decision, which may be Pending with its reward so far.
func (s *Service) Lookup(ctx context.Context, name, id string) (Logged, error) {
	_, row, err := s.refresh(ctx, name)
	if err != nil {
		return Logged{}, err
	}
	d, err := s.store.Decision(ctx, row.ID, id)
	if errors.Is(err, store.ErrNotFound) {
		return Logged{}, unknownDecision(id)
	} else if err != nil {
		return Logged{}, err
	}
	rewards, err := s.store.Rewards(ctx, row.ID, id)
	if err != nil {
		return Logged{}, err
	}
	if err := s.store.Place(ctx, row.ID, &d.Join); err != nil {
		return Logged{}, err
	}
	return lineOf(ctx, s.ifRoomFor, row, d, rewards)
}

// Sample returns the finished decisions at the given places in the log, as
// they were logged. Status.Oldest and Status.Head bound the places, which
// have no gaps, so the newest or evenly spaced ones are a matter of counting.
// Each costs an index lookup, however long the log is. A correction gives its
// decision. Other entries and pruned ones are left out, as is whatever follows
// the first 4 MiB.
func (s *Service) Sample(ctx context.Context, name string, sequences []int64) ([]Logged, error) {
	_, row, err := s.refresh(ctx, name)
	if err != nil {
		return nil, err
	}
	entries, err := s.store.EntriesAt(ctx, row.ID, sequences)
	if err != nil {
		return nil, err
	}
	lines := make([]Logged, 0, len(entries))
	for _, e := range entries {
		if e.Decision.ID == "" {
			continue
		}
		e.Decision.Sequence = e.Sequence
		line, err := lineOf(ctx, s.ifRoomFor, row, &e.Decision, nil)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return lines, nil
}
