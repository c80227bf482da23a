package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/pace"
)

// Limit is a [pace.Limit] as a caller writes it, which in a patch may be only a part.
type Limit struct {
	Share *float64 `json:"share,omitempty" doc:"The most that the action may have of all decisions."`
	Count *int64   `json:"count,omitempty" doc:"In place of a share: the most times that it may be given."`
	Per   Duration `json:"per,omitempty" doc:"The period of a count. By default there is none. A day starts at midnight UTC."`
}

// paced returns the bandit's limits, or the first that makes no sense.
func (s *Settings) paced() (map[string]pace.Limit, error) {
	limits := make(map[string]pace.Limit, len(s.Limits))
	for _, id := range slices.Sorted(maps.Keys(s.Limits)) {
		var limit pace.Limit
		written, err := json.Marshal(s.Limits[id])
		if err := cmp.Or(err, limit.UnmarshalJSON(written)); err != nil {
			return nil, fmt.Errorf("the limit of %.100q: %w", id, err)
		}
		limits[id] = limit
	}
	return limits, pace.CheckLimits(limits)
}

func (s *Settings) checkBudget() error {
	if _, limited := s.Limits[s.Baseline]; limited && s.Holdout > 0 {
		return fmt.Errorf("the holdout must always be able to get its baseline, so %.100q cannot have a limit", s.Baseline)
	}
	_, err := s.paced()
	return cmp.Or(err, pace.CheckCosts(s.Costs))
}

// switchLimits readies settings for a patch that gives a count where they have a
// share, or the reverse. A merge would leave both.
func switchLimits(present, patch Changes) (err error) {
	var has, wants map[string]Limit
	if json.Unmarshal(present["limits"], &has) != nil || json.Unmarshal(patch["limits"], &wants) != nil {
		return nil //nolint:nilerr // one of them has no limits
	}
	maps.DeleteFunc(has, func(id string, limit Limit) bool {
		return limit.Share != nil && wants[id].Count != nil || limit.Count != nil && wants[id].Share != nil
	})
	present["limits"], err = json.Marshal(has)
	return err
}

// costed is a policy that chooses by the mean net of each action's cost.
type costed interface {
	Costs() map[string]float64
	SetCosts(map[string]float64) error
}

func setCosts(policy ballast.Policy, costs map[string]float64) error {
	if policy, ok := policy.(costed); ok {
		return policy.SetCosts(costs)
	}
	return errors.New("this policy does not take costs")
}

// limited is a policy that keeps limits of its own. In the service it must
// not, since each replica would give out all of a count.
type limited interface {
	Limits() map[string]ballast.Limit
	SetLimits(map[string]ballast.Limit) error
}

func hasOwnLimits(policy ballast.Policy) bool {
	own, ok := policy.(limited)
	return ok && len(own.Limits()) > 0
}

func dropOwnLimits(policy ballast.Policy) error {
	if own, ok := policy.(limited); ok && hasOwnLimits(policy) {
		return own.SetLimits(nil)
	}
	return nil
}
