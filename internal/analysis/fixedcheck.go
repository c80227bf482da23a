package analysis

import (
	"context"
	"fmt"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// A FixedCheck gives up past so many rows, or features in all. It costs several
// times what training does.
const maxCheckedRows, maxCheckedFeatures = foldRows, 1 << 20

// FixedCheck tells someone who trains a model on a small log whether one fixed
// action would do as well.
type FixedCheck struct {
	log      *logs.Log
	config   Config
	events   []logs.Event
	features int
	gaveUp   bool
}

// NewFixedCheck starts a check of the rows that log is about to give.
func NewFixedCheck(log *logs.Log, minimize bool, seed uint64) *FixedCheck {
	return &FixedCheck{log: log, config: Config{Estimator: ope.CatoniDR, Minimize: minimize, Seed: seed}}
}

// Add takes in a row.
func (c *FixedCheck) Add(e *logs.Event) {
	if c.gaveUp {
		return
	}
	c.features += len(e.Context.Items()) + len(e.Action.Features)
	if c.events = append(c.events, *e); len(c.events) > maxCheckedRows || c.features > maxCheckedFeatures {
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
		if d.add(&c.events[i]) != nil {
			return nil
		}
	}
	if len(d.survey.order) < 2 {
		return nil
	}
	report, err := d.evaluate(ctx)
	if err != nil || report.Personalisation == nil {
		return nil
	}
	p := report.Personalisation
	switch {
	case p.Withheld || p.Verdict == stats.Better || d.isUniform():
		return nil
	case p.Verdict == stats.Same:
		return []string{fmt.Sprintf("One fixed action is as good as this model, which gives everyone the same. The best on this log is %s.", p.BestFixed)}
	}
	return []string{fmt.Sprintf("One fixed action is as good as this model, so far as the log shows: on rows that it has not seen, the model's lift over %s is %s. Where it chooses otherwise, it may be following noise.",
		p.BestFixed, p.inWords())}
}
