// Package accumulate scores the rows of a log, and adds them to sums that can be
// merged, saved and sent. Given one [Design], the sums do not depend on how the
// rows were shared among them, so long as no cluster is split.
package accumulate

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis/adjust"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// pairedActions is how many of the most played actions are compared with each
// other row by row, and have the reward model checked.
const pairedActions = 8

// Kind is a kind of policy.
type Kind int

// The kinds, in the order of a design's policies.
const (
	Logged  Kind = iota
	Uniform      // plays each action on offer equally often
	Fixed        // always plays one action
	Target       // is given by the log's columns
	Learner      // is a contender that learns from the log
	Saved        // is a contender that learns nothing
)

// Policy is one of those under evaluation.
type Policy struct {
	Name string
	Kind Kind
	// Index is its position among the fixed actions, the targets or the contenders.
	Index int
}

// IsPaired reports whether it is compared row by row with others than the baseline.
func (p Policy) IsPaired() bool { return p.Kind > Fixed || p.Kind == Fixed && p.Index < pairedActions }

// Design is all that it takes to score a row.
type Design struct {
	Survey    *Survey
	Estimator stats.Estimator
	Minimize  bool
	// MaxRatio is the largest importance weight that CatoniDR and [Design.Score] take.
	MaxRatio float64

	Policies []Policy
	Baseline int
	// Pairs are policies to compare with each other.
	Pairs [][2]int

	// Outcomes names the reward, and then the other columns that Metrics are made of.
	Outcomes []string
	Metrics  []Metric

	// Spending is nil unless an action has a cost or a limit.
	Spending *Spending

	Encoder *adjust.Encoder
	Models  []*adjust.Model // for each outcome
	Folding Folding
	// Rivals has, for each fold, the fixed action that its model rates highest.
	Rivals [adjust.Folds]int
}

// Metric is a further outcome, or a ratio of two.
type Metric struct {
	metric.Metric
	// Of has their positions among the design's outcomes.
	Of []int
}

// AddMetric adds a metric and its outcomes, unless they are there already. The
// design must have the reward's name.
func (d *Design) AddMetric(m metric.Metric) {
	if d.MetricOf(m) >= 0 {
		return
	}
	added := Metric{Metric: m}
	for _, name := range m.Outcomes() {
		o := slices.IndexFunc(d.Outcomes, func(other string) bool { return strings.EqualFold(other, name) })
		if o < 0 {
			o, d.Outcomes = len(d.Outcomes), append(d.Outcomes, name)
		}
		added.Of = append(added.Of, o)
	}
	d.Metrics = append(d.Metrics, added)
}

// MetricOf returns a metric's position, or -1.
func (d *Design) MetricOf(m metric.Metric) int {
	return slices.IndexFunc(d.Metrics, func(other Metric) bool { return strings.EqualFold(other.String(), m.String()) })
}

// OutcomesOf returns an event's outcomes. One that it lacks is 0.
func (d *Design) OutcomesOf(e *logs.Event) ([]float64, error) {
	values := make([]float64, len(d.Outcomes))
	values[0] = e.Reward
	for _, cell := range e.Aside {
		o := slices.Index(d.Outcomes, cell.Name)
		if o <= 0 || cell.Text == "" {
			continue
		}
		value, ok := parse.Quantity(cell.Text)
		values[o] += value
		if !ok || parse.CheckReward(values[o]) != nil {
			return nil, fmt.Errorf("the metric %q is %.60q: it must be a number, at most 1e100 in size", cell.Name, cell.Text)
		}
	}
	return values, nil
}

// UnknownPolicyError says that a flag names a policy or an action that is not there.
type UnknownPolicyError struct{ error }

// Enrol lists the policies, once the survey is finished. against names the
// baseline, with or without its prefix.
func (d *Design) Enrol(targets []string, contenders []Policy, against string) error {
	d.Policies = []Policy{{Name: "logged"}, {Name: "uniform", Kind: Uniform}}
	for i := range d.Survey.Fixed {
		d.Policies = append(d.Policies, Policy{"always:" + d.Survey.FixedAction(i).Name, Fixed, i})
	}
	for i, name := range targets {
		d.Policies = append(d.Policies, Policy{"target:" + name, Target, i})
	}
	d.Policies = append(d.Policies, contenders...)
	var names []string
	for _, p := range d.Policies {
		names = append(names, p.Name)
	}
	d.Baseline = slices.Index(names, against)
	for _, prefix := range []string{"always:", "target:"} {
		// An action that is called "default" is more likely the control group than the learner is.
		if i := slices.Index(names, prefix+against); i >= 0 && (d.Baseline < 0 || d.Policies[d.Baseline].Kind == Learner) {
			d.Baseline = i
		}
	}
	if d.Baseline < 0 {
		return UnknownPolicyError{fmt.Errorf("--against is %q: it must be one of %s", against, parse.QuoteAll(names))}
	}
	for i, of := range d.Policies {
		for j := 0; j < i && of.IsPaired(); j++ {
			if d.Policies[j].IsPaired() && i != d.Baseline && j != d.Baseline {
				d.Pairs = append(d.Pairs, [2]int{i, j})
			}
		}
	}
	return nil
}

// firstFixed is the position of the first fixed policy.
const firstFixed = 2

// Play returns what one of the policies does on a scored row.
func (d *Design) Play(r *Row, policy int) Play {
	switch d.Policies[policy].Kind {
	case Logged:
		return r.AsLogged()
	case Uniform:
		return r.plays[0]
	case Fixed:
		return d.always(r, policy-firstFixed)
	default:
		return r.plays[1+policy-firstFixed-len(d.Survey.Fixed)]
	}
}

// Oriented turns a reward or a cost into a number of which more is better.
func (d *Design) Oriented(value float64) float64 {
	if d.Minimize {
		return -value
	}
	return value
}

// Score is a play's doubly robust score for the reward. It is noisy, but its mean
// over the rows is the policy's value, however wrong the model.
func (d *Design) Score(r *Row, p Play) float64 { return d.score(stats.CatoniDR, r, p, 0).Term }

func (d *Design) ratio(estimator stats.Estimator, p Play) float64 {
	const largest = 1e12 // which keeps sums of squares finite
	if estimator == stats.CatoniDR {
		return min(p.Ratio, d.MaxRatio)
	}
	return min(p.Ratio, largest)
}

func (d *Design) score(estimator stats.Estimator, r *Row, p Play, outcome int) stats.Score {
	s := estimator.Score(d.ratio(estimator, p), r.outcome(p, outcome))
	if p.Ratio == 1 && &p.Direct[0] == &r.Predicted(r.Played)[0] { // what the log did needs no model
		s.Direct = r.Outcomes[outcome]
	}
	return s
}

func (d *Design) scoreMetric(r *Row, p Play, m *Metric) stats.Score {
	if len(m.Of) == 1 {
		return d.score(d.Estimator, r, p, m.Of[0])
	}
	return d.Estimator.ScoreRatio(d.ratio(d.Estimator, p), r.outcome(p, m.Of[0]), r.outcome(p, m.Of[1]))
}

// typical is a value of the metric to measure others from.
func (d *Design) typical(m *Metric) float64 {
	value := d.Models[m.Of[0]].Mean
	if len(m.Of) == 2 {
		value /= d.Models[m.Of[1]].Mean
	}
	if math.Abs(value) < math.Inf(1) {
		return value
	}
	return 0
}
