// Package ope estimates, from the log of one policy, the mean reward that
// another would have earned: off-policy evaluation.
//
// An [Evaluation] takes the log a row at a time, in any order, and its memory
// does not grow with the rows. docs/methods/inference.md gives the method and its
// measured coverage.
package ope

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Estimator names a way to estimate a policy's mean reward. Below, r is a
// row's Reward, w its Ratio, q its Predicted and d its Direct.
type Estimator string

const (
	// IPS is inverse propensity scoring: the mean of w·r.
	IPS Estimator = "ips"
	// SNIPS is self-normalised IPS: Σw·r / Σw.
	SNIPS Estimator = "snips"
	// DM is the direct method: the mean of d. It is only as right as the
	// reward model, so its intervals are stretched to hold those of DR.
	DM Estimator = "dm"
	// DR is doubly robust: the mean of d + w·(r − q).
	DR Estimator = "dr"
	// CatoniDR takes Catoni's estimate of the mean of DR's terms. It tends to
	// the same mean, and one huge reward or ratio moves it much less.
	CatoniDR Estimator = "catoni-dr"
)

// maxRatio bounds ratios and weights, which keeps sums of squares finite.
const maxRatio = 1e12

// Row is a logged decision, seen from the policy under evaluation.
type Row struct {
	Reward float64
	// Ratio is the policy's probability of the logged action, divided by the
	// probability with which that action was logged.
	Ratio float64
	// Predicted is a reward model's mean for the logged action, and Direct is
	// its mean over the policy's distribution. The model must not have learned
	// from this row. Without a model, set both to one typical reward, or to 0.
	Predicted, Direct float64
	// Weight is how many events the row stands for. Zero means 1.
	Weight float64
	// Cluster, unless 0, marks rows that are not independent, such as one
	// visitor's. The rows of a cluster must be added one after another.
	Cluster uint64
	// ID is any number by which you know the row. [Result.Extreme] returns it.
	ID int
}

func (r Row) check() error {
	const largest = feature.MaxMagnitude
	switch {
	case !(math.Abs(r.Reward) <= largest && math.Abs(r.Predicted) <= largest && math.Abs(r.Direct) <= largest):
		return fmt.Errorf("reward %v, predicted %v and direct %v must be finite and at most %g in size", r.Reward, r.Predicted, r.Direct, largest)
	case !(r.Ratio >= 0 && r.Ratio <= maxRatio):
		return fmt.Errorf("ratio is %v: it must be from 0 to %g", r.Ratio, maxRatio)
	case !(r.Weight >= 0 && r.Weight <= maxRatio):
		return fmt.Errorf("weight is %v: it must be from 0 to %g", r.Weight, maxRatio)
	}
	return nil
}

// Interval is an estimate with its confidence interval. Low and High are
// infinite if there are too few rows to bound it.
type Interval struct {
	Mean, Low, High float64
}

// Estimate is what a policy would have earned for each decision.
type Estimate struct {
	Value Interval
	// Lift is Value less the baseline's, which is the logged policy unless rows
	// come by [Evaluation.AddAgainst]. It is estimated from each row's own
	// difference, so noise that the two share cancels. Under CatoniDR it is
	// Catoni's mean of those differences, which is not exactly the difference
	// of the two values. Its interval allows for skew, and for the large rewards
	// that a small group has not met, so it may reach further on one side.
	Lift Interval
}

// Result is an estimate with the means to judge it.
type Result struct {
	Estimate
	Rows int
	// EffectiveRows is (Σw)² / Σw²: how many rows of the policy's own play
	// would tell as much.
	EffectiveRows float64
	// MeanRatio is near 1 if the logged probabilities are right and the log
	// tries every action that the policy plays.
	MeanRatio float64
	// NonZeroRows counts the rows with a reward and a ratio that are not 0. Below
	// about 100, intervals cover the truth less often than they claim.
	NonZeroRows int
	Extreme     Extreme
}

