package accumulate

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/analysis/adjust"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// ladderSteps is how many budgets the curve of gain has, past the least.
const ladderSteps = 20

// Spending is what the actions cost, and how the policies keep within limits.
// Under it a row's reward, and the model's means of it, are net of costs.
type Spending struct {
	// Costs has one for each fixed action, and 0 for any other.
	Costs []float64
	// Limited says that there is a share or a budget. The rest is set only then.
	Limited bool
	// Spare is the fixed action that a policy gives in place of what it may not.
	Spare int
	// Kept has, for each policy that would break a limit, the part of its choices
	// of each fixed action that it keeps, at random.
	Kept map[int][]float64
	// Prices keep each fold's model within the limits.
	Prices [adjust.Folds]allocate.Prices
}

// Cost returns what a fixed action takes off the reward, or with Minimize adds to it.
func (d *Design) Cost(fixed int) float64 {
	if d.Spending == nil {
		return 0
	}
	return d.Oriented(d.Spending.Costs[fixed])
}

// IsLimited reports whether there is a share or a budget.
func (d *Design) IsLimited() bool { return d.Spending != nil && d.Spending.Limited }

// FixedNames lists the first so many fixed actions.
func (d *Design) FixedNames(n int) []string {
	names := make([]string, n)
	for a := range names {
		names[a] = d.Survey.FixedAction(a).Name
	}
	return names
}

// Constrain gives the design its costs, once the policies are enrolled.
func (d *Design) Constrain(c allocate.Constraints) error {
	names := d.FixedNames(len(d.Survey.Fixed))
	for _, id := range c.IDs() {
		if !slices.Contains(names, id) {
			return UnknownPolicyError{fmt.Errorf("%s has a cost or a limit, but is none of the log's actions: %s", parse.Quote(id), parse.QuoteAll(names))}
		}
	}
	if len(c.IDs()) == 0 {
		return nil
	}
	s := &Spending{Costs: make([]float64, len(names)+1), Limited: c.Limited(), Spare: -1}
	for a, name := range names {
		s.Costs[a] = c.Costs[name]
		_, capped := c.Shares[name]
		isBaseline := d.Baseline == firstFixed+a
		if !capped && (s.Spare < 0 || s.Costs[a] < s.Costs[s.Spare] || s.Costs[a] == s.Costs[s.Spare] && isBaseline) {
			s.Spare = a
		}
	}
	if s.Spare < 0 {
		return errors.New("every action has a --max-share: leave one without, for the rows that can get no other")
	}
	d.Spending = s
	return nil
}

// Demand sums, for each policy that is a plain rule, how often it gives each fixed action.
type Demand struct {
	design *Design
	weight float64
	given  map[int][]float64
}

// NewDemand starts on the rows of a limited design.
func (d *Design) NewDemand() *Demand {
	given := map[int][]float64{}
	for i, p := range d.Policies {
		if p.Kind == Uniform || p.Kind == Fixed || p.Kind == Target {
			given[i] = make([]float64, len(d.Spending.Costs))
		}
	}
	return &Demand{design: d, given: given}
}

// Add takes in a row, which need not be scored.
func (m *Demand) Add(r *Row) error {
	m.weight += r.Weight
	for i, given := range m.given {
		switch p := m.design.Policies[i]; {
		case p.Kind == Fixed && r.Offer.has[p.Index]:
			given[p.Index] += r.Weight
		case p.Kind == Uniform:
			for _, a := range r.Offer.fixed {
				given[a] += r.Weight / float64(len(r.Offer.fixed))
			}
		case p.Kind == Target:
			probabilities, err := r.targeted(p, m.design.Survey.offers)
			if err != nil {
				return err
			}
			for position, probability := range probabilities {
				given[r.Offer.fixed[position]] += r.Weight * probability
			}
		}
	}
	return nil
}

// Ration cuts each policy's choices to fit limits whose budget is for one row:
// first each action to its share, and then all the costly ones alike.
func (m *Demand) Ration(c allocate.Constraints) error {
	s := m.design.Spending
	names, base := m.design.FixedNames(len(s.Costs)-1), s.Costs[s.Spare]
	if c.Budget != nil && *c.Budget < base {
		return fmt.Errorf("the budget does not cover the cost of %s for every row", parse.Quote(names[s.Spare]))
	}
	s.Kept = map[int][]float64{}
	for policy, given := range m.given {
		kept, extra := slices.Repeat([]float64{1}, len(given)), 0.0
		for a, name := range names {
			if share, capped := c.Shares[name]; capped && given[a] > share*m.weight*(1+1e-9) {
				kept[a] = share * m.weight / given[a]
			}
			extra += kept[a] * given[a] / m.weight * max(s.Costs[a]-base, 0)
		}
		for a := range names {
			if c.Budget != nil && extra > (*c.Budget-base)*(1+1e-9) && s.Costs[a] > base && given[a] > 0 {
				kept[a] *= (*c.Budget - base) / extra
			}
		}
		if floats.Min(kept) < 1 {
			s.Kept[policy] = kept
		}
	}
	return nil
}

