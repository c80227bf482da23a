package digest

import (
	"math"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Holdout compares the bandit with the holdout, since that was last changed. It
// shares no memory with its digest.
type Holdout struct {
	Baseline     string    // empty until a decision is held out
	Since, Until time.Time // zero if not known, or not ended
	// ByUnit says that means are for each unit, and not for each decision.
	ByUnit bool
	// Counts are those of the treated and the held out. Exact says that they are
	// not estimates.
	Counts [2]int
	Exact  bool
	// Metrics names those that have come, in order.
	Metrics []string
	// Unrewarded is for the caller to set: how many decisions would count by now,
	// had they got a reward.
	Unrewarded int

	predictor predictor
	reward    outcome
	metrics   map[string]outcome
}

// outcome is the reward or a metric.
type outcome struct {
	totals  column
	nonZero int
}

// Holdout returns nil if there has never been one.
func (d *Digest) Holdout() *Holdout {
	t := &d.trial
	if len(t.groups) == 0 && t.since == 0 {
		return nil
	}
	h := &Holdout{
		Baseline: t.baseline, Since: timeIfAny(t.since), Until: timeIfAny(t.until), ByUnit: t.byUnit,
		Metrics:   slices.Sorted(slices.Values(d.metrics)),
		Exact:     !slices.ContainsFunc(t.groups, func(g group) bool { return g.sides[treated].units.limit|g.sides[heldOut].units.limit != 0 }),
		predictor: t.predictor(), reward: outcome{t.column(func(s *side) float64 { return s.reward }), t.nonZero}, metrics: map[string]outcome{},
	}
	for side := range h.Counts {
		h.Counts[side] = int(math.Round(h.predictor.count.side(side)))
	}
	for i, name := range d.metrics {
		h.metrics[name] = outcome{t.column(func(s *side) float64 { return at(s.metrics, i) }), int(at(t.nonZeros, i))}
	}
	return h
}

func (t *trial) predictor() predictor {
	p := predictor{count: t.column(func(s *side) float64 { return s.count }), described: t.column(func(s *side) float64 { return s.described })}
	for i, trait := range t.traits.columns {
		sums := t.column(func(s *side) float64 { return at(s.traits, i) })
		for s := trait.shape; s < shapes; s++ {
			p.families[s] = append(p.families[s], sums)
		}
	}
	return p
}

func (t *trial) column(of func(*side) float64) column {
	c := make(column, 2*groups)
	for i := range 2 * len(t.groups) {
		c[i] = of(&t.groups[i/2].sides[i%2])
	}
	return c
}

// Contrast is a mean, or a ratio of sums, on the two sides.
type Contrast struct {
	// Treated and HeldOut are the plain figures, or NaN.
	Treated, HeldOut float64
	// Lift is a confidence sequence, which is unbounded while there are too few
	// units. It is over Base, the figure if nobody had been treated.
	Lift stats.Interval
	Base float64
	// Adjusted says that those two allow for the units' first contexts.
	Adjusted bool

	count  column
	errors column // the sums of each unit's deviation, on the scale of the figure
}

// Verdict judges the lift.
func (c Contrast) Verdict(minimize bool) stats.Verdict { return verdict(c.Lift, c.Base, minimize) }

// Lopsided reports whether so many decisions are Unrewarded that the means are
// more those of the rewards than of the decisions. There is then no interval.
func (h *Holdout) Lopsided() bool { return h.Unrewarded > (h.Counts[treated]+h.Counts[heldOut])/10 }

// Reward compares the mean rewards.
func (h *Holdout) Reward() Contrast { return h.contrast(h.reward, nil) }

// Metric compares a metric. Nothing is known of one that has never come.
func (h *Holdout) Metric(m metric.Metric) Contrast {
	top, known := h.metrics[m.Numerator]
	bottom, divides := h.metrics[m.Denominator]
	switch {
	case known && divides:
		return h.contrast(top, &bottom)
	case known && m.Denominator == "":
		return h.contrast(top, nil)
	}
	return Contrast{Treated: math.NaN(), HeldOut: math.NaN(), Lift: stats.Unbounded(math.NaN()), Base: math.NaN()}
}

// contrast divides by the count of units if per is nil.
func (h *Holdout) contrast(of outcome, per *outcome) Contrast {
	count := h.predictor.count
	top, bottom, nonZero := of.totals, count, of.nonZero
	if per != nil {
		bottom, nonZero = per.totals, min(nonZero, per.nonZero)
	}
	figure := func(side int) float64 {
		if total := bottom.side(side); total != 0 {
			return top.side(side) / total
		}
		return math.NaN()
	}
	c := Contrast{Treated: figure(treated), HeldOut: figure(heldOut), Base: figure(heldOut), count: count}
	c.Lift = stats.Unbounded(c.Treated - c.HeldOut)
	if h.Counts[treated]+h.Counts[heldOut] < stats.MinRows || slices.Min(h.Counts[:]) < stats.MinEffectiveRows ||
		nonZero < stats.MinNonZero || math.IsNaN(c.Lift.Mean) || h.Lopsided() {
		return c
	}
	adjust := func(totals *column) {
		if adjusted := h.predictor.adjust(*totals); adjusted != nil {
			*totals, c.Adjusted = adjusted, true
		}
	}
	adjust(&top)
	if per != nil {
		adjust(&bottom)
	}
	c.errors = make(column, len(top))
	for side := range h.Counts {
		ratio, scale := figure(side), count.side(side)/bottom.side(side)
		for i := side; i < len(top); i += 2 {
			c.errors[i] = scale * (top[i] - ratio*bottom[i])
		}
	}
	c.Base = figure(heldOut)
	c.Lift.Mean = figure(treated) - c.Base
	c.Lift = c.beyond(0)
	return c
}

// Judge tells whether the lift keeps to a guardrail on this metric.
func (c Contrast) Judge(g metric.Guardrail) metric.Status {
	// The interval is right about the side of the bound that the share is on, even
	// where a small holdout leaves Base too loose for a ratio.
	excess, size := c.beyond(g.Bound), math.Abs(c.Base)
	return g.Judge(c.Lift, stats.Interval{Mean: excess.Mean / size, Low: excess.Low / size, High: excess.High / size}.Shift(g.Bound))
}

// beyond returns the lift less a share of the size of Base. It allows for the
// error in Base too, so its sign tells whether the relative lift passes that share.
func (c Contrast) beyond(share float64) stats.Interval {
	estimate, factor := c.Lift.Mean-share*math.Abs(c.Base), 1+share*math.Copysign(1, c.Base)
	if c.errors == nil {
		return stats.Unbounded(estimate)
	}
	many, few := c.count.side(treated), c.count.side(heldOut)
	parts, squares := make([]stats.Total, 0, groups), 0.0
	for i := 0; i < len(c.errors); i += 2 {
		if units := c.count[i+treated] + c.count[i+heldOut]; units > 0 {
			above, below := c.errors[i+treated], c.errors[i+heldOut]
			parts = append(parts, stats.Total{Sum: above/many - factor*below/few, Weight: units})
			squares += above*above + below*below
		}
	}
	// A small holdout that has met no large reward looks steady. So the error is
	// at least what it would be if all units varied alike.
	pooled := squares / (many + few) * (1/many + factor*factor/few)
	return stats.Sequence(estimate, parts, many+few, pooled, stats.Confidence)
}

func timeIfAny(microseconds int64) time.Time {
	if microseconds == 0 {
		return time.Time{}
	}
	return time.UnixMicro(microseconds)
}
