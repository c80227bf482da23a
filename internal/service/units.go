package service

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/ballast-bandits/ballast/internal/service/digest"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// EachOfUnit calls use with every decision that is stored for a unit, pending or
// finished, from the oldest.
func (s *Service) EachOfUnit(ctx context.Context, name, unit string, use func(Logged) error) error {
	if err := checkID("unit", unit); err != nil {
		return err
	}
	_, row, err := s.refresh(ctx, name)
	if err != nil {
		return err
	}
	ids, err := s.store.DecisionsOf(ctx, row.ID, unit)
	for i := 0; i < len(ids) && err == nil; i++ {
		var line Logged
		line, err = s.lookup(ctx, s.withRoomFor, row, ids[i])
		if errors.Is(err, store.ErrNotFound) { // retention has just removed it
			err = nil
		} else if err == nil {
			err = use(line)
		}
	}
	return err
}

// Erase removes a unit's id and features from all that is stored, and returns how
// many decisions it had. They keep their rewards, under a random name for the
// unit, so that totals and comparisons stay right. After an error, what is left
// of the erasure is done by a second call.
func (s *Service) Erase(ctx context.Context, name, unit string) (decisions int, err error) {
	if err := checkID("unit", unit); err != nil {
		return 0, err
	}
	pseudonym := "erased-" + rand.Text()
	err = s.withBandit(ctx, name, func(b *bandit) error {
		for more := true; more; {
			var some []*store.Decision
			err := s.change(ctx, b, func(l *ledger) (err error) {
				if some, more, err = l.tx.OfUnit(l.row.ID, unit, choreSize); err != nil {
					return err
				}
				return l.erase(some, digest.KeyOf(unit), pseudonym)
			})
			if err != nil {
				return err
			}
			decisions += len(some)
		}
		return s.sift(ctx, b)
	})
	return decisions, err
}

func (l *ledger) erase(decisions []*store.Decision, key digest.Key, pseudonym string) error {
	// A model that was trained elsewhere may hold a unit that has no decision here.
	l.tx.AskSift(l.row, store.Erasure{UnitKey: int64(key)})
	for _, d := range decisions {
		if err := errors.Join(l.tx.Place(l.row.ID, &d.Join), form.Erase(d)); err != nil {
			return err
		}
		d.Unit = pseudonym
		l.tx.Erase(l.row, l.now, d)
		l.tx.AskSift(l.row, store.Erasure{Sequence: d.Sequence, UnitKey: int64(key)})
		if d.Slate != nil && d.Is(store.Corrected) {
			if err := l.tx.EditCorrections(l.row.ID, d.ID, eraseCorrection); err != nil {
				return err
			}
		}
	}
	return nil
}

func eraseCorrection(body []byte) ([]byte, error) {
	var c correction
	var badFrom, badTo error
	err := json.Unmarshal(body, &c)
	c.FromSlate, badFrom = form.EraseSlate(c.FromSlate)
	c.ToSlate, badTo = form.EraseSlate(c.ToSlate)
	if err := errors.Join(err, badFrom, badTo); err != nil {
		return nil, err
	}
	return json.Marshal(c)
}
