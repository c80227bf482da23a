package plan

import (
	"context"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/adjust"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Sums are what a plan needs of the rows that its baseline played. They can be
// merged and sent.
type Sums struct {
	All unit
	// Units has each unit's total reward, less Origin for each row but its first:
	// the delta method for a mean over rows.
	Units  sample
	Origin float64
	// Extreme is the unit of the largest value.
	Extreme unit
	Tail    stats.TailSketch
	Graded  bool // some rewards are neither 0 nor 1
	// Curve is the reward model's, or nil if it cannot be used.
	Curve []adjust.Noise
}

// unit is the sums of a row or a cluster, or of all of them.
type unit struct {
	Line        int
	Rows, Total float64
	// Plain and Adjusted are its residuals: from the mean, and from the
	// model's prediction. For all the units they are the sums of the squares.
	Plain, Adjusted float64
}

func (u unit) value(origin float64) float64 { return u.Total - origin*(u.Rows-1) }

// count adds a unit to the sums of all, or with a sign of −1 takes it out.
func (u *unit) count(sign float64, one unit) {
	*u = unit{0, u.Rows + sign*one.Rows, u.Total + sign*one.Total, u.Plain + sign*one.Plain*one.Plain, u.Adjusted + sign*one.Adjusted*one.Adjusted}
}

func (s *Sums) consider(u unit) {
	if u.Rows > 0 && (s.Extreme.Rows == 0 || math.Abs(u.value(s.Origin)) > math.Abs(s.Extreme.value(s.Origin))) {
		s.Extreme = u
	}
}

// Merge takes in the sums of other rows, by the same fit.
func (s *Sums) Merge(other *Sums) {
	s.All = unit{0, s.All.Rows + other.All.Rows, s.All.Total + other.All.Total, s.All.Plain + other.All.Plain, s.All.Adjusted + other.All.Adjusted}
	s.Units.merge(&other.Units)
	s.Tail.Merge(&other.Tail)
	s.Origin, s.Graded = other.Origin, s.Graded || other.Graded
	s.consider(other.Extreme)
}

// withoutExtreme returns a copy that lacks that unit, but for its tail.
func (s *Sums) withoutExtreme() *Sums {
	s.Units.thin()
	rest := *s
	rest.All.count(-1, s.Extreme)
	if len(rest.Units.Largest) > 0 {
		rest.Units.Largest, rest.Units.NonZero = slices.Clone(rest.Units.Largest[1:]), rest.Units.NonZero-1
	}
	return &rest
}

// Gatherer is the [analysis.Observer] that makes the sums.
type Gatherer struct {
	curve    func(*analysis.Fit) ([]adjust.Noise, error)
	baseline accumulate.Policy
	// predictor is the baseline's action, or else stands for the context alone.
	predictor int
	sums      Sums
	open      unit
	err       error
}

// NewGatherer returns one for a log, a sample or a shard.
func NewGatherer(ctx context.Context) *Gatherer {
	return &Gatherer{curve: func(fit *analysis.Fit) ([]adjust.Noise, error) { return fit.LearningCurve(ctx) }}
}

// Start implements [analysis.Observer].
func (g *Gatherer) Start(fit *analysis.Fit) {
	d := fit.Design
	g.baseline, g.sums, g.open = d.Policies[d.Baseline], Sums{Origin: d.Models[0].Mean}, unit{}
	g.predictor = len(d.Survey.Fixed)
	if g.baseline.Kind == accumulate.Fixed {
		g.predictor = g.baseline.Index
		action := d.Survey.FixedAction(g.baseline.Index)
		g.sums.Origin = action.Total / float64(action.Played)
	}
	if d.Estimator.UsesModel() && len(d.Encoder.Columns) > 0 {
		g.sums.Curve, g.err = g.curve(fit)
	}
}

// Observe implements [analysis.Observer].
func (g *Gatherer) Observe(r *accumulate.Row) {
	if r.StartsUnit {
		g.endUnit()
	}
	if g.baseline.Kind == accumulate.Fixed && r.Played != g.baseline.Index {
		return
	}
	u, expected := g.open, r.Predicted(g.predictor)[0]
	if u.Rows == 0 {
		u.Line = r.Line
	}
	g.open = unit{u.Line, u.Rows + 1, u.Total + r.Reward, u.Plain + r.Reward - g.sums.Origin, u.Adjusted + r.Reward - expected}
	g.sums.Tail.Add(r.Reward, r.Line)
	g.sums.Graded = g.sums.Graded || r.Reward != 0 && r.Reward != 1
}

func (g *Gatherer) endUnit() {
	if s := &g.sums; g.open.Rows > 0 {
		s.All.count(1, g.open)
		s.Units.add(g.open.value(s.Origin))
		s.consider(g.open)
	}
	g.open = unit{}
}

// Finish follows the last row.
func (g *Gatherer) Finish() (*Sums, error) {
	g.endUnit()
	return &g.sums, g.err
}
