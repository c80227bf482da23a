package analysis

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

// Point is what one budget would have gained over all the log's decisions, net of
// its costs, if spent on the rows that the reward model expects to gain most.
type Point struct {
	Spend stats.Number `json:"spend"`
	// Share is of the rows that get more than the cheapest action.
	Share stats.Number `json:"share"`
	judge.Total
}

// Interval returns the gain and its ends.
func (p Point) Interval() stats.Interval {
	return stats.Interval{Mean: float64(p.Gain), Low: float64(p.Low), High: float64(p.High)}
}

// Peak is where more money stops paying: the point of greatest gain, and the
// least and the greatest budget that cannot be told to gain less.
type Peak struct {
	Best Point `json:"best"`
	From Point `json:"from"`
	To   Point `json:"to"`
}

// Rung has the sums of one budget's allocation.
type Rung struct {
	// Gain compares it with the lowest rung, and Step with the one below.
	Gain, Step           accumulate.Measure
	Weight, Spend, Given float64
}

// climber measures ladders on rows that their models have not seen.
type climber struct {
	design  *accumulate.Design
	ladders []*allocate.Ladder // for each fold
	rungs   []Rung
	least   float64 // of the ladders' costs
	chances []float64
}

// newClimber returns nil if there is no curve to draw.
func newClimber(fit *Fit) *climber {
	d := fit.Design
	if fit.ladders == nil || fit.Screening.Distrusts() {
		return nil
	}
	c := &climber{design: d, ladders: fit.ladders, chances: make([]float64, len(d.Survey.Fixed))}
	if costs := c.ladders[0].Costs; len(costs) == len(c.chances) {
		c.least = slices.Min(slices.Collect(maps.Values(costs)))
	}
	for range c.ladders[0].Rungs {
		c.rungs = append(c.rungs, Rung{Gain: d.NewMeasure(), Step: d.NewMeasure()})
	}
	return c
}

func (c *climber) observe(r *accumulate.Row) {
	if r.StartsUnit {
		c.endUnit()
	}
	var lowest, below accumulate.Play
	for i := range c.rungs {
		rung := &c.rungs[i]
		clear(c.chances)
		for _, a := range r.Appraisals {
			ladder := c.ladders[a.Fold]
			chosen := ladder.Choose(i, r.Key(), a.IDs, a.Worth)
			c.chances[a.Fixed[chosen]] += a.Rows
			rung.Spend += r.Weight * a.Rows * c.design.Spending.Costs[a.Fixed[chosen]]
			if ladder.Costs[a.IDs[chosen]] > c.least {
				rung.Given += r.Weight * a.Rows
			}
		}
		rung.Weight += r.Weight
		play := r.Among(c.chances)
		if i == 0 {
			lowest = play
		} else {
			rung.Gain.Add(c.design, r, play, lowest)
			rung.Step.Add(c.design, r, play, below)
		}
		below = play
	}
}

func (c *climber) endUnit() {
	for i := range c.rungs {
		c.rungs[i].Gain.EndUnit()
		c.rungs[i].Step.EndUnit()
	}
}

// addCurve judges the rungs, and says where more money stops paying.
func (e *Explanation) addCurve(j *judge.Judge, rungs []Rung) {
	if rungs == nil || j.Refusal() != "" {
		return
	}
	policy := accumulate.Policy{Kind: accumulate.Target}
	var findings []*judge.Finding
	// Steps bear on different rows, so the squares of their errors add up.
	squares, best := make([]float64, len(rungs)), 0
	for i := range rungs {
		rung, gain := &rungs[i], stats.Interval{}
		if i > 0 {
			f, step := j.Weigh(&rung.Gain, policy, policy), j.Weigh(&rung.Step, policy, policy).Lift
			findings, gain = append(findings, f), f.Lift
			if f.Withheld {
				gain = stats.Unbounded(gain.Mean)
			}
			reach := j.Sums.Weight * (step.High - step.Low) / 2
			squares[i] = squares[i-1] + reach*reach
		}
		if j.Design.Minimize {
			gain = stats.Interval{Mean: 0 - gain.Mean, Low: 0 - gain.High, High: 0 - gain.Low}
		}
		e.Curve = append(e.Curve, Point{stats.Number(rung.Spend / rung.Weight * j.Sums.Weight), stats.Number(rung.Given / rung.Weight), *j.TotalOf(gain)})
		if e.Curve[i].Gain > e.Curve[best].Gain {
			best = i
		}
	}
	j.AllowFor(findings)
	if !slices.ContainsFunc(findings, func(f *judge.Finding) bool { return f.Verdict == stats.Better }) {
		e.OnCurve = "The log does not show that any budget pays."
		return
	}
	// The best is the highest of many noisy points, so the others must fall short by more.
	const allowance = 1.25
	var near []Point
	for i, p := range e.Curve {
		if !(float64(e.Curve[best].Gain-p.Gain) > allowance*math.Sqrt(math.Abs(squares[best]-squares[i]))) {
			near = append(near, p)
		}
	}
	e.Peak = &Peak{e.Curve[best], near[0], near[len(near)-1]}
	e.OnCurve = e.Peak.sentence(e.Curve[len(e.Curve)-1])
}

func (p *Peak) sentence(last Point) string {
	budget := func(at Point) string {
		share := report.Percent(float64(at.Share)) + " of the rows"
		if last.Spend == 0 {
			return share
		}
		return fmt.Sprintf("a spend of %s (%s)", report.Number(float64(at.Spend)), share)
	}
	format := report.FormatFor(p.Best.Interval())
	text := fmt.Sprintf("The gain is greatest at %s: %s in all (%s).", budget(p.Best), format.Signed(float64(p.Best.Gain)), format.Range(p.Best.Interval()))
	switch {
	case p.From == last:
		return text + " More pays all the way."
	case p.To == last:
		return text + fmt.Sprintf(" More pays up to at least %s, and the log cannot tell where it stops.", budget(p.From))
	case p.From == p.To:
		return text + " More stops paying there."
	}
	return text + fmt.Sprintf(" More stops paying somewhere from %s to %s.", budget(p.From), budget(p.To))
}
