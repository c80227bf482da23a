package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// The values of Settings.Finish, Aggregate, HoldoutBy and LateRewards.
const (
	FinishWindow      = "window"
	FinishReward      = "reward"
	AggregateFirst    = "first"
	AggregateSum      = "sum"
	HoldoutByDecision = event.ByDecision
	HoldoutByUnit     = event.ByUnit
	LateLog           = "log"
	LateLearn         = "learn"
)

const (
	defaultWindow = 10 * time.Minute
	// maxStoredOffer is small because each write reads the settings.
	maxStoredOffer = 256 << 10
	maxGuardrails  = 16
)

// Settings are what an operator chooses for a bandit. They are stored as JSON.
type Settings struct {
	catalog.Config // the policy's: those that are not tunable are fixed at creation

	DefaultReward *DefaultReward  `json:"default_reward" doc:"What a decision is worth when no reward comes, or \"drop\" to learn nothing from it."`
	RewardWindow  Duration        `json:"reward_window,omitempty" doc:"How long to wait for rewards. The default is 10m."`
	Finish        string          `json:"finish,omitempty" enum:"window,reward" doc:"Whether to learn when the window closes, or at the first reward."`
	Aggregate     string          `json:"aggregate,omitempty" enum:"sum,first" doc:"Whether rewards add up, or only the first counts."`
	Policy        string          `json:"policy,omitempty" doc:"Fixed at creation."`
	Baseline      string          `json:"baseline,omitempty" doc:"The id of the action that the holdout gets."`
	Holdout       float64         `json:"holdout,omitempty" doc:"The share of decisions that get the baseline regardless."`
	Frozen        bool            `json:"frozen" required:"false" doc:"Keep deciding and logging, but stop learning."`
	Retention     Duration        `json:"retention,omitempty" doc:"How long finished decisions are kept. The default is for ever."`
	Actions       json.RawMessage `json:"actions,omitempty" doc:"The offer for a request that lists none."`
	Sticky        Duration        `json:"sticky,omitempty" doc:"How long a unit keeps its decision."`
	HoldoutBy     string          `json:"holdout_by,omitempty" enum:"unit,decision" doc:"Whether the holdout is drawn once for each unit, or for each decision."`
	LateRewards   string          `json:"late_rewards,omitempty" enum:"learn,log" doc:"Whether a late reward corrects what was learned, as it does by default if the policy can, or is only logged."`
	Guardrails    []string        `json:"guardrails,omitempty" doc:"Bounds on the lift of metrics over the holdout, such as returned<=+2%."`

	Costs  map[string]float64 `json:"costs,omitempty" doc:"What giving an action costs, by its id and in the reward's unit."`
	Limits map[string]Limit   `json:"limits,omitempty" doc:"How often an action may be given, by its id."`
}

// fillDefaults fills in all but LateRewards, whose default depends on the policy.
func (s *Settings) fillDefaults() {
	// One who asks for a sum, and not for corrections, needs to wait for its parts.
	waits := s.Aggregate == AggregateSum && s.LateRewards != LateLearn
	if s.drops() && !waits {
		s.Finish = cmp.Or(s.Finish, FinishReward)
	}
	s.Finish = cmp.Or(s.Finish, FinishWindow)
	s.RewardWindow = cmp.Or(s.RewardWindow, Duration(defaultWindow))
	s.Aggregate = cmp.Or(s.Aggregate, AggregateSum)
	s.HoldoutBy = cmp.Or(s.HoldoutBy, HoldoutByUnit)
	s.Policy = cmp.Or(s.Policy, catalog.Default)
	if form.ListsNone(s.Actions) {
		s.Actions = nil
	}
}

func (s *Settings) drops() bool { return s.DefaultReward != nil && s.DefaultReward.Drop }

