package service

import (
	"context"
	"errors"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/pace"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Each replica paces a bandit's limits by itself, from the usage that it last
// read. Only counts are settled in the database, as a decision is committed.

// isLimited reports whether limits apply. The bands of a range are nobody's actions.
func (v *view) isLimited(d *form.Decision) bool {
	return len(v.limits) > 0 && d.Row.Form != store.RangeForm
}

// beginLimits returns nil if none apply.
func (b *bandit) beginLimits(view *view, policy ballast.Policy, d *form.Decision) *form.Limits {
	if !view.isLimited(d) {
		return nil
	}
	now := store.Time(d.Row.Time)
	return &form.Limits{
		Round: b.pacer.Begin(now, b.usage.Load().forPacer(now)),
		Worth: func(context ballast.Context, actions []ballast.Action) ([]float64, error) {
			return worth(policy, view.Minimize, context, actions)
		},
	}
}

// worth returns each action's mean net of its cost, with the sign that makes higher better.
func worth(policy ballast.Policy, minimize bool, context ballast.Context, actions []ballast.Action) ([]float64, error) {
	var costs map[string]float64
	if policy, ok := policy.(costed); ok {
		costs = policy.Costs()
	}
	means, err := policy.Estimate(context, actions)
	for i, mean := range means {
		if minimize {
			mean = -mean
		}
		means[i] = mean - costs[actions[i].ID]
	}
	return means, err
}

// spend counts what a decision gives. If any count that it was drawn under has run
// out meanwhile, it must be drawn again, whatever it chose. Refusing only those
// that chose that action would make the others' probabilities false.
func (l *ledger) spend(limits map[string]pace.Limit, round *pace.Round, d *form.Decision, given []string) (err error) {
	if l.usage == nil {
		if l.usage, err = readUsage(l.row.Pacing); err != nil {
			return err
		}
		l.usage.follow(limits)
	}
	now := store.Time(d.Row.Time)
	for _, action := range d.Actions {
		limit, limited := limits[action.ID]
		if limited && limit.IsCount() && !round.Spent(action.ID) && l.usage.given(action.ID, now) >= limit.Count {
			return errStale
		}
	}
	l.usage.add(now, given)
	return nil
}

// earlier returns the answer that a request's id has had, or nil. Under limits a
// retry must not be drawn: it would count towards a share, or find nothing left.
func (s *Service) earlier(ctx context.Context, b *bandit, asked *form.Decision) (*Decision, error) {
	row, err := s.store.Decision(ctx, b.id, asked.Row.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	answer, err := s.retry(ctx, asked, row)
	return &answer, err
}

// observeUsage takes in a row that is no older than any before.
func (b *bandit) observeUsage(row *store.Bandit) error {
	if b.usage.Load() != nil && row.Pacing == b.history.pacing {
		return nil
	}
	u, err := readUsage(row.Pacing)
	if err == nil {
		b.usage.Store(u)
		b.history.pacing = row.Pacing
	}
	return err
}
