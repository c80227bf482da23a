package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/store"
)

// Reward is what a decision earned.
type Reward struct {
	Value    *float64 `json:"value" nullable:"false"`
	ID       string   `json:"id,omitempty" doc:"Makes a retry safe. Required when rewards are summed."`
	Variance *float64 `json:"variance,omitempty" doc:"The reward's variance, for the policies that use one."`
	Slot     *int     `json:"slot,omitempty" doc:"The slot of a page that earned it, from 0. Without one, it belongs to the whole page."`
}

// Receipt says what became of a reward or an activation.
type Receipt struct {
	Status string `json:"status" enum:"accepted,duplicate,late"`
}

// The values of Receipt.Status.
const (
	Accepted  = store.Accepted
	Duplicate = store.Duplicate
	Late      = store.Late
)

// unnamed starts the key of a reward without an id, which is known by its
// content instead. No id starts so, since it is not UTF-8.
const unnamed = "\xff"

func (r Reward) key(decision string) store.RewardKey {
	id := r.ID
	if id == "" {
		if id = fmt.Sprint(unnamed, *r.Value); r.Variance != nil {
			id = fmt.Sprint(id, " ", *r.Variance)
		}
		if r.Slot != nil {
			id = fmt.Sprint(id, " slot ", *r.Slot)
		}
	}
	return store.RewardKey{Decision: decision, ID: id}
}

// givenID returns the id that the caller gave a stored reward, if any.
func givenID(r *store.Reward) string {
	if strings.HasPrefix(r.ID, unnamed) {
		return ""
	}
	return r.ID
}

// checkReward refuses what no policy would learn.
func checkReward(value float64, variance *float64, weight float64) error {
	return ballast.Outcome{Action: ballast.Action{ID: "any"}, Reward: value, Variance: variance, Weight: weight}.Validate()
}

// Reward stores a reward, and joins it to its decision.
func (s *Service) Reward(ctx context.Context, name, decision string, reward Reward) (Receipt, error) {
	return s.reward(ctx, name, decision, "", reward)
}

// RewardUnit is Reward for a unit's latest decision. A reward with an id counts
// once for the unit, even if a retry comes after another decision.
func (s *Service) RewardUnit(ctx context.Context, name, unit string, reward Reward) (Receipt, error) {
	if unit == "" {
		return Receipt{}, Refuse(Invalid, "the unit is empty")
	}
	return s.reward(ctx, name, "", unit, reward)
}

