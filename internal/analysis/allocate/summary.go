package allocate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// keptOptions bounds a summary, for up to four limits. More get more in proportion.
const keptOptions = 1 << 17

// Summary is what one pass learns at a plan's prices: how many rows choose each
// kind, and a sample of the rows in which those nearest to choosing otherwise
// are likeliest. It does not depend on the order of merging.
type Summary struct {
	plan     *Plan
	capacity int // in options

	rows    int
	bound   []int // by kind, the rows that have no other option
	movable []int // by kind, the others
	least   []int // by kind, the rows for which it uses least of the suspected limits
	shards  map[uint64]uint64

	// kept has every row whose priority is below the threshold.
	kept      []keptRow
	options   int
	threshold float64

	charges, suspected []float64
	shard              shard
}

type keptRow struct {
	id uint64
	// priority is its lead times a uniform number. So its chance of being kept
	// is threshold ÷ lead, or 1.
	priority float64
	options  []option
}

// Summarize starts a pass over one shard. Each shard needs a seed of its own,
// and the same one in every pass.
func (p *Plan) Summarize(seed uint64) *Summary {
	l := p.layout
	s := &Summary{
		plan: p, capacity: keptOptions * max(l.limits, 4) / 4, threshold: math.Inf(1), shards: map[uint64]uint64{seed: 0},
		bound: make([]int, len(l.kinds)), movable: make([]int, len(l.kinds)), least: make([]int, len(l.kinds)),
		charges: l.charges(p.Prices), shard: shard{layout: l, seed: seed},
	}
	if p.Suspicion != nil {
		s.suspected = l.charges(p.Suspicion)
	}
	return s
}

// Add takes in the shard's next row, as [Chooser.Choose] does. It needs an action.
func (s *Summary) Add(ids []string, worth []float64) {
	id, options := s.shard.next(ids, worth)
	s.rows, s.shards[s.shard.seed] = s.rows+1, s.shard.fingerprint
	if s.suspected != nil {
		s.least[slices.MinFunc(options, func(a, b option) int { return cmp.Compare(s.suspected[a.kind], s.suspected[b.kind]) }).kind]++
	}
	if len(options) == 1 {
		s.bound[options[0].kind]++
		return
	}
	best, lead := s.favourite(options)
	s.movable[options[best].kind]++
	if priority := lead * uniform(^id+uint64(s.plan.Round)); priority < s.threshold {
		s.kept, s.options = append(s.kept, keptRow{id, priority, slices.Clone(options)}), s.options+len(options)
		if s.options > s.capacity*3/2 {
			s.trim()
		}
	}
}

// favourite is a row's choice and its lead. In the first pass the prices are no
// guide, so all leads count as 1.
func (s *Summary) favourite(options []option) (best int, lead float64) {
	best, lead = favourite(options, s.charges)
	if s.plan.Round == 0 {
		lead = 1
	}
	return best, lead
}

// trim sorts the kept rows, and drops those that do not fit.
func (s *Summary) trim() {
	slices.SortFunc(s.kept, func(a, b keptRow) int { return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.id, b.id)) })
	s.options = 0
	for i, row := range s.kept {
		if row.priority >= s.threshold || s.options+len(row.options) > s.capacity {
			s.threshold, s.kept = min(s.threshold, row.priority), slices.Delete(s.kept, i, len(s.kept))
			return
		}
		s.options += len(row.options)
	}
}

// Merge adds the summary of other shards at the same plan.
func (s *Summary) Merge(other *Summary) error {
	mine, errMine := s.plan.MarshalJSON()
	theirs, errTheirs := other.plan.MarshalJSON()
	if errMine != nil || errTheirs != nil || !slices.Equal(mine, theirs) {
		return errors.New("the summaries were made with different prices or limits")
	}
	for seed := range other.shards {
		if _, met := s.shards[seed]; met {
			return fmt.Errorf("two summaries are of the shard of seed %d", seed)
		}
	}
	maps.Copy(s.shards, other.shards)
	s.rows += other.rows
	for kind := range s.bound {
		s.bound[kind] += other.bound[kind]
		s.movable[kind] += other.movable[kind]
		s.least[kind] += other.least[kind]
	}
	s.kept, s.threshold = append(s.kept, other.kept...), min(s.threshold, other.threshold)
	s.trim()
	return nil
}

