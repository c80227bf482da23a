package service

import (
	"context"
	"slices"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Changed opens what has happened to a bandit's log after a sequence or, if that
// is nil, all that retention has left.
func (s *Service) Changed(ctx context.Context, name string, after *int64) (*Export, error) {
	x, err := s.Export(ctx, name, Range{})
	switch {
	case err != nil, after == nil:
		return x, err
	case *after < x.row.PrunedChange:
		return nil, removed(*after, x.row.Pruned)
	case *after > x.row.Head:
		return nil, Refuse(Pruned, "the log ends at %d, so the database was restored or the bandit made anew: start again without after", x.row.Head)
	}
	x.part, x.Missed = Range{After: *after, Strict: true}, 0
	return x, nil
}

// EachChange calls use once with each line that is new or has changed, as it
// stands now, in the order of their last changes. A line's Sequence is the one to
// go on from once it has been taken in.
func (x *Export) EachChange(ctx context.Context, use func(Logged) error) error {
	return x.eachEntry(ctx, max(x.part.After, x.row.Pruned), x.row.Head, x.part.Strict, func(e *store.Entry, rewards []*store.Reward) error {
		if e.Kind == store.RollbackEntry {
			return x.eachUndone(ctx, e.Sequence, use)
		}
		if !x.isLastChange(e, rewards, e.Sequence) {
			return nil
		}
		line, err := x.changed(ctx, e, rewards, e.Sequence)
		if err != nil {
			return err
		}
		return use(line)
	})
}

// eachUndone gives the lines that a rollback has changed, and nothing since. Only
// the last has its sequence, so that a reader which stops among them misses none.
func (x *Export) eachUndone(ctx context.Context, rollback int64, use func(Logged) error) error {
	var held *Logged
	reach := x.row.Rollbacks.Before(rollback + 1).Reach()
	err := x.eachEntry(ctx, max(reach, x.row.Pruned), rollback-1, false, func(e *store.Entry, rewards []*store.Reward) error {
		if !x.isLastChange(e, rewards, rollback) {
			return nil
		}
		line, err := x.changed(ctx, e, rewards, rollback-1)
		if err == nil && held != nil {
			err = use(*held)
		}
		held = &line
		return err
	})
	if err != nil || held == nil {
		return err
	}
	held.Sequence = rollback
	return use(*held)
}

// isLastChange reports whether the last change to the line of an entry came at a
// sequence, and through that entry: it is the entry itself, or a rollback that
// undid or restored it and none of the line's later ones.
func (x *Export) isLastChange(e *store.Entry, rewards []*store.Reward, sequence int64) bool {
	d := &e.Decision
	if d.ID == "" || d.Status == store.Pending || d.Sequence > x.row.Head {
		return false
	}
	entries := []int64{d.Sequence, d.Erased}
	for _, r := range rewards {
		entries = append(entries, r.Sequence)
	}
	entries = slices.DeleteFunc(entries, func(entry int64) bool { return entry == 0 || entry > x.row.Head })
	last := slices.Max(append(entries, e.Sequence))
	through := last
	for i, r := range x.row.Rollbacks {
		if r.Sequence < last {
			continue
		}
		before, after := x.row.Rollbacks[:i], x.row.Rollbacks[:i+1]
		flipped := slices.DeleteFunc(slices.Clone(entries), func(entry int64) bool { return before.Undid(entry) == after.Undid(entry) })
		if len(flipped) > 0 {
			last, through = r.Sequence, slices.Max(flipped)
		}
	}
	return last == sequence && through == e.Sequence
}

func (x *Export) changed(ctx context.Context, e *store.Entry, rewards []*store.Reward, next int64) (Logged, error) {
	line, err := lineOf(ctx, x.service.withRoomFor, x.row, &e.Decision, rewards)
	line.LogSequence, line.Sequence = line.Sequence, next
	return line, err
}

// eachEntry calls use with the entries in (after, last], and their decisions' rewards.
func (x *Export) eachEntry(ctx context.Context, after, last int64, strict bool, use func(*store.Entry, []*store.Reward) error) error {
	for after < last {
		entries, rewards, through, err := x.page(ctx, after, last, strict)
		if err != nil {
			return err
		}
		for _, e := range entries {
			d := &e.Decision
			if e.Kind == store.OutcomeEntry {
				d.Sequence = e.Sequence
			} else if d.ID != "" {
				err = x.service.store.Place(ctx, x.row.ID, &d.Join)
			}
			if err == nil {
				err = use(e, rewards[d.ID])
			}
			if err != nil {
				return err
			}
		}
		after = through
	}
	return nil
}
