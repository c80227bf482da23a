package event

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/amount"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// CheckReward refuses what no policy would learn.
func CheckReward(value float64, variance *float64) error {
	return ballast.Outcome{Action: ballast.Action{ID: "any"}, Reward: value, Variance: variance}.Validate()
}

// CheckTime refuses a time that could not be written again.
func CheckTime(t time.Time) error {
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		return fmt.Errorf("time is %s: its year in UTC must have four digits", t.Format(time.RFC3339))
	}
	return nil
}

// Resolve checks a line that chose among so many actions, and fills in what it
// may leave out. Chosen and Probability are then set, of a slate's slot 0.
func (r *Reader) Resolve(actions int) error {
	switch {
	case r.Slots != nil:
		return r.resolveSlate(actions)
	case r.Whole != nil:
		return errors.New(`"page_reward" goes with a slate`)
	case !r.hasChosen:
		return errors.New(`it has no "chosen", the chosen action's position from 0`)
	case r.chosen < 0 || r.chosen >= float64(actions) || r.chosen != math.Trunc(r.chosen):
		return fmt.Errorf(`"chosen" is %v: it must be a position from 0 to %d`, r.chosen, actions-1)
	}
	r.Chosen = int(r.chosen)
	return r.complete(actions)
}

// ResolveAmount is Resolve for a line with a range, which becomes a choice among
// the bands. Probability is then the band's.
func (r *Reader) ResolveAmount(grid *amount.Grid) (err error) {
	if r.Amount == nil {
		return errors.New(`it has a "range", but no "amount"`)
	}
	if _, r.Chosen, err = grid.Locate(*r.Amount); err != nil {
		return err
	}
	if len(r.Probabilities) > 0 {
		r.Probability = 0
	} else if r.Probability, err = grid.Bands[r.Chosen].Probability(r.Probability); err != nil {
		return err
	}
	return r.complete(len(grid.Bands))
}

// resolveSlate settles which rewards belong to which slot.
func (r *Reader) resolveSlate(actions int) error {
	if err := r.Check(actions); err != nil {
		return err
	}
	if r.Status == Dropped {
		r.Whole = nil
		for i := range r.Slots {
			r.Slots[i].Reward, r.Slots[i].Defaulted = nil, false
		}
	}
	switch total := r.Total(); {
	case r.Reward == nil:
		r.Reward = total
	case total == nil && r.Status != Dropped:
		r.Whole = r.Reward
	}
	r.Chosen, r.Probability = r.Slots[0].Index, r.Slots[0].Probability
	return r.complete(actions)
}

// complete takes Probability, if it is not given, from those of all the actions.
func (r *Reader) complete(actions int) error {
	switch {
	case len(r.Probabilities) != 0 && len(r.Probabilities) != actions:
		return fmt.Errorf(`"probabilities" must hold a number for each action, and has %d for %d`, len(r.Probabilities), actions)
	case slices.ContainsFunc(r.Probabilities, func(p float64) bool { return p < 0 || p > 1+1e-6 }): // as single precision may round
		return errors.New(`"probabilities" must each be from 0 to 1`)
	case r.Reward == nil && r.Status != Dropped:
		return errors.New(`it has no "reward", and its "status" is not "dropped"`)
	case r.Probability > 0 || len(r.Probabilities) == 0:
		return nil
	}
	r.Probability = r.Probabilities[r.Chosen]
	return parse.CheckProbability(r.Probability)
}

// CheckHoldout checks what a line that chose among so many actions says of the holdout.
func (l *Line) CheckHoldout(actions int) error {
	switch {
	case l.Holdout < 0 || l.Holdout > 1:
		return fmt.Errorf("holdout is %v: it must be from 0 to 1", l.Holdout)
	case l.HeldOut && l.Holdout == 0:
		return errors.New("held_out needs holdout, the chance of being held out")
	case l.Holdout > 0 && (l.Baseline == nil || *l.Baseline < 0 || *l.Baseline >= actions):
		return fmt.Errorf("holdout needs baseline, the position of the action that it gets, from 0 to %d", actions-1)
	case l.HoldoutBy != "" && l.HoldoutBy != ByDecision && l.HoldoutBy != ByUnit:
		return fmt.Errorf(`holdout_by is %.100q: use "decision" or "unit"`, l.HoldoutBy)
	}
	return nil
}

// CountLate adds a resolved line's late rewards to it, as a bandit that learns
// them would have. They take the place of a default.
func (l *Line) CountLate() error {
	for _, late := range l.LateRewards {
		switch {
		case !late.Stands():
			continue
		case l.Slots == nil:
			if l.Status != Defaulted && l.Status != Dropped {
				late.Value += *l.Reward
			}
			l.Reward = new(min(max(late.Value, -feature.MaxMagnitude), feature.MaxMagnitude))
		case late.Slot != nil && (*late.Slot < 0 || *late.Slot >= len(l.Slots)):
			return fmt.Errorf("a late reward is for slot %d, which the slate lacks", *late.Slot)
		default:
			if l.Status == Defaulted {
				l.Whole = nil
			}
			l.Add(late.Slot, late.Value)
			l.Reward = l.Total()
		}
		l.Status, l.Metrics = Rewarded, AddMetrics(l.Metrics, late.Metrics)
	}
	return nil
}