func (s *Service) reward(ctx context.Context, name, decision, unit string, reward Reward) (Receipt, error) {
	if reward.Value == nil {
		return Receipt{}, Refuse(Invalid, `value is required: send the reward as {"value": 12.5}`)
	}
	if err := checkReward(*reward.Value, reward.Variance, 0); err != nil {
		return Receipt{}, invalid(err)
	}
	if err := checkID("id", reward.ID); err != nil {
		return Receipt{}, err
	}
	var receipt Receipt
	arrived := s.now()
	err := s.withBandit(ctx, name, func(b *bandit) error {
		if reward.Variance == nil {
			if err := b.checkNoVariance(ctx); err != nil {
				return err
			}
		}
		r := &store.Reward{RewardKey: reward.key(decision), Time: arrived, Value: unsigned(*reward.Value), Variance: reward.Variance, Slot: reward.Slot}
		w := &write{bandit: b, unit: unit, reward: r}
		if unit == "" {
			w.decisions = []string{decision}
		} else if reward.ID != "" {
			r.Unit = unit
		}
		w.apply = func(l *ledger) (err error) {
			receipt.Status, err = l.reward(w)
			return err
		}
		err := s.commit(ctx, w)
		if err == nil && r.Status == Duplicate {
			s.warn(b, `a decision's second reward was ignored: set aggregate to "sum" if it should count`)
		}
		return err
	})
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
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

// fate is what became of a reward that was not a retry, as a letter of
// Status.RecentRewards.
type fate byte

const (
	fateAccepted fate = 'a'
	fateLate     fate = 'l'
	fateUnknown  fate = 'u'
	fateIgnored  fate = 'x'

	recentRewards = 200
)

// count adds a reward to the bandit's counts, and sets its status.
func (l *ledger) count(r *store.Reward, f fate) {
	count, last := &l.row.Unknown, &l.row.LastUnknown
	switch f {
	case fateAccepted:
		r.Status, count, last = Accepted, &l.row.Rewards, &l.row.LastReward
	case fateLate:
		r.Status, count, last = Late, &l.row.Late, &l.row.LastLate
	case fateIgnored:
		r.Status, count, last = Duplicate, &l.row.Ignored, &l.row.LastIgnored
	}
	*count, *last = *count+1, max(*last, r.Time)
	recent := l.row.RecentRewards
	l.row.RecentRewards = recent[max(0, len(recent)+1-recentRewards):] + string(rune(f))
}

func (l *ledger) reward(w *write) (status string, err error) {
	r, j := w.reward, l.rewarded(w)
	if j == nil {
		if l.count(r, fateUnknown); w.unit != "" {
			return "", unknownUnit(w.unit)
		}
		return "", unknownDecision(r.Decision)
	}
	if err := checkSlot(j, r); err != nil {
		return "", err
	}
	r.Decision = j.ID
	switch earlier := cmp.Or(l.unitRewards[store.UnitKey{Unit: r.Unit, ID: r.ID}], l.rewards[r.RewardKey]); {
	case l.sums(j) && givenID(r) == "":
		return "", Refuse(Invalid, "id is required when rewards are summed, or a retry would count twice")
	case earlier != nil && (earlier.Value != r.Value || !sameNumber(earlier.Variance, r.Variance) || !sameNumber(earlier.Slot, r.Slot)):
		return "", Refuse(Conflict, "reward %q came before with another value, variance or slot: give each reward an id of its own", r.ID)
	case earlier != nil && earlier.Status == Late:
		return Late, nil
	case earlier != nil:
		return Duplicate, nil
	}
	f, err := l.join(j, r)
	if err != nil {
		return "", err
	}
	l.count(r, f)
	l.remember(r)
	l.tx.AddReward(l.row.ID, r)
	return r.Status, nil
}

// join gives a new reward to its decision.
func (l *ledger) join(j *store.Join, r *store.Reward) (fate, error) {
	if j.Status == store.Pending && r.Time >= j.Deadline {
		l.finish(j) // now, so that a decision which still waits has had no late reward
	}
	switch {
	case r.Time < j.Deadline && hasFirst(j, r) && j.Status != store.Defaulted && !j.Is(store.SumRewards):
		return fateIgnored, nil
	case j.Status != store.Pending:
		return l.lateReward(j, r)
	}
	if err := accumulate(j, r); err != nil {
		return 0, err
	}
	l.update(j)
	return fateAccepted, nil
}

// accumulate adds a reward to a decision's total. The total has a variance
// only if every part has.
func accumulate(j *store.Join, r *store.Reward) error {
	total, variance := r.Value, r.Variance
	if j.Reward != nil {
		total, variance = *j.Reward+r.Value, nil
		if j.Variance != nil && r.Variance != nil {
			variance = new(*j.Variance + *r.Variance)
		}
		if err := checkReward(total, variance, 0); err != nil {
			return Refuse(Invalid, "with the earlier rewards added, %v", err)
		}
	}
	if err := creditSlot(j, r); err != nil {
		return err
	}
	j.Reward, j.Variance = &total, variance
	return nil
}

func sameNumber[T int | float64](x, y *T) bool { return x == y || x != nil && y != nil && *x == *y }

// unsigned turns -0 into 0, as SQLite would and PostgreSQL would not.
func unsigned(reward float64) float64 {
	if reward == 0 {
		return 0
	}
	return reward
}
