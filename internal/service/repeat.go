package service

import (
	"context"
	"errors"
	"time"

	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// retry answers a request whose id is taken, if it asks what the first did.
func (s *Service) retry(ctx context.Context, asked *form.Decision, earlier *store.Decision) (answer Decision, err error) {
	err = s.ifRoomFor(ctx, earlier, func() error {
		first, err := form.Decode(earlier)
		if err != nil {
			return err
		}
		again := *asked
		if asked.Row.Is(store.StoredOffer) && earlier.Is(store.StoredOffer) {
			again.Actions = first.Actions // the setting may have changed since
		}
		if earlier.Is(store.Imported) || earlier.Unit != asked.Row.Unit || !first.SameQuestion(&again) {
			return Refuse(Conflict, "decision %q was made for another request: give each decision an id of its own", earlier.ID)
		}
		answer = first.Answer()
		return nil
	})
	return answer, err
}

// stick returns a unit's latest decision, if any, and the answer if that still
// holds. It writes nothing.
func (s *Service) stick(ctx context.Context, b *bandit, view *view, asked *form.Decision, sticky Duration) (latest *store.Join, answer *Decision, err error) {
	row := asked.Row
	held, revision, err := s.store.Latest(ctx, b.id, row.Unit)
	switch {
	case err != nil:
		return nil, nil, err
	case revision != view.revision:
		return nil, nil, errStale
	case held == nil:
		return nil, nil, nil
	case row.Time >= held.Time+time.Duration(sticky).Microseconds():
		return &held.Join, nil, nil
	}
	err = s.ifRoomFor(ctx, held, func() error {
		decoded, err := form.Decode(held)
		if err == nil {
			answer = decoded.Restate(asked)
		}
		return err
	})
	if err != nil || answer == nil || row.ID == "" || row.ID == held.ID {
		return &held.Join, answer, err
	}
	// A retry of one of the unit's older decisions still gets its first answer.
	earlier, err := s.store.Decision(ctx, b.id, row.ID)
	if errors.Is(err, store.ErrNotFound) {
		return &held.Join, answer, nil
	} else if err != nil {
		return nil, nil, err
	}
	first, err := s.retry(ctx, asked, earlier)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Code == Conflict && earlier.Unit == row.Unit {
		return &held.Join, answer, nil
	}
	return &held.Join, &first, err
}
