package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Reward is what a decision earned.
type Reward struct {
	Value    *float64           `json:"value" nullable:"false"`
	ID       string             `json:"id,omitempty" doc:"Tells a further reward from a retry. A decision takes one reward without an id."`
	Time     time.Time          `json:"time,omitzero" required:"false" doc:"When it happened. The default is now."`
	Metrics  map[string]float64 `json:"metrics,omitempty" doc:"Further outcomes, which are summed and shown, and never learned."`
	Variance *float64           `json:"variance,omitempty" doc:"The reward's variance, for the policies that use one."`
	Slot     *int               `json:"slot,omitempty" doc:"The slot of a slate that earned it, from 0. Without one, it belongs to the whole slate."`
}

// Receipt says what became of a reward or an activation.
type Receipt struct {
	Status string `json:"status" enum:"accepted,duplicate,late,ignored"`
}

// The values of Receipt.Status.
const (
	Accepted  = "accepted"
	Duplicate = "duplicate" // a retry of one that was accepted
	Late      = "late"      // stored, but not learned
	Ignored   = "ignored"   // stored, but only the first counts
)

// clockSkew is how far a caller's clock may be ahead. A time zone left out is more.
const clockSkew = 10 * time.Minute

// stored checks a reward that has come now, and returns its row but for the decision.
func (r Reward) stored(now int64) (*store.Reward, error) {
	switch {
	case r.Value == nil:
		return nil, errors.New(`value is required: send the reward as {"value": 12.5}`)
	case r.Time.After(store.Time(now).Add(clockSkew)):
		return nil, fmt.Errorf("time is %s, which is in the future: check its time zone", r.Time.Format(time.RFC3339))
	}
	if err := cmp.Or(event.CheckReward(*r.Value, r.Variance), checkID("id", r.ID), event.CheckTime(r.Time), event.CheckMetrics(r.Metrics)); err != nil {
		return nil, err
	}
	row := &store.Reward{Time: now, Value: unsigned(*r.Value), Variance: r.Variance, Slot: r.Slot, Metrics: r.Metrics}
	if !r.Time.IsZero() {
		row.Time = min(now, r.Time.UnixMicro())
	}
	row.ID = r.key()
	return row, nil
}

// unnamed starts the key of a reward without an id, which is known by its
// content instead. No id starts so, since it is not UTF-8.
const unnamed = "\xff"

func (r Reward) key() string {
	if r.ID != "" {
		return r.ID
	}
	key := fmt.Sprint(unnamed, unsigned(*r.Value))
	if r.Variance != nil {
		key = fmt.Sprint(key, " ", *r.Variance)
	}
	if r.Slot != nil {
		key = fmt.Sprint(key, " slot ", *r.Slot)
	}
	return key
}

// givenID returns the id that the caller gave a stored reward, if any.
func givenID(r *store.Reward) string {
	if strings.HasPrefix(r.ID, unnamed) {
		return ""
	}
	return r.ID
}

// claim is a checked reward on its way to a decision, which it names by id or
// by unit. The ledger sets its status, or its refusal.
type claim struct {
	reward  *store.Reward
	unit    store.UnitAt
	status  string
	refusal error
}

func newClaim(decision, unit string, reward Reward, now int64) (*claim, error) {
	r, err := reward.stored(now)
	if err != nil {
		return nil, invalid(err)
	}
	r.Decision = decision
	c := &claim{reward: r, unit: store.LatestOf(unit)}
	if !reward.Time.IsZero() {
		c.unit.Time = reward.Time.UnixMicro()
	}
	return c, nil
}

func (c *claim) byUnit() bool { return c.unit.Unit != "" }

// Reward stores a reward, and joins it to its decision.
func (s *Service) Reward(ctx context.Context, name, decision string, reward Reward) (Receipt, error) {
	return s.reward(ctx, name, decision, "", reward)
}

// RewardUnit is Reward for the decision that a unit had at the reward's time. A
// reward's id counts once for the unit, even if a retry comes after another decision.
func (s *Service) RewardUnit(ctx context.Context, name, unit string, reward Reward) (Receipt, error) {
	if unit == "" {
		return Receipt{}, Refuse(Invalid, "the unit is empty")
	}
	return s.reward(ctx, name, "", unit, reward)
}

func (s *Service) reward(ctx context.Context, name, decision, unit string, reward Reward) (Receipt, error) {
	c, err := newClaim(decision, unit, reward, s.now())
	if err != nil {
		return Receipt{}, err
	}
	err = s.withBandit(ctx, name, func(b *bandit) error {
		if reward.Variance == nil {
			if err := b.checkNoVariance(ctx); err != nil {
				return err
			}
		}
		return s.settle(ctx, b, []*claim{c})
	})
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{c.status}, c.refusal
}

// settle commits claims, in order, until their transaction has had its share of
// work. Those that are left have neither a status nor a refusal.
func (s *Service) settle(ctx context.Context, b *bandit, claims []*claim) error {
	return s.commit(ctx, &write{bandit: b, claims: claims, apply: func(l *ledger) error {
		for _, c := range claims {
			c.status, c.refusal = l.settle(c)
			if l.work >= store.MaxWork {
				break
			}
		}
		return nil
	}})
}

// checkNoVariance refuses now a reward that the model would refuse later.
func (b *bandit) checkNoVariance(ctx context.Context) error {
	view := b.view.Load()
	if view.Policy == catalog.Default {
		return nil
	}
	model, err := b.await(ctx, view.revision, view.patience)
	if err == nil && model.needsVariance {
		return Refuse(Invalid, "variance is required: policy %s cannot learn a reward without one, unless its model has a bound as the parameter variance", view.Policy)
	}
	return err
}

// Activate lets a deferred decision be learned. The receipt is Duplicate if it
// is active already, and Late if its window has closed.
func (s *Service) Activate(ctx context.Context, name, decision string) (Receipt, error) {
	now := s.now()
	var status string
	activate := func(l *ledger) error {
		switch d := l.decisions[decision]; {
		case d == nil:
			return unknownDecision(decision)
		case !d.Is(store.Deferred):
			status = Duplicate
		case d.Status != store.Pending || now >= d.Deadline:
			status = Late
		default:
			d.Flags &^= store.Deferred
			l.update(d)
			status = Accepted
		}
		return nil
	}
	err := s.withBandit(ctx, name, func(b *bandit) error {
		return s.commit(ctx, &write{bandit: b, decisions: []string{decision}, apply: activate})
	})
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{status}, nil
}

// unsigned turns -0 into 0, as SQLite would and PostgreSQL would not.
func unsigned(reward float64) float64 {
	if reward == 0 {
		return 0
	}
	return reward
}
