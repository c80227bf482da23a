package service

import (
	"context"
	"errors"

	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Logged is a stored decision, as the log is exported.
type Logged = event.Line

// lineOf returns a stored decision as it stands after its rewards.
func lineOf(ctx context.Context, withRoom roomFor, row *store.Bandit, d *store.Decision, rewards []*store.Reward) (line Logged, err error) {
	d.Join = corrected(d.Join, rewards, row.Rollbacks)
	err = withRoom(ctx, d, func() (err error) {
		line, err = form.Export(d)
		return err
	})
	line.Undone = row.Rollbacks.Undid(d.Sequence)
	for _, r := range rewards {
		listed := event.Received{
			ID: givenID(r), Time: store.Time(r.Time), Value: r.Value, Variance: r.Variance, Slot: r.Slot, Metrics: r.Metrics,
			Frozen: r.Is(store.WhileFrozen), Undone: r.Is(store.ImportedUndone) || row.Rollbacks.Undid(r.Sequence),
		}
		switch {
		case r.Status == store.Late:
			line.LateRewards = append(line.LateRewards, listed)
		case r.Status == store.Ignored:
			line.IgnoredRewards = append(line.IgnoredRewards, listed)
		case isCorrection(r), r.Is(store.ImportedCorrection):
			line.Corrections = append(line.Corrections, listed)
		default:
			line.Rewards = append(line.Rewards, listed)
		}
	}
	return line, err
}

// Lookup returns one decision, which may be pending with its reward so far.
func (s *Service) Lookup(ctx context.Context, name, id string) (Logged, error) {
	_, row, err := s.refresh(ctx, name)
	if err != nil {
		return Logged{}, err
	}
	line, err := s.lookup(ctx, s.ifRoomFor, row, id)
	if errors.Is(err, store.ErrNotFound) {
		return Logged{}, unknownDecision(id)
	}
	return line, err
}

func (s *Service) lookup(ctx context.Context, withRoom roomFor, row *store.Bandit, id string) (Logged, error) {
	d, err := s.store.Decision(ctx, row.ID, id)
	if err != nil {
		return Logged{}, err
	}
	rewards, err := s.store.Rewards(ctx, row.ID, id)
	if err != nil {
		return Logged{}, err
	}
	if err := s.store.Place(ctx, row.ID, &d.Join); err != nil {
		return Logged{}, err
	}
	return lineOf(ctx, withRoom, row, d, rewards)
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
		if e.Kind != store.OutcomeEntry && e.Kind != store.CorrectionEntry {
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
