package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/store"
)

// retry answers a request whose id is taken, if it asks what the first did.
func (s *Service) retry(ctx context.Context, asked, earlier *store.Decision) (answer Decision, err error) {
	err = s.ifRoomFor(ctx, earlier, func() error {
		again := *asked
		if asked.Is(store.StoredOffer) && earlier.Is(store.StoredOffer) {
			again.Actions = earlier.Actions // the setting may have changed since
		}
		if earlier.Is(store.Imported) || earlier.Unit != asked.Unit || !sameOffer(earlier, &again) {
			return Refuse(Conflict, "decision %q was made for another request: give each decision an id of its own", earlier.ID)
		}
		actions, err := storedActions(earlier.Actions)
		if err == nil {
			answer = answerOf(earlier, actions)
		}
		return err
	})
	return answer, err
}

// stick returns a unit's latest decision, if any, and the answer if that still
// holds. It writes nothing.
func (s *Service) stick(ctx context.Context, b *bandit, view *view, asked *store.Decision, o offer, sticky Duration) (latest *store.Join, answer *Decision, err error) {
	held, revision, err := s.store.Latest(ctx, b.id, asked.Unit)
	switch {
	case err != nil:
		return nil, nil, err
	case revision != view.revision:
		return nil, nil, errStale
	case held == nil:
		return nil, nil, nil
	case asked.Time >= held.Time+time.Duration(sticky).Microseconds():
		return &held.Join, nil, nil
	}
	err = s.ifRoomFor(ctx, held, func() error {
		offered, err := storedActions(held.Actions)
		if err == nil {
			answer = restate(held, asked, offered, o.actions)
		}
		return err
	})
	if err != nil || answer == nil || asked.ID == "" || asked.ID == held.ID {
		return &held.Join, answer, err
	}
	// A retry of one of the unit's older decisions still gets its first answer.
	earlier, err := s.store.Decision(ctx, b.id, asked.ID)
	if errors.Is(err, store.ErrNotFound) {
		return &held.Join, answer, nil
	} else if err != nil {
		return nil, nil, err
	}
	first, err := s.retry(ctx, asked, earlier)
	if refusal, ok := errors.AsType[*Refusal](err); ok && refusal.Code == Conflict && earlier.Unit == asked.Unit {
		return &held.Join, answer, nil
	}
	return &held.Join, &first, err
}

// among restates an answer for another list of actions, or returns nil if its
// action is not in that. One that was not offered at the time had no chance.
func among(answer Decision, then, now []ballast.Action) *Decision {
	if slices.EqualFunc(then, now, isAction) {
		answer.Action = now[answer.Index]
		return &answer
	}
	index := slices.IndexFunc(now, func(a ballast.Action) bool { return isAction(a, answer.Action) })
	if index < 0 {
		return nil
	}
	chances := make(map[string]float64, len(then))
	for i, action := range then {
		chances[actionKey(action)] += answer.Probabilities[i]
	}
	answer.Index, answer.Action, answer.Probabilities = index, now[index], make([]float64, len(now))
	for i, action := range now {
		answer.Probabilities[i] = chances[actionKey(action)]
	}
	answer.Probabilities[index] = answer.Probability
	return &answer
}
