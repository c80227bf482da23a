package service

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

const (
	// choreSize is the most rows that one transaction of background work takes.
	// With store.MaxWork, it bounds how long that keeps calls waiting.
	choreSize = 500
	never     = math.MaxInt64
	// surveyEvery bounds how long an idle bandit's row may go back in time unseen.
	surveyEvery = time.Minute
)

// agenda is what a replica knows of the background work to come. It hears only
// of the bandits that change, so the idle ones cost nothing.
type agenda struct {
	cursor   store.Cursor
	surveyed time.Time // when every row was last read
	fitted   time.Time
	chores   map[int64]chores // by bandit, for those that have any
	earliest int64            // none is due before
}

// chores are when one bandit next has each kind of work.
type chores struct {
	bandit              *bandit // nil if it is deleted, and waits to be purged
	expire, prune, sift int64
}

// keepUp notices what other replicas have done, closes windows, and prunes.
// Any replica may do any of it, since it happens under the bandit's lock.
func (s *Service) keepUp(a *agenda) {
	tick := time.NewTicker(s.options.Poll)
	defer tick.Stop()
	failing := false
	for {
		more := false
		err := s.contain("", func() (err error) {
			more, err = s.tend(a)
			return err
		})
		switch {
		case s.life.Err() != nil:
			return
		case err != nil && !failing:
			s.log.Error("the database is failing", "error", err)
		case err == nil && failing:
			s.log.Info("the database has recovered")
		}
		failing = err != nil
		if more && !failing {
			continue
		}
		select {
		case <-tick.C:
		case <-s.life.Done():
		}
	}
}

// tend does one round of upkeep, and reports whether more is due.
func (s *Service) tend(a *agenda) (more bool, err error) {
	if err := s.survey(s.life, a); err != nil {
		s.resurvey.Store(true) // it may be another server that comes back
		return false, err
	}
	more, err = s.doChores(a)
	if err == nil && time.Since(a.fitted) > fitEvery {
		a.fitted = time.Now()
		err = s.fit()
	}
	if errors.Is(err, errStale) {
		err = nil
	}
	return more, err
}

// survey brings this replica's view, and the agenda, up to date.
func (s *Service) survey(ctx context.Context, a *agenda) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	started := time.Now()
	if s.resurvey.Swap(false) || started.Sub(a.surveyed) > surveyEvery {
		a.cursor, a.surveyed = store.Cursor{}, started
	}
	rows, all, err := s.store.Changes(ctx, &a.cursor)
	if err != nil {
		return err
	}
	if all {
		a.chores = map[int64]chores{}
	}
	names := map[int64]string{}
	for _, row := range rows {
		names[row.ID] = row.Name
		s.schedule(a, row, started)
	}
	if !all && !slices.ContainsFunc(rows, func(row *store.Listed) bool { return row.Name == "" }) {
		return nil
	}
	for _, b := range s.tracked() {
		// One that was met since the list was read may be too new for it.
		if name, listed := names[b.id]; (listed || all) && name != b.name && b.met.Before(started) {
			s.forget(b)
		}
	}
	return nil
}

func (s *Service) schedule(a *agenda, row *store.Listed, asked time.Time) {
	var c chores
	delete(a.chores, row.ID)
	if row.Name != "" {
		b, err := s.track(&row.Bandit, asked)
		if err != nil && !errors.Is(err, errClosed) {
			s.log.Error("a bandit cannot be served", "bandit", row.Name, "error", err)
		}
		if err != nil || b.id != row.ID {
			return
		}
		keep := time.Duration(b.view.Load().Retention)
		c = chores{b, never, never, siftDue(&row.Bandit, keep)}
		if row.NextDeadline != 0 {
			c.expire = row.NextDeadline
		}
		if keep > 0 && row.Pruned < row.Snapshot {
			c.prune = row.OldestEntry + keep.Microseconds() + 1
		}
	}
	if due := min(c.expire, c.prune, c.sift); due != never {
		a.chores[row.ID], a.earliest = c, min(a.earliest, due)
	}
}

// doChores does a share of each bandit's work, and reports whether more is due.
// The next survey hears of what it has changed.
func (s *Service) doChores(a *agenda) (more bool, err error) {
	now := s.now()
	if now < a.earliest {
		return false, nil
	}
	a.earliest = never
	note := func(unfinished bool, failure error) {
		more = more || unfinished
		if failure != nil && !errors.Is(failure, errStale) {
			err = failure
		}
	}
	for id, c := range a.chores {
		a.earliest = min(a.earliest, c.expire, c.prune, c.sift)
		if c.bandit == nil {
			note(s.purge(id))
			continue
		}
		if c.expire <= now {
			note(s.chore(c.bandit, (*ledger).expire))
		}
		pruning := false
		if c.prune <= now {
			var failure error
			pruning, failure = s.chore(c.bandit, (*ledger).prune)
			note(pruning, failure)
		}
		if c.sift <= now && !pruning {
			s.siftInBackground(c.bandit)
		}
	}
	return more, err
}

func (s *Service) chore(b *bandit, do func(*ledger) (bool, error)) (more bool, err error) {
	ctx, cancel := context.WithTimeout(s.life, commitTimeout)
	defer cancel()
	err = s.change(ctx, b, func(l *ledger) (err error) {
		more, err = do(l)
		return err
	})
	return more, err
}

func (l *ledger) expire() (more bool, err error) {
	due, more, err := l.tx.Due(l.row.ID, l.now, choreSize)
	for _, j := range due {
		l.finish(j)
	}
	return more, err
}

func (l *ledger) prune() (more bool, err error) {
	if keep := time.Duration(l.settings.Retention); keep > 0 {
		return l.tx.Prune(l.row, l.now-keep.Microseconds(), choreSize)
	}
	return false, nil
}

func (s *Service) purge(id int64) (more bool, err error) {
	ctx, cancel := context.WithTimeout(s.life, commitTimeout)
	defer cancel()
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		deleted, err := tx.Lock(id)
		if errors.Is(err, store.ErrNotFound) || err == nil && deleted.Name != "" { // a restore may have undone the deletion
			return nil
		} else if err != nil {
			return err
		}
		more, err = tx.Purge(deleted, choreSize)
		tx.Save(deleted)
		return err
	})
	if err == nil && !more {
		err = s.store.Wipe(ctx)
	}
	return more, err
}
