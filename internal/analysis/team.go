package analysis

import (
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// team is one instance of each contender, and of the reward model.
type team struct {
	policies []ballast.Policy // by contender
	model    ballast.Policy
	learners []ballast.Policy
}

// misleading names the hidden features that would bias a reward model. Other
// ids are merely of no use to it.
func (d *dataset) misleading() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.suspects.Leaks, d.suspects.Serials))))
}

func (r *replay) newTeam() (t *team, err error) {
	t = new(team)
	for _, contender := range r.contenders {
		policy, err := contender.New()
		if err != nil {
			return nil, err
		}
		if t.policies = append(t.policies, policy); !contender.Frozen {
			t.learners = append(t.learners, policy)
		}
		if contender.IsRewardModel && len(r.misleading()) == 0 {
			t.model = policy
		}
	}
	if t.model == nil {
		t.model, err = r.newModel()
		t.learners = append(t.learners, t.model)
	}
	return t, err
}

// newModel returns the default policy, kept from the hidden features.
func (d *dataset) newModel() (ballast.Policy, error) {
	model, err := ballast.NewWithOptions(ballast.Options{Minimize: d.config.Minimize})
	if hidden := d.hidden(); len(hidden) > 0 {
		return &maskedPolicy{Policy: model, hidden: hidden}, err
	}
	return model, err
}

// maskedPolicy is a model that does not see some features.
type maskedPolicy struct {
	ballast.Policy
	hidden  []string
	builder feature.Builder
}

func (m *maskedPolicy) visible(context ballast.Context) *feature.Set {
	set, _ := context.(*feature.Set) // as in every event
	return logs.Without(set, m.hidden, &m.builder)
}

func (m *maskedPolicy) Estimate(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	return m.Policy.Estimate(m.visible(context), actions)
}

func (m *maskedPolicy) Learn(outcome ballast.Outcome) error {
	outcome.Context = m.visible(outcome.Context)
	return m.Policy.Learn(outcome)
}

func (t *team) learn(e *logs.Event) error {
	for _, learner := range t.learners {
		if err := learner.Learn(e.Outcome()); err != nil {
			return err
		}
	}
	return nil
}

// predict returns a model's means, kept within the range of the log's rewards.
func (d *dataset) predict(model ballast.Policy, s *scene) ([]float64, error) {
	means, err := model.Estimate(s.Context, s.actions)
	for i := range means {
		means[i] = min(max(means[i], d.survey.rewards.least), d.survey.rewards.most)
	}
	return means, err
}

func bounded(reward float64) float64 {
	return min(max(reward, -feature.MaxMagnitude), feature.MaxMagnitude)
}
