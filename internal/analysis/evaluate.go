// Package analysis compares policies on a log: it feeds package ope, keeps
// learners off the rows that score them, checks what the estimates assume, and
// puts the findings into words. docs/evaluate.md gives the method.
package analysis

import (
	"context"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/ope"
)

// Logged names the policy that made the log.
const Logged = "logged"

// Config says what to compare, and how.
type Config struct {
	Estimator ope.Estimator
	Minimize  bool
	Seed      uint64
	// Top is how many of the fixed actions to list. It changes no finding.
	Top int
	// Targets name the user's own policies, whose columns the log must set aside.
	Targets []string
	// Strata name the features within whose values the actions were randomised,
	// for a log without probabilities.
	Strata []string
	// Against names the policy that lifts are measured from, if not the logged one.
	Against string
	// Contenders returns the policies to score besides the logged, uniform and
	// fixed ones, given the number of rows. It may be nil.
	Contenders func(rows int) ([]Contender, error)
	// Progress is told of each pass over the rows and how many it takes: -1 if
	// that is unknown, and 0 when the work is done. It returns what to call for
	// each row. It may be nil.
	Progress func(pass string, rows int) (step func())
}

func (c Config) progress(pass string, rows int) func() {
	if c.Progress == nil {
		return func() {}
	}
	return c.Progress(pass, rows)
}

// Contender is a policy to score.
type Contender struct {
	Name string
	// New returns the policy: one that has learned nothing, unless Frozen.
	New func() (ballast.Policy, error)
	// Frozen keeps it from learning on the log.
	Frozen bool
	// IsRewardModel says that it is the default policy with no settings, so that
	// a second one need not be trained to predict rewards.
	IsRewardModel bool
}

// Run reads log to its end, and compares the policies on it.
func Run(ctx context.Context, log *logs.Log, config Config) (*Report, error) {
	d := newDataset(log, config)
	defer d.close()
	if err := d.read(ctx); err != nil {
		return nil, err
	}
	report, err := d.evaluate(ctx)
	if err != nil {
		return nil, err
	}
	return report, d.evaluateSlots(ctx, report)
}

func (d *dataset) evaluate(ctx context.Context) (*Report, error) {
	if err := d.examine(ctx); err != nil {
		return nil, err
	}
	r, err := newReplay(d)
	if err != nil {
		return nil, err
	}
	folds, err := r.crossFit(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.run(ctx, folds.observe); err != nil {
		return nil, err
	}
	return r.report(folds), nil
}