// kept returns the part of each fixed action that a policy keeps, or nil if it keeps all.
func (d *Design) kept(policy int) []float64 {
	if d.Spending == nil {
		return nil
	}
	return d.Spending.Kept[policy]
}

// always is [Row.Always] within the limits.
func (d *Design) always(r *Row, fixed int) Play {
	kept := d.kept(firstFixed + fixed)
	if kept == nil || !r.Offer.has[fixed] {
		return r.Always(fixed)
	}
	p := Play{Direct: make([]float64, len(r.Outcomes))}
	p.add(kept[fixed], r.Always(fixed))
	p.add(1-kept[fixed], r.Always(d.Spending.Spare))
	return p
}

// mixed is [Row.Mixed] for one of the policies, within the limits.
func (d *Design) mixed(r *Row, policy int, probabilities []float64) Play {
	kept := d.kept(policy)
	if kept == nil {
		return r.Mixed(probabilities)
	}
	cut := slices.Clone(probabilities)
	for i := range cut {
		cut[i] *= kept[r.Offer.fixed[i]]
	}
	p := r.Mixed(cut)
	p.add(floats.Sum(probabilities)-floats.Sum(cut), r.Always(d.Spending.Spare))
	return p
}

// Among plays each fixed action with a probability.
func (r *Row) Among(probabilities []float64) Play {
	if a := slices.Index(probabilities, 1); a >= 0 {
		return r.Always(a)
	}
	p := Play{Direct: make([]float64, len(r.Outcomes))}
	for a, probability := range probabilities {
		p.add(probability, r.Always(a))
	}
	return p
}

// Appraisal is one fold's view of a row: the candidates that the log could have
// tried there, with their means net of costs, where more is better.
type Appraisal struct {
	allocate.Group // whose Rows is the fold's part in the row
	Fold           int
	Fixed          []int // of each id
}

// appraise reads the scorer's latest means.
func (s *Scorer) appraise(r *Row, fold int, share float64) Appraisal {
	d, a := s.design, Appraisal{Group: allocate.Group{Rows: share}, Fold: fold}
	for fixed := range d.Survey.Fixed {
		if (fixed < s.candidates || fixed == d.Spending.Spare) && d.Tries(r, fixed) {
			a.Fixed, a.IDs, a.Worth = append(a.Fixed, fixed), append(a.IDs, d.Survey.FixedAction(fixed).Name), append(a.Worth, d.Oriented(s.means[fixed]))
		}
	}
	if a.Fixed == nil {
		return Appraisal{allocate.Group{Rows: share, IDs: []string{""}, Worth: []float64{0}}, fold, []int{d.Spending.Spare}}
	}
	return a
}

// Key breaks a row's ties by something that its reward does not bear on.
func (r *Row) Key() uint64 { return feature.Mix(uint64(r.Line)) }

// sampleOf returns some rows as one fold's model sees them. It looks at no reward.
func (d *Design) sampleOf(rows []Row, fold int) (sample []allocate.Group, weight float64) {
	s := d.NewScorer()
	for i := range rows {
		d.Encoder.Encode(rows[i].Context, &s.input)
		s.predict(0, fold)
		sample, weight = append(sample, s.appraise(&rows[i], fold, rows[i].Weight).Group), weight+rows[i].Weight
	}
	return sample, weight
}

// FindPrices keeps each fold's model within limits whose budget is for one row.
// Each has prices of its own, or the folds that happen to expect most would get all.
func (d *Design) FindPrices(c allocate.Constraints, rows []Row) error {
	for fold := range d.Spending.Prices {
		sample, weight := d.sampleOf(rows, fold)
		mixture, err := allocate.Split(c.Scaled(weight), sample)
		if err != nil {
			return fmt.Errorf("in a sample of the log, %w", err)
		}
		d.Spending.Prices[fold] = mixture.Prices
	}
	return nil
}

// Ladders returns each fold's best allocations at rising budgets, or nil if there
// is no choice in what to spend. Without costs, the actions that have a share
// count as costing the same, and the ladder climbs through their shares.
func (d *Design) Ladders(c allocate.Constraints, rows []Row) (ladders []*allocate.Ladder, err error) {
	if floats.Max(d.Spending.Costs) == 0 {
		costs := map[string]float64{}
		for id := range c.Shares {
			costs[id] = 1
		}
		c = allocate.Constraints{Costs: costs}
	}
	for fold := range adjust.Folds {
		sample, _ := d.sampleOf(rows, fold)
		ladder, err := allocate.NewLadder(c, sample, ladderSteps)
		if err != nil || ladder.Rungs == nil {
			return nil, err
		}
		ladders = append(ladders, ladder)
	}
	return ladders, nil
}
