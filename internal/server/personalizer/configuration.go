package personalizer

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	defaultWait = 10 * time.Minute
	// exportFrequency is about how soon every replica decides with what has
	// been learned. It cannot be set.
	exportFrequency = time.Second
	// noRetention stands for 0 days, since the log is needed until it is in a snapshot.
	noRetention = service.Duration(time.Minute)
	forEver     = -1
	online      = "Online"
	earliest    = "earliest"
)

// Configuration is a bandit's settings in Personalizer's words. In an update,
// a field that is left out keeps its value.
type Configuration struct {
	RewardWaitTime        string   `json:"rewardWaitTime"`
	DefaultReward         *float64 `json:"defaultReward"` // null for "drop"
	RewardAggregation     string   `json:"rewardAggregation"`
	ExplorationPercentage *float64 `json:"explorationPercentage"` // a fraction, despite its name
	ModelExportFrequency  string   `json:"modelExportFrequency"`
	LogRetentionDays      *int     `json:"logRetentionDays"`

	// These are read so that turning one on can be refused.
	LearningMode     string `json:"learningMode,omitempty"`
	LogMirror        bool   `json:"logMirrorEnabled,omitempty"`
	AutoOptimization bool   `json:"isAutoOptimizationEnabled,omitempty"`
	Explainability   bool   `json:"isInferenceExplainabilityEnabled,omitempty"`
}

// Configuration returns a bandit's settings. It creates nothing: the default
// bandit, before its first use, shows those that it will have.
func (a Adapter) Configuration(ctx context.Context, name string) (Configuration, error) {
	status, err := a.Service.Status(ctx, name)
	switch {
	case name == Default && refusedAs(err, service.UnknownBandit):
		return configurationOf(defaults()), nil
	case err != nil:
		return Configuration{}, err
	}
	return configurationOf(status.Settings), nil
}

// Configure updates or creates a bandit, and returns its settings. Those that
// Personalizer has no word for stay as they are.
func (a Adapter) Configure(ctx context.Context, name string, update Configuration) (Configuration, error) {
	fresh := defaults()
	if err := update.apply(&fresh); err != nil {
		return Configuration{}, err
	}
	if _, err := a.Service.Create(ctx, name, fresh); err != nil {
		return Configuration{}, err
	}
	settings, err := a.Service.Adjust(ctx, name, update.apply)
	if err != nil {
		return Configuration{}, err
	}
	return configurationOf(settings), nil
}

func configurationOf(s service.Settings) Configuration {
	c := Configuration{
		RewardWaitTime: formatSpan(time.Duration(s.RewardWindow)), RewardAggregation: s.Aggregate,
		ExplorationPercentage: &s.MinExploration, ModelExportFrequency: formatSpan(exportFrequency),
		LogRetentionDays: new(retentionDays(s.Retention)),
	}
	if !s.DefaultReward.Drop {
		c.DefaultReward = &s.DefaultReward.Value
	}
	if s.Aggregate == service.AggregateFirst {
		c.RewardAggregation = earliest
	}
	return c
}

func retentionDays(retention service.Duration) int {
	switch retention {
	case 0:
		return forEver
	case noRetention:
		return 0
	}
	return int(math.Ceil(float64(retention) / float64(day)))
}

func (c *Configuration) apply(s *service.Settings) error {
	if err := c.checkSupported(); err != nil {
		return err
	}
	if c.RewardWaitTime != "" {
		wait, err := parseSpan(c.RewardWaitTime)
		if err != nil {
			return invalid("rewardWaitTime: %v", err)
		}
		s.RewardWindow = service.Duration(wait)
	}
	if c.DefaultReward != nil {
		// A number after "drop" also brings back the wait that goes with it.
		if s.DefaultReward.Drop {
			s.Finish = service.FinishWindow
		}
		s.DefaultReward = &service.DefaultReward{Value: *c.DefaultReward}
	}
	switch strings.ToLower(c.RewardAggregation) {
	case "":
	case earliest:
		s.Aggregate = service.AggregateFirst
	case service.AggregateSum:
		if s.Aggregate != service.AggregateSum {
			s.Aggregate, s.Finish = service.AggregateSum, service.FinishWindow
		}
	default:
		return invalid(`rewardAggregation %.100q is not supported: use "earliest" or "sum"`, c.RewardAggregation)
	}
	if share := c.ExplorationPercentage; share != nil {
		if *share < 0 || *share > 1 {
			return invalid("explorationPercentage is %v: give a fraction from 0 to 1, such as 0.2 for 20%%", *share)
		}
		s.MinExploration = *share
	}
	return c.applyRetention(s)
}

func (c *Configuration) applyRetention(s *service.Settings) error {
	switch days := c.LogRetentionDays; {
	case days == nil, *days == retentionDays(s.Retention): // which may have been rounded up
	case *days == forEver, *days > maxDays:
		s.Retention = 0
	case *days == 0:
		s.Retention = noRetention
	case *days < 0:
		return invalid("logRetentionDays is %d: give 0 or more, or -1 to keep the log for ever", *days)
	default:
		s.Retention = service.Duration(time.Duration(*days) * day)
	}
	return nil
}

func (c *Configuration) checkSupported() error {
	switch {
	case c.LearningMode != "" && !strings.EqualFold(c.LearningMode, online):
		return invalid(`learningMode %.100q is not supported: to keep showing your own choice, `+
			`set baseline and holdout with PUT /v1/bandits/{name}, or report it to POST /v1/bandits/{name}/outcomes`, c.LearningMode)
	case c.LogMirror:
		return invalid("logMirrorEnabled is not supported: export the log with GET /v1/bandits/{name}/log")
	case c.AutoOptimization:
		return invalid("isAutoOptimizationEnabled is not supported: Ballast has no learning settings to tune")
	case c.Explainability:
		return invalid("isInferenceExplainabilityEnabled is not supported")
	}
	return nil
}
