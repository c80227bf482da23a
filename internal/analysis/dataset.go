package analysis

import (
	"context"
	"errors"
	"slices"

	"github.com/ballast-bandits/ballast/internal/binning"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// The sample that is held in memory has at most so many rows, and features and
// actions in all.
const sampleRows, sampleItems = 5000, 1 << 18

// dataset is a log that can be played again in a random order, with what is
// known of it before any policy is scored.
type dataset struct {
	config Config
	log    *logs.Log
	spool  *logs.Spool
	survey *survey

	// examine sets these.
	suspects logs.Suspects
	fixed    []*tally // the actions to score as policies, the most played first
	unscored int      // the other actions
	sample   []logs.Event
	balance  *balance
}

func newDataset(log *logs.Log, config Config) *dataset {
	return &dataset{config: config, log: log, spool: logs.NewShuffledSpool(config.Seed), survey: newSurvey(config.Strata)}
}

func (d *dataset) close() {
	_ = d.spool.Close() // it only removes a temporary file
	d.config.progress("", 0)
}

func (d *dataset) read(ctx context.Context) error {
	step := d.config.progress("reading", -1)
	return d.log.Each(ctx, func(e *logs.Event) error {
		step()
		return d.add(e)
	})
}

func (d *dataset) add(e *logs.Event) error {
	if err := d.survey.add(e); err != nil {
		return d.log.Blame(e, err)
	}
	return d.spool.Add(e)
}

// position is a row's place in the random order, from 0.
type position struct {
	row int
	// A unit is a cluster, or a row that stands alone.
	unit       int
	startsUnit bool
}

// errEnough ends a pass early.
var errEnough = errors.New("enough rows")

// blamed is an error that already names its row.
type blamed struct{ error }

// each plays the first so many rows, in the same order each time, and puts the
// row's place before an error from visit.
func (d *dataset) each(ctx context.Context, rows int, visit func(*logs.Event, position) error) error {
	at, cluster := position{row: -1, unit: -1}, uint64(0)
	return d.spool.Each(func(e logs.Event) (bool, error) {
		at.row, at.startsUnit, cluster = at.row+1, e.Cluster == 0 || e.Cluster != cluster, e.Cluster
		if at.startsUnit {
			at.unit++
		}
		switch err := visit(&e, at); {
		case err == nil:
			return at.row+1 < rows, ctx.Err()
		case errors.Is(err, errEnough):
			return false, nil
		case errors.As(err, new(blamed)):
			return false, err
		default:
			return false, d.log.Blame(&e, err)
		}
	})
}

// examine follows the last row.
func (d *dataset) examine(ctx context.Context) (err error) {
	if err := d.survey.strata.check(d.survey.blindRows); err != nil {
		return err
	}
	d.suspects = d.log.Suspects()
	d.fixed, d.unscored = d.survey.chooseFixed()
	items := 0
	err = d.each(ctx, sampleRows, func(e *logs.Event, _ position) error {
		if d.sample, items = append(d.sample, *e), items+len(e.Context.Items())+len(e.Actions); items > sampleItems {
			return errEnough
		}
		return nil
	})
	if err == nil {
		d.balance, err = d.testBalance(ctx)
	}
	return err
}

// hidden names the features that no model of ours may see. One that the action
// has caused would make a model explain the action's effect away. Hiding a
// sound one only adds noise.
func (d *dataset) hidden() []string { return slices.Concat(d.suspects.Leaks, d.suspects.IDs) }

func (d *dataset) bin(without []string) *binning.Scheme {
	contexts := make([]*feature.Set, len(d.sample))
	for i := range contexts {
		contexts[i] = d.sample[i].Context
	}
	return binning.Fit(contexts, without)
}

// oriented turns a reward or a cost into a number of which more is better.
func (d *dataset) oriented(value float64) float64 {
	if d.config.Minimize {
		return -value
	}
	return value
}
