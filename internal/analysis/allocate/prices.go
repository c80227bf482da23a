package allocate

import (
	"math"
	"slices"
)

// Prices has, by id, what each action that uses a limit must gain to be given.
type Prices map[string]float64

// Choose returns the position of the best action at the prices. The key breaks
// ties, so that new rows are split as those were that the prices came from.
func (p Prices) Choose(key uint64, ids []string, worth []float64) (best int) {
	size, most := sizeOf(worth), math.Inf(-1)
	for i, net := range worth {
		if price, limited := p[ids[i]]; limited {
			net -= price + size*nudge*uniform(key+uint64(i))
		}
		if net > most {
			best, most = i, net
		}
	}
	return best
}

// Ladder is the best allocations at budgets in even steps, from the least that
// can be spent to the most. It goes on past where spending pays.
type Ladder struct {
	Costs map[string]float64
	Rungs []Rung
}

// Rung is one of a ladder's allocations.
type Rung struct {
	// Urge times its cost is added to each action's worth. It is so large that
	// every limit binds, or at the lowest rung so far below 0 that the cheapest wins.
	Urge   float64
	Prices Prices
}

// NewLadder finds so many steps for a sample. It takes no notice of c's budget.
func NewLadder(c Constraints, sample []Group, steps int) (*Ladder, error) {
	l, urge := &Ladder{Costs: c.Costs}, overwhelming(c.Costs, sample)
	solve := func(urge float64, budget *float64) (rung Rung, spend float64, err error) {
		urged := slices.Clone(sample)
		for i, g := range urged {
			urged[i].Worth = l.urged(nil, urge, g.IDs, g.Worth)
		}
		c.Budget = budget
		m, err := Split(c, urged)
		if err != nil {
			return rung, 0, err
		}
		for i, g := range sample {
			for a, portion := range m.Portions[i] {
				spend += g.Rows * portion * c.Costs[g.IDs[a]]
			}
		}
		return Rung{urge, m.Prices}, spend, nil
	}
	bottom, least, err := solve(-urge, nil)
	if err != nil {
		return nil, err
	}
	top, most, err := solve(urge, nil)
	if err != nil || !(most > least*(1+1e-6)) {
		return l, err
	}
	l.Rungs = []Rung{bottom}
	for step := 1; step < steps; step++ {
		rung, _, err := solve(urge, new(least+(most-least)*float64(step)/float64(steps)))
		if err != nil {
			return nil, err
		}
		l.Rungs = append(l.Rungs, rung)
	}
	l.Rungs = append(l.Rungs, top)
	return l, nil
}

// overwhelming returns a worth for each unit of cost that outweighs any lift.
func overwhelming(costs map[string]float64, sample []Group) float64 {
	size, amounts := 0.0, []float64{0}
	for _, g := range sample {
		size = max(size, sizeOf(g.Worth))
	}
	for _, cost := range costs {
		amounts = append(amounts, cost)
	}
	slices.Sort(amounts)
	amounts = slices.Compact(amounts)
	largest := max(amounts[len(amounts)-1], 1e-100)
	gap := largest
	for i := range amounts[1:] {
		gap = min(gap, amounts[i+1]-amounts[i])
	}
	return 10 * size / max(gap, largest/1000)
}

func (l *Ladder) urged(space []float64, urge float64, ids []string, worth []float64) []float64 {
	for i, w := range worth {
		space = append(space, w+urge*l.Costs[ids[i]])
	}
	return space
}

// Choose is [Prices.Choose] at one rung.
func (l *Ladder) Choose(rung int, key uint64, ids []string, worth []float64) int {
	var space [8]float64
	return l.Rungs[rung].Prices.Choose(key, ids, l.urged(space[:0], l.Rungs[rung].Urge, ids, worth))
}

// streamWindow is how many of the latest rows a [Stream] finds its prices on.
const streamWindow = 2000

// Stream allocates rows that come in a random order, by a model that may still be
// learning. It finds prices on the latest rows, and never gets ahead of a limit.
type Stream struct {
	limits Constraints // with the budget for one row
	recent []Group
	prices Prices

	rows, due int
	given     map[string]float64
	spent     float64
}

// NewStream starts on limits that are meant for so many rows.
func NewStream(c Constraints, rows float64) *Stream {
	return &Stream{limits: c.Scaled(1 / rows), given: map[string]float64{}}
}

// Scaled returns the constraints for a multiple of the rows.
func (c Constraints) Scaled(by float64) Constraints {
	if c.Budget != nil {
		c.Budget = new(*c.Budget * by)
	}
	return c
}

// Choose returns the position of the next row's action. It keeps both lists.
func (s *Stream) Choose(ids []string, worth []float64) int {
	s.recent, s.rows = append(s.recent[max(len(s.recent)-streamWindow+1, 0):], Group{1, ids, worth}), s.rows+1
	if s.rows >= s.due {
		s.due = s.rows + min(s.rows/10+1, streamWindow)
		if m, err := Split(s.limits.Scaled(float64(len(s.recent))), s.recent); err == nil { // or else the next rows may leave more room
			s.prices = m.Prices
		}
	}
	open, rows := slices.Clone(worth), float64(s.rows)
	for i, id := range ids {
		share, capped := s.limits.Shares[id]
		cost := s.limits.Costs[id]
		if capped && s.given[id]+1 > share*rows || cost > 0 && s.limits.Budget != nil && s.spent+cost > *s.limits.Budget*rows {
			open[i] = math.Inf(-1)
		}
	}
	if !slices.ContainsFunc(open, func(w float64) bool { return !math.IsInf(w, -1) }) {
		open = worth
	}
	chosen := s.prices.Choose(uint64(s.rows)<<16, ids, open)
	s.given[ids[chosen]]++
	s.spent += s.limits.Costs[ids[chosen]]
	return chosen
}