// Solve returns the next plan, or says which limits cannot all be met.
func (s *Summary) Solve() (*Plan, error) {
	s.trim()
	l, bounds := s.plan.layout, s.plan.layout.bounds(s.rows)
	if s.proves(bounds) {
		return nil, l.conflict(s.plan.Suspicion, s.rows)
	}
	if s.plan.Round >= maxRounds {
		return nil, fmt.Errorf("the prices did not settle in %d passes: check that each pass reads the same rows", maxRounds)
	}
	next := &Plan{state{Round: s.plan.Round + 1, Constraints: s.plan.Constraints}, l}
	// A row that lacks a millionth of its cost counts as paid for in the
	// programme. If that breaks the budget, a little is held back.
	for _, heldBack := range []float64{0, 10 * tolerance} {
		p := s.programme(slices.Clone(bounds), heldBack)
		proof, err := p.solve()
		switch {
		case err != nil:
			return nil, err
		case proof != nil && math.IsInf(s.threshold, 1):
			return nil, l.conflict(proof, s.rows)
		}
		next.Prices, next.Suspicion = p.prices, proof
		if proof != nil || !s.reaches(p.prices) {
			break
		}
		if counts, exceptions := s.outcome(p); l.fits(counts, bounds) {
			next.Settled, next.Exceptions, next.Shards = true, exceptions, s.shards
			break
		}
	}
	return next, nil
}

// proves reports whether the suspected limits are exceeded even when each row
// uses as little of them as it can.
func (s *Summary) proves(bounds []float64) bool {
	if s.suspected == nil {
		return false
	}
	least := 0.0
	for kind, rows := range s.least {
		least += float64(rows) * s.suspected[kind]
	}
	return least > floats.Dot(s.plan.Suspicion, bounds)*(1+1e-13)+tolerance
}

// programme weighs the kept rows so that they stand for all: each by the inverse
// of its chance, scaled so that the totals at the plan's prices are exact.
func (s *Summary) programme(bounds []float64, heldBack float64) *programme {
	l := s.plan.layout
	p := &programme{layout: l, room: bounds, prices: slices.Clone(s.plan.Prices), rows: make([]weightedRow, len(s.kept))}
	unseen, sampled := slices.Clone(s.movable), make([]float64, len(l.kinds))
	for i, row := range s.kept {
		best, lead := s.favourite(row.options)
		p.rows[i] = weightedRow{row.options, best, 1}
		if kind := row.options[best].kind; lead > s.threshold {
			p.rows[i].weight = -lead
			sampled[kind] += lead
		} else {
			unseen[kind]--
		}
	}
	for i, row := range p.rows {
		if kind := row.options[row.key].kind; row.weight < 0 {
			p.rows[i].weight *= -float64(unseen[kind]) / sampled[kind]
		}
	}
	for kind := range l.kinds {
		l.use(p.room, kind, -float64(s.bound[kind]+s.movable[kind]))
	}
	if l.unit > 0 {
		p.room[l.limits-1] -= heldBack
	}
	return p
}

// reaches reports whether every row that would choose otherwise at these prices is kept.
func (s *Summary) reaches(prices []float64) bool {
	if math.IsInf(s.threshold, 1) || slices.Equal(prices, s.plan.Prices) {
		return true
	}
	moves := s.plan.layout.charges(prices)
	rounding := 1e-15 * max(floats.Max(moves), floats.Max(s.charges))
	floats.Sub(moves, s.charges)
	return s.plan.Round > 0 && floats.Max(moves)-floats.Min(moves)+rounding < 0.99*s.threshold
}

// outcome returns how many rows get each kind under a solved programme, and the
// rows whose choice its prices do not tell.
func (s *Summary) outcome(p *programme) (counts []int, exceptions map[uint64]int32) {
	counts, exceptions = slices.Clone(s.movable), map[uint64]int32{}
	for kind, rows := range s.bound {
		counts[kind] += rows
	}
	charges := s.plan.layout.charges(p.prices)
	for i, chosen := range p.choices() {
		row := s.kept[i]
		before, _ := favourite(row.options, s.charges)
		counts[row.options[before].kind]--
		counts[row.options[chosen].kind]++
		if told, _ := favourite(row.options, charges); told != chosen {
			exceptions[row.id] = row.options[chosen].kind
		}
	}
	return counts, exceptions
}