func (s *Settings) check() error {
	switch {
	case s.DefaultReward == nil:
		return errors.New(`default_reward is required: give what a decision is worth when no reward comes, ` +
			`such as 0 for no purchase, or "drop" to learn nothing from it`)
	case !(math.Abs(s.DefaultReward.Value) <= feature.MaxMagnitude):
		return fmt.Errorf("default_reward is %v: it must be at most %g in size", s.DefaultReward.Value, feature.MaxMagnitude)
	case s.RewardWindow < 0 || s.Retention < 0 || s.Sticky < 0:
		return errors.New("reward_window, retention and sticky must be above zero")
	case s.Finish != FinishWindow && s.Finish != FinishReward:
		return fmt.Errorf(`finish is %.100q: use "window" or "reward"`, s.Finish)
	case s.Aggregate != AggregateFirst && s.Aggregate != AggregateSum:
		return fmt.Errorf(`aggregate is %.100q: use "first" or "sum"`, s.Aggregate)
	case !(s.HalfLife >= 0):
		return fmt.Errorf("half_life is %v: it must not be negative", s.HalfLife)
	case !(s.MinExploration >= 0 && s.MinExploration <= 1):
		return fmt.Errorf("min_exploration is %v: it must be from 0 to 1", s.MinExploration)
	case !(s.Holdout >= 0 && s.Holdout <= 1):
		return fmt.Errorf("holdout is %v: it must be from 0 to 1", s.Holdout)
	case s.Holdout > 0 && s.Baseline == "":
		return errors.New("holdout needs baseline, the id of the action that it gets")
	case s.HoldoutBy != HoldoutByDecision && s.HoldoutBy != HoldoutByUnit:
		return fmt.Errorf(`holdout_by is %.100q: use "decision" or "unit"`, s.HoldoutBy)
	case s.LateRewards != "" && s.LateRewards != LateLog && s.LateRewards != LateLearn:
		return fmt.Errorf(`late_rewards is %.100q: use "log" or "learn"`, s.LateRewards)
	case s.Retention > 0 && s.Retention < s.Sticky:
		return errors.New("retention is shorter than sticky, and would remove decisions that still hold")
	case len(s.Actions) > maxStoredOffer:
		return fmt.Errorf("actions is larger than the limit of %d KiB: send so long a list with each request", maxStoredOffer>>10)
	}
	_, err := s.storedOffer()
	return cmp.Or(err, s.checkGuardrails(), s.checkBudget())
}

func (s *Settings) checkGuardrails() error {
	if len(s.Guardrails) > maxGuardrails {
		return fmt.Errorf("there are %d guardrails, more than the limit of %d", len(s.Guardrails), maxGuardrails)
	}
	for i, text := range s.Guardrails {
		guardrail, err := metric.ParseGuardrail(text)
		if err != nil {
			return fmt.Errorf("guardrails[%d]: %w", i, err)
		}
		for _, name := range guardrail.Metric.Outcomes() {
			if err := event.CheckMetrics(map[string]float64{name: 0}); err != nil {
				return fmt.Errorf("guardrails[%d]: %w", i, err)
			}
		}
	}
	return nil
}

// storedOffer returns nil if there is none.
func (s *Settings) storedOffer() ([]ballast.Action, error) {
	if s.Actions == nil {
		return nil, nil
	}
	return form.ParseActions(s.Actions)
}

func (s *Settings) tuning() tuning {
	return tuning{HalfLife: s.HalfLife, MinExploration: s.MinExploration, Costs: s.Costs}
}

// newPolicy makes the untrained model. The fold tunes it from the log.
func (s *Settings) newPolicy() (ballast.Policy, error) {
	config := s.Fixed()
	config.Seed = 1
	return catalog.New(s.Policy, config)
}

// checkChange refuses to change what is fixed at creation.
func (s *Settings) checkChange(next *Settings) error {
	key, was := s.FixedChange(next.Config)
	if s.Policy != next.Policy {
		key, was = "policy", s.Policy
	}
	if key != "" {
		return Refuse(Conflict, "%s is fixed at creation, as %s: send that again, or make another bandit", key, was)
	}
	return nil
}

// join returns the pending state of a decision made now.
func (s *Settings) join(id string, now int64) store.Join {
	j := store.Join{ID: id, Time: now, Status: store.Pending, Deadline: now + time.Duration(s.RewardWindow).Microseconds()}
	if !s.DefaultReward.Drop {
		j.DefaultReward = &s.DefaultReward.Value
	}
	if s.Aggregate == AggregateSum {
		j.Flags |= store.SumRewards
	}
	if s.Finish == FinishReward {
		j.Flags |= store.FinishOnReward
	}
	if s.Frozen {
		j.Flags |= store.Frozen
	}
	return j
}

func readSettings(stored []byte) (*Settings, error) {
	settings := new(Settings)
	if err := json.Unmarshal(stored, settings); err != nil {
		return nil, fmt.Errorf("reading stored settings: %w", err)
	}
	// Before schema 3 these were the defaults, and were left out.
	settings.HoldoutBy, settings.LateRewards = cmp.Or(settings.HoldoutBy, HoldoutByDecision), cmp.Or(settings.LateRewards, LateLog)
	return settings, nil
}
