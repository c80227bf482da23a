package service

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

const (
	laneLength    = 8192
	maxGroup      = 1024
	commitTimeout = 10 * time.Second
)

// write is one call's share of a group commit.
type write struct {
	bandit *bandit
	// The rows that apply will ask the ledger for.
	decisions []string
	unit      string   // for its latest decision
	claims    []*claim // for their decisions and earlier copies
	// apply returns the caller's answer. It never fails the rest of the group.
	apply func(*ledger) error

	ctx       context.Context
	answer    error
	postponed bool // to the next group, since its bandit has had its share of this one
	done      chan struct{}
}

// commit returns once w is committed and synced. If ctx ends first, apply may
// still be running, so nothing that it sets may be read after an error.
func (s *Service) commit(ctx context.Context, w *write) error {
	w.ctx, w.done = ctx, make(chan struct{})
	select {
	case s.lanes[w.bandit.id%int64(len(s.lanes))] <- w:
	default:
		return Refuse(Overloaded, "%d writes are waiting for the database", laneLength)
	}
	select {
	case <-w.done:
		return w.answer
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.Done():
		return errClosed
	}
}

// commitGroups commits all that arrived during one transaction in the next, so
// that many calls share a sync and a lone call waits for no timer.
func (s *Service) commitGroups(lane chan *write) {
	var group []*write
	for s.life.Err() == nil {
		if len(group) == 0 {
			select {
			case first := <-lane:
				group = append(group, first)
			case <-s.life.Done():
				return
			}
		}
		runtime.Gosched() // calls that are ready to run can still join this group
		for range min(len(lane), maxGroup) {
			group = append(group, <-lane)
		}
		group = slices.DeleteFunc(group, func(w *write) bool { return w.ctx.Err() != nil })
		if len(group) == 0 {
			continue
		}
		err := s.contain(group[0].bandit.name, func() error { return s.commitGroup(group) })
		group = slices.DeleteFunc(group, func(w *write) bool {
			if w.postponed && err == nil {
				return false
			}
			w.answer = cmp.Or(err, w.answer)
			close(w.done)
			return true
		})
	}
}

func (s *Service) commitGroup(group []*write) error {
	deadline := time.Now().Add(commitTimeout)
	for _, w := range group {
		if own, ok := w.ctx.Deadline(); ok && own.After(deadline) {
			deadline = own
		}
	}
	ctx, cancel := context.WithDeadline(s.life, deadline)
	defer cancel()

	// Locks are taken in order of id, so replicas cannot deadlock.
	slices.SortStableFunc(group, func(x, y *write) int { return cmp.Compare(x.bandit.id, y.bandit.id) })
	var ledgers []*ledger
	err := s.store.Update(ctx, func(tx *store.Tx) error {
		for rest := group; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].bandit.id == rest[0].bandit.id {
				n++
			}
			l, err := s.applyWrites(tx, rest[:n])
			if err != nil {
				return err
			}
			rest = rest[n:]
			if l != nil {
				ledgers = append(ledgers, l)
			}
		}
		return nil
	})
	for _, l := range ledgers {
		if err == nil {
			s.recent.handOver(l)
			err = l.bandit.observe(l.row)
		}
	}
	return err
}

// applyWrites applies one bandit's writes. It returns nil if that is deleted.
func (s *Service) applyWrites(tx *store.Tx, writes []*write) (*ledger, error) {
	l, err := s.openLedger(tx, writes[0].bandit, writes...)
	if errors.Is(err, errStale) {
		for _, w := range writes {
			w.answer, w.postponed = err, false
		}
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, w := range writes {
		w.postponed = l.work >= store.MaxWork
		if !w.postponed {
			w.answer = w.apply(l)
		}
	}
	l.close()
	return l, nil
}

// change runs apply in a transaction of its own, which any error undoes.
func (s *Service) change(ctx context.Context, b *bandit, apply func(*ledger) error) error {
	var l *ledger
	err := s.store.Update(ctx, func(tx *store.Tx) (err error) {
		if l, err = s.openLedger(tx, b); err != nil {
			return err
		}
		if err := apply(l); err != nil {
			return err
		}
		l.close()
		return nil
	})
	if err != nil {
		return err
	}
	s.recent.handOver(l)
	return b.observe(l.row)
}