// Extreme is the row, or cluster, that weighs most on the lift.
type Extreme struct {
	ID int // of the row, or of the cluster's first
	// Share is its part of the lift's variance.
	Share float64
	// Without is the estimate from all the other rows.
	Without Estimate
	// PlainLift and PlainLiftWithout are the lift with and without it, by a
	// plain average. They differ from Lift.Mean only under CatoniDR and DM.
	PlainLift, PlainLiftWithout float64
}

// Evaluation gathers the evidence on one policy. It takes about 40 kB, and is
// not safe for concurrent use.
type Evaluation struct {
	estimator  stats.Estimator
	comparison stats.Comparison
	support    stats.Support
	cluster    uint64 // of the last row
}

// New returns an Evaluation that has no rows yet.
func New(estimator Estimator) (*Evaluation, error) {
	if err := stats.Estimator(estimator).Check(); err != nil {
		return nil, err
	}
	return &Evaluation{estimator: stats.Estimator(estimator)}, nil
}

// Add takes in a row, in constant time on average. A row that is refused
// changes nothing.
func (e *Evaluation) Add(row Row) error {
	if err := row.check(); err != nil {
		return err
	}
	logged := e.score(Row{Reward: row.Reward, Ratio: 1, Predicted: row.Predicted, Direct: row.Predicted})
	logged.Direct = row.Reward // which needs no model
	e.add(row, logged)
	return nil
}

// AddAgainst is [Evaluation.Add] for a lift over another policy than the logged
// one. baseline is the same decision as that policy sees it, and only its Ratio,
// Predicted and Direct are used. Give every row one way, or every row the other.
func (e *Evaluation) AddAgainst(row, baseline Row) error {
	baseline.Reward = row.Reward
	if err := cmp.Or(row.check(), baseline.check()); err != nil {
		return err
	}
	e.add(row, e.score(baseline))
	return nil
}

func (e *Evaluation) score(row Row) stats.Score {
	return e.estimator.Score(row.Ratio, stats.Outcome{Observed: row.Reward, Predicted: row.Predicted, Direct: row.Direct})
}

func (e *Evaluation) add(row Row, baseline stats.Score) {
	if row.Cluster == 0 || row.Cluster != e.cluster {
		e.comparison.EndUnit()
	}
	own, weight := e.score(row), cmp.Or(row.Weight, 1)
	e.comparison.Add(row.ID, weight, &own, &baseline)
	e.support.Add(weight, row.Ratio, row.Reward)
	e.cluster = row.Cluster
}

// Result returns the estimate from the rows so far, with intervals at a
// confidence such as 0.95. More rows may be added afterwards. Under SNIPS, if
// every ratio is 0, the estimates are NaN.
func (e *Evaluation) Result(confidence float64) (Result, error) {
	if !(confidence > 0 && confidence < 1) {
		return Result{}, fmt.Errorf("confidence is %v: it must be between 0 and 1", confidence)
	}
	if e.support.Rows == 0 {
		return Result{}, errors.New("there are no rows")
	}
	all := &e.comparison
	rest, id, share := all.WithoutExtreme()
	return Result{
		Estimate:      e.estimate(all, confidence),
		Rows:          e.support.Rows,
		EffectiveRows: e.support.EffectiveRows(),
		MeanRatio:     e.support.MeanRatio(),
		NonZeroRows:   e.support.NonZero,
		Extreme: Extreme{
			ID: id, Share: share, Without: e.estimate(rest, confidence),
			PlainLift: all.Estimate(stats.DR, confidence).Lift.Mean, PlainLiftWithout: rest.Estimate(stats.DR, confidence).Lift.Mean,
		},
	}, nil
}

func (e *Evaluation) estimate(c *stats.Comparison, confidence float64) Estimate {
	estimate := c.Estimate(e.estimator, confidence)
	if e.estimator == stats.SNIPS && e.support.Played < 2 { // one reward has no spread
		estimate.Value, estimate.Lift = stats.Unbounded(estimate.Value.Mean), stats.Unbounded(estimate.Lift.Mean)
	}
	return Estimate{Interval(estimate.Value), Interval(estimate.Lift)}
}
