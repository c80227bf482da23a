package service

import (
	"context"
	"math"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Range selects a part of a log. A zero field sets no bound.
type Range struct {
	After    int64     // a sequence
	From, To time.Time // of deciding; From is included and To is not
	// Strict refuses to pass over lines that retention has removed.
	Strict bool
}

// bounds returns From and To in microseconds.
func (r Range) bounds() (from, to int64) {
	roundUp := func(t time.Time, otherwise int64) int64 {
		if t.IsZero() {
			return otherwise
		}
		return t.Add(time.Microsecond - 1).UnixMicro()
	}
	return roundUp(r.From, math.MinInt64), roundUp(r.To, math.MaxInt64)
}

// Export is a part of a bandit's log, as far as it went when it was opened.
type Export struct {
	Oldest int64 // the first entry that retention has left
	Head   int64 // the last entry
	Missed int64 // the entries after Range.After that it has removed

	service *Service
	row     *store.Bandit
	part    Range
}

// Export opens a part of a bandit's log.
func (s *Service) Export(ctx context.Context, name string, part Range) (*Export, error) {
	_, row, err := s.refresh(ctx, name)
	if err != nil {
		return nil, err
	}
	if part.Strict && part.After < row.PrunedOutcome {
		return nil, removed(part.After, row.Pruned)
	}
	return &Export{row.Pruned + 1, row.Head, max(0, row.Pruned-part.After), s, row, part}, nil
}

func removed(after, through int64) error {
	return Refuse(Pruned, "retention has removed entries %d to %d: go on from after=%[2]d without them", after+1, through)
}

// Each calls use with the finished decisions, in the order in which they were
// learned. It holds no connection while use runs.
func (x *Export) Each(ctx context.Context, use func(Logged) error) error {
	after := max(x.part.After, x.row.Pruned)
	from, to := x.part.bounds()
	if !x.part.From.IsZero() {
		// No decision was logged more than Ahead before it was made.
		before, err := x.service.store.LastBefore(ctx, x.row, from-x.row.Ahead)
		if err != nil {
			return err
		}
		after = max(after, before)
	}
	for after < x.row.Head {
		entries, rewards, through, err := x.page(ctx, after, x.row.Head, x.part.Strict)
		if err != nil {
			return err
		}
		wanted := false
		for _, e := range entries {
			d := &e.Decision
			wanted = e.Kind != store.OutcomeEntry || d.Time >= from && d.Time < to
			if !wanted || e.Kind != store.OutcomeEntry {
				continue
			}
			d.Sequence = e.Sequence
			line, err := lineOf(ctx, x.service.withRoomFor, x.row, d, rewards[d.ID])
			if err == nil {
				err = use(line)
			}
			if err != nil {
				return err
			}
		}
		after = through
		if !wanted {
			if after, err = x.service.store.SkipTo(ctx, x.row, after, from, to); err != nil {
				return err
			}
		}
	}
	return nil
}

// page reads the next entries up to last, and their rewards by decision.
func (x *Export) page(ctx context.Context, after, last int64, strict bool) (entries []*store.Entry, rewards map[string][]*store.Reward, through int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	db := x.service.store
	through = min(last, after+pageEntries)
	if entries, err = db.Entries(ctx, x.row.ID, after, through); err != nil {
		return nil, nil, 0, err
	}
	gone := through
	if len(entries) > 0 {
		gone, through = entries[0].Sequence-1, entries[len(entries)-1].Sequence
	}
	if strict && gone > after {
		return nil, nil, 0, removed(after, gone)
	}
	all, err := db.LoggedRewards(ctx, x.row.ID, after, through)
	rewards = map[string][]*store.Reward{}
	for _, r := range all {
		rewards[r.Decision] = append(rewards[r.Decision], r)
	}
	return entries, rewards, through, err
}
