package evaluate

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
	dataset  *dataset // nil once it has given up
	features int
}

// NewFixedCheck starts a check of the rows that log is about to give.
func NewFixedCheck(log *logs.Log, minimize bool, seed uint64) *FixedCheck {
	return &FixedCheck{dataset: newDataset(log, Config{Estimator: ope.CatoniDR, Minimize: minimize, Seed: seed})}
}

// Add takes in a row. One that cannot be evaluated ends the check, and is no
// reason to stop training.
func (c *FixedCheck) Add(e *logs.Event) {
	if c.dataset == nil {
		return
	}
	c.features += len(e.Context.Items()) + len(e.Action.Features)
	if c.dataset.survey.rows == maxCheckedRows || c.features > maxCheckedFeatures || c.dataset.add(e) != nil {
		c.Close()
	}
}

// Close frees what the check holds.
func (c *FixedCheck) Close() {
	if c.dataset != nil {
		c.dataset.close()
		c.dataset = nil
	}
}

// Warnings has a sentence if the log has the data to compare a model with the
// best fixed action, and the model does not come out better.
func (c *FixedCheck) Warnings(ctx context.Context) []string {
	if c.dataset == nil || c.dataset.survey.rows < stats.MinRows || c.features == 0 || len(c.dataset.survey.order) < 2 {
		return nil
	}
	report, err := c.dataset.evaluate(ctx)
	if err != nil || report.Personalisation == nil {
		return nil
	}
	p := report.Personalisation
	switch {
	case p.Withheld || p.Verdict == stats.Better || c.dataset.isUniform():
		return nil
	case p.Verdict == stats.Same:
		return []string{fmt.Sprintf("One fixed action is as good as this model, which gives everyone the same. The best on this log is %s.", p.BestFixed)}
	}
	return []string{fmt.Sprintf("One fixed action is as good as this model, so far as the log shows: on rows that it has not seen, the model's lift over %s is %s. Where it chooses otherwise, it may be following noise.",
		p.BestFixed, p.inWords())}
}
