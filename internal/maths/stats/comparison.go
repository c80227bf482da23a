package stats

import "math"

// Comparison gathers the evidence on a policy's value and its lift over a
// baseline, in bounded memory. The zero value is ready.
type Comparison struct {
	Sample Sample
	// Direct is the total by the model alone.
	Direct Sums

	// The unit that is being added to. Until it ends, its Leverage is the sum of
	// those of its rows, of which so many have any.
	open               Unit
	rows, levered      int
	leverageSquaresSum float64
}

// NewComparison returns one that can be merged with others of the same origin,
// which is any typical value.
func NewComparison(origin float64) Comparison {
	return Comparison{Sample: Sample{Origin: origin, Pinned: true}}
}

// Add adds a row to the open unit, which takes the id of its first.
func (c *Comparison) Add(id int, weight float64, own, baseline *Score) {
	u := &c.open
	if c.rows == 0 {
		u.ID = id
	}
	c.rows++
	u.Add(weight, Sums{own.Term, own.Mass, baseline.Term, baseline.Mass})
	c.Direct.Add(weight, Sums{own.Direct, 1, baseline.Direct, 1})
	if leverage := own.Ratio - baseline.Ratio; leverage != 0 {
		u.Noise += weight * (own.Noise - baseline.Noise)
		u.NoiseMass += weight * (own.NoiseMass - baseline.NoiseMass)
		u.Leverage += leverage
		c.levered, c.leverageSquaresSum = c.levered+1, c.leverageSquaresSum+leverage*leverage
	}
}

// EndUnit follows the last row of each unit. It does nothing if none was added.
func (c *Comparison) EndUnit() {
	if c.rows == 0 {
		return
	}
	if c.levered > 1 {
		c.open.Leverage = math.Copysign(math.Sqrt(c.leverageSquaresSum/float64(c.levered)), c.open.Leverage)
	}
	c.Sample.add(&c.open)
	c.open, c.rows, c.levered, c.leverageSquaresSum = Unit{}, 0, 0, 0
}

// Merge takes in the units that other has ended.
func (c *Comparison) Merge(other *Comparison) {
	c.Sample.merge(&other.Sample)
	c.Direct.Add(1, other.Direct)
}

// settled returns a copy in which the open unit has ended.
func (c *Comparison) settled() *Comparison {
	copied := *c
	copied.Sample = *c.Sample.settled()
	copied.EndUnit()
	return &copied
}

// Estimate is a policy's value, that less its baseline's, and the lift as a
// share of the baseline's size.
type Estimate struct {
	Value, Lift, Relative Interval
}

// Estimate returns the estimates of the estimator that scored the rows. A lift
// has the same interval under DR and CatoniDR, round its plain estimate; under
// CatoniDR each Mass must be 1.
func (c *Comparison) Estimate(estimator Estimator, confidence float64) Estimate {
	c = c.settled()
	s := &c.Sample
	total := s.sum()
	r := total.Ratios()
	value, baseline := r.Value.Estimate+s.Origin, r.Baseline.Estimate+s.Origin
	e := Estimate{Unbounded(value), Unbounded(r.Lift.Estimate), Unbounded(r.Lift.Estimate / math.Abs(baseline))}
	if s.Units() < 2 || !isFinite(value) {
		return e
	}
	e.Value = Around(value, student(confidence, float64(s.Units()-1))*s.standardError(r.Value))
	if !isFinite(baseline) {
		return e
	}
	below, above := s.reach(total, confidence)
	e.Lift = Interval{r.Lift.Estimate, r.Lift.Estimate - below, r.Lift.Estimate + above}
	if baseline != 0 {
		e.Relative = s.relative(r, below, above)
	}
	switch estimator {
	case CatoniDR:
		e.Value = s.catoni(Sums{Term: 1}, confidence).Shift(s.Origin)
		e.Lift = e.Lift.With(s.catoni(Sums{Term: 1, Reward: -1}, confidence).Mean)
	case DM:
		direct := c.Direct.Ratios()
		e = Estimate{e.Value.With(direct.Value.Estimate), e.Lift.With(direct.Lift.Estimate), e.Relative.With(direct.Relative.Estimate)}
	}
	return e
}

func isFinite(v float64) bool { return math.Abs(v) < math.Inf(1) }

// WithoutExtreme leaves out the unit that adds most to the lift's variance,
// and returns its id and its share of that variance. c must not be empty.
func (c *Comparison) WithoutExtreme() (rest *Comparison, id int, share float64) {
	rest = c.settled()
	s := &rest.Sample
	form := s.sum().Ratios().Lift.Slope
	index, residual := s.furthest(form)
	if squares := s.squares(form); squares > 0 {
		share = residual * residual / squares
	}
	id, rest.Sample = s.Kept[index].ID, *s.without(index)
	return rest, id, share
}
