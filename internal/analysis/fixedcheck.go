package analysis

import (
	"context"
	"fmt"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// A FixedCheck gives up past so many rows, features in all, or rows × actions. It
// costs a few times what training does, and training weighs only one action a row.
const maxCheckedRows, maxCheckedFeatures, maxCheckedChoices = learnedRows, 1 << 20, 1 << 20

// FixedCheck tells someone who trains a model on a small log whether one fixed
// action would do as well. Its finding is evaluate's on personalising.
type FixedCheck struct {
	log      *logs.Log
	config   Config
	events   []logs.Event
	features int
	gaveUp   bool
}

// NewFixedCheck starts a check of the rows that log is about to give.
func NewFixedCheck(log *logs.Log, minimize bool, seed uint64) *FixedCheck {
	learner := Contender{Name: "default", New: func() (ballast.Policy, error) { return ballast.NewWithOptions(ballast.Options{Minimize: minimize}) }}
	return &FixedCheck{log: log, config: Config{Minimize: minimize, Seed: seed, Contenders: func(int) ([]Contender, error) { return []Contender{learner}, nil }}}
}

// Add takes in a row.
func (c *FixedCheck) Add(e *logs.Event) {
	if c.gaveUp {
		return
	}
	c.events, c.features = append(c.events, *e), c.features+len(e.Context.Items())+len(e.Action.Features)
	if len(c.events) > maxCheckedRows || c.features > maxCheckedFeatures {
		c.GiveUp()
	}
}

// GiveUp ends the check without a finding.
func (c *FixedCheck) GiveUp() { c.events, c.gaveUp = nil, true }

// Warnings has a sentence if the log has the data to compare a model with the
// best fixed action, and the model does not come out better. A row that cannot
// be evaluated is no fault in training, so it only leaves the check undone.
func (c *FixedCheck) Warnings(ctx context.Context) []string {
	if len(c.events) < stats.MinRows || c.features == 0 {
		return nil
	}
	d := newDataset(c.log, c.config)
	defer d.close()
	for i := range c.events {
		if d.add(&c.events[i]) != nil || len(d.survey.Actions)*len(c.events) > maxCheckedChoices {
			return nil
		}
	}
	if len(d.survey.Actions) < 2 {
		return nil
	}
	fit, shard, err := d.analyse(ctx, nil)
	if err != nil || len(fit.Design.Encoder.Columns) == 0 {
		return nil
	}
	report := fit.Report(shard, c.config, c.log.Place)
	switch p := report.Personalisation; {
	case p == nil || p.Withheld || p.Verdict == stats.Better:
		return nil
	case p.Verdict == stats.Same:
		return []string{fmt.Sprintf("One fixed action is as good as this model, so far as the log shows. The best on this log is %s.", p.BestFixed)}
	default:
		return []string{fmt.Sprintf("One fixed action is as good as this model, so far as the log shows: on rows that it has not seen, choosing by the context has a lift over %s of %s. Where the model chooses otherwise, it may be following noise.",
			p.BestFixed, judge.InWords(report.Format, p.Interval()))}
	}
}
