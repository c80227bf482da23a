// Package plan says how many rows a test of two actions needs, by simulating
// such tests on the distribution of a log's rewards. docs/plan.md gives the method.
package plan

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/stats"
)

// Config describes the test.
type Config struct {
	// Lift is the relative improvement to find, such as 0.05.
	Lift     float64
	Minimize bool
	// Control is the action whose rewards the test starts from, or empty for all.
	Control string
	// Clustered says that the log's clusters, and not its rows, are assigned.
	Clustered bool
	// PerDay is how many rows a day brings, or 0 if that is unknown.
	PerDay float64
	Seed   uint64
}

// Plan is the size of a test, in the shape of `ballast plan --json`.
type Plan struct {
	// Rows, split evenly between two actions, find the lift four times in five by
	// a two-sided test of the means at 5%.
	Rows int `json:"rows"`
	Days int `json:"days,omitempty"`
	// CatoniRows do the same by the wider intervals of evaluate's default estimator.
	CatoniRows int `json:"rows_catoni_dr"`
	// NormalRows is what the usual formula gives for the log's variance.
	NormalRows int `json:"rows_if_normal"`

	Lift     float64    `json:"lift"`
	Mean     float64    `json:"mean"`
	LogRows  int        `json:"log_rows"`
	Tail     stats.Tail `json:"tail"`
	Warnings []string   `json:"warnings"`
	// Power is the chance of finding the lift at each of Sizes.
	Sizes, Power []float64 `json:"-"`
}

// rewards is what a plan needs of a log.
type rewards struct {
	rows   moments
	units  sample // a row's reward, or a cluster's total at the mean size
	tail   stats.TailSketch
	graded bool // some are neither 0 nor 1
}

// Run reads log to its end, and sizes the test.
func Run(ctx context.Context, log *logs.Log, config Config) (*Plan, error) {
	r, err := read(ctx, log, config)
	if err != nil {
		return nil, err
	}
	p, err := r.plan(config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", log.Name(), err)
	}
	p.Warnings = append(p.Warnings, log.Warnings()...)
	return p, nil
}

func read(ctx context.Context, log *logs.Log, config Config) (*rewards, error) {
	r, clusters := new(rewards), logs.NewShuffledSpool(config.Seed)
	defer clusters.Close()
	err := log.Each(ctx, func(e *logs.Event) error {
		if config.Control != "" && logs.ActionName(e.Action) != config.Control {
			return nil
		}
		r.rows.add(e.Reward)
		r.tail.Add(e.Reward, e.Line)
		if r.graded = r.graded || e.Reward != 0 && e.Reward != 1; config.Clustered {
			return clusters.Add(&logs.Event{Reward: e.Reward, Cluster: e.Cluster})
		}
		r.units.add(e.Reward)
		return nil
	})
	if err != nil || !config.Clustered {
		return r, err
	}
	return r, r.addClusters(ctx, clusters)
}

// addClusters gives each cluster the total that it would have at the mean size,
// with its own deviation: the delta method for a mean over rows.
func (r *rewards) addClusters(ctx context.Context, clusters *logs.Spool) error {
	each := func(visit func(deviation float64)) error {
		rows, deviation, cluster := 0, 0.0, uint64(0)
		err := clusters.Each(func(e logs.Event) (bool, error) {
			if rows > 0 && (e.Cluster == 0 || e.Cluster != cluster) {
				visit(deviation)
				deviation = 0
			}
			rows, deviation, cluster = rows+1, deviation+e.Reward-r.rows.mean, e.Cluster
			return true, ctx.Err()
		})
		visit(deviation)
		return err
	}
	count := 0.0
	if err := each(func(float64) { count++ }); err != nil {
		return err
	}
	return each(func(deviation float64) { r.units.add(r.rows.mean*r.rows.count/count + deviation) })
}

func (r *rewards) check(config Config) error {
	switch {
	case r.rows.count == 0:
		return fmt.Errorf("no row plays %q, which --against names", config.Control)
	case r.tail.NonZero() < stats.MinNonZero:
		return fmt.Errorf("it has %d rewards that are not 0, and a plan needs %d to know how they vary", r.tail.NonZero(), stats.MinNonZero)
	case r.units.count() < stats.MinEffectiveRows:
		return fmt.Errorf("it has %v independent rows or clusters, and a plan needs %d to know how they vary", r.units.count(), stats.MinEffectiveRows)
	case math.Abs(r.rows.mean) <= 1e-12*r.tail.MeanSize():
		return errors.New("its mean reward is 0, so a relative lift has no size")
	}
	return nil
}

// test returns the comparison of the log's rewards with lifted ones. A lift
// multiplies each reward, or if they are all 0 or 1 the rate of ones.
func (r *rewards) test(config Config) (*test, error) {
	mean, change := r.rows.mean, config.Lift
	if config.Minimize != (mean < 0) {
		change = -change
	}
	t := &test{control: r.units.distribution(), change: change, spread: math.Abs(1 + change), seed: config.Seed}
	if rate := mean * (1 + change); !r.graded {
		if rate < 0 || rate > 1 {
			return nil, fmt.Errorf("its rewards are 0 or 1 with a mean of %.4g, which a lift of %v would take to %.4g", mean, config.Lift, rate)
		}
		t.spread = math.Sqrt(rate * (1 - rate) / max(mean*(1-mean), 1/r.rows.count))
	}
	return t, nil
}

func (r *rewards) plan(config Config) (*Plan, error) {
	const mostRows = 1e15
	if err := r.check(config); err != nil {
		return nil, err
	}
	t, err := r.test(config)
	if err != nil {
		return nil, err
	}
	size := r.rows.count / r.units.count()
	rowsOf := func(each float64) int { return 2 * int(math.Ceil(max(min(each*size, mostRows), stats.MinRows/2))) }
	each, deviation := t.size(normalLimit), math.Sqrt(r.units.variance())
	if each*size > mostRows {
		return nil, fmt.Errorf("a lift of %v would take more than %g rows to find", config.Lift, mostRows)
	}
	p := &Plan{
		Rows: rowsOf(each), CatoniRows: rowsOf(t.size(catoniLimit)), NormalRows: rowsOf(t.normalSize(deviation, r.rows.mean*size)),
		Lift: config.Lift, Mean: r.rows.mean, LogRows: int(r.rows.count), Tail: r.tail.Tail(), Warnings: []string{},
	}
	if config.PerDay > 0 {
		p.Days = int(min(math.Ceil(float64(p.Rows)/config.PerDay), mostRows))
	}
	for eighths := 1.0; eighths <= 20; eighths++ {
		rows := float64(p.Rows) * eighths / 8
		p.Sizes, p.Power = append(p.Sizes, rows), append(p.Power, t.power(rows/2/size, normalLimit))
	}
	p.warn(deviation / size / math.Sqrt(r.units.count()))
	return p, nil
}

func (p *Plan) warn(standardError float64) {
	const fewNonZero = 300
	if math.Abs(p.Lift) >= 1 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("A --lift of %v is %v%%. For %[1]v%%, give %[3]v.", p.Lift, 100*p.Lift, p.Lift/100))
	}
	if p.Tail.NonZero < fewNonZero || math.Abs(p.Mean) < 10*standardError {
		p.Warnings = append(p.Warnings, "The log knows its own mean and spread only roughly, so the size may be out by half or more.")
	}
	if p.Tail.Index < 2 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("The tail index is about %.1f. Below 2 the variance may be infinite, and the size rests on rewards larger than any in the log.", p.Tail.Index))
	}
}
