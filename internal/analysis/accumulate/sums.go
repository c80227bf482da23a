package accumulate

import (
	"errors"
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

const (
	// splitActions is how many of the most played actions have their shares checked,
	// and slotActions how many are scored within each slot.
	splitActions, slotActions = 64, 20
	// watchedClusters is how many clusters are remembered, to notice a split one.
	watchedClusters = 1024
)

// Sums are all that is kept of some rows.
type Sums struct {
	Rows, Units, BlindRows int
	// Strangers counts the rows whose action the survey did not meet.
	Strangers int
	Weight    float64
	Tail      stats.TailSketch
	Rewards   Rewards
	// NonZero counts, for each outcome, the values that are not 0.
	NonZero []int
	// Plain and Adjusted are the squares of each unit's residual: from its
	// action's mean reward, and from that with what the context adds. How an action's
	// effect varies is noise in a lift either way, so it is not taken out.
	Plain, Adjusted float64

	Policies []PolicySums
	Pairs    []Measure
	// Personal compares the model's favourite for each row with its fold's rival.
	Personal Measure
	// Split has each action's weights on the first row of each unit, where that
	// has a logged probability.
	Split []Weights
	// Slots has the sums of each slot, if the rows are slots of slates.
	Slots map[int]*Sums
	// Clusters are the least of the clusters' hashes, in order.
	Clusters []uint64

	// Of the open unit.
	open            bool
	plain, adjusted float64
	slots           []*Sums
}

// NewSums returns the sums of no rows.
func (d *Design) NewSums() *Sums {
	s := d.newSums(true)
	s.Split, s.Slots = make([]Weights, min(len(d.Survey.Fixed), splitActions)), map[int]*Sums{}
	return s
}

func (d *Design) newSums(whole bool) *Sums {
	s := &Sums{NonZero: make([]int, len(d.Outcomes)), Personal: d.NewMeasure()}
	s.Personal.Estimator = stats.CatoniDR
	for _, p := range d.Policies {
		sums := d.NewPolicySums()
		for o := 0; o < len(d.Models) && whole && (p.IsPaired() || p.Kind == Uniform); o++ {
			sums.Checks = append(sums.Checks, stats.NewComparison(d.Models[o].Mean))
		}
		s.Policies = append(s.Policies, sums)
	}
	for range d.Pairs {
		s.Pairs = append(s.Pairs, d.NewMeasure())
	}
	return s
}

// Add takes in a scored row. Those of a cluster must come together, and
// [Sums.EndUnit] must follow the last row of all.
func (s *Sums) Add(d *Design, r *Row) {
	if r.StartsUnit {
		s.EndUnit()
		s.startUnit(r)
	}
	s.add(d, r, len(d.Survey.Fixed))
	if len(d.Survey.Fixed) > 0 {
		s.Personal.Add(d, r, r.personal, r.rival)
	}
	number, ok := slate.Of(r.Context.Items())
	if !ok {
		return
	}
	if s.Slots[number] == nil {
		s.Slots[number] = d.newSums(false)
	}
	if slot := s.Slots[number]; !slot.open {
		s.slots = append(s.slots, slot)
	}
	s.Slots[number].add(d, r, slotActions)
}

func (s *Sums) startUnit(r *Row) {
	for a := range s.Split {
		if r.Probability > 0 && r.Offer.has[a] {
			s.Split[a] = s.Split[a].Plus(1, r.Weights(a))
		}
	}
	if r.Cluster != 0 && r.Cluster != feature.Mix(uint64(r.Line)) { // a slate with no unit is known only by its line
		s.watch(r.Cluster)
	}
}

// watch reports whether the cluster was among the watched already.
func (s *Sums) watch(cluster uint64) (seen bool) {
	at, seen := slices.BinarySearch(s.Clusters, cluster)
	if !seen && at < watchedClusters {
		s.Clusters = slices.Insert(s.Clusters[:min(len(s.Clusters), watchedClusters-1)], at, cluster)
	}
	return seen
}

// add scores the first so many fixed actions, and every other policy.
func (s *Sums) add(d *Design, r *Row, fixed int) {
	s.describe(d, r)
	baseline := d.Play(r, d.Baseline)
	for i, p := range d.Policies {
		if p.Kind != Fixed || p.Index < fixed || i == d.Baseline {
			s.Policies[i].Add(d, r, d.Play(r, i), baseline)
		}
	}
	for i, pair := range d.Pairs {
		s.Pairs[i].Add(d, r, d.Play(r, pair[0]), d.Play(r, pair[1]))
	}
}

func (s *Sums) describe(d *Design, r *Row) {
	s.Rows, s.Weight, s.open = s.Rows+1, s.Weight+r.Weight, true
	s.Tail.Add(r.Reward, r.Line)
	s.Rewards.Add(r.Reward)
	if r.Probability == 0 {
		s.BlindRows++
	}
	for o, v := range r.Outcomes {
		if v != 0 {
			s.NonZero[o]++
		}
	}
	if r.Chosen < 0 {
		s.Strangers++
	}
	plain := d.Models[0].Mean
	if a := r.action; a != nil && a.Played >= stats.MinEffectiveRows {
		plain = a.Total / float64(a.Played)
	}
	s.plain += r.Weight * (r.Reward - plain)
	s.adjusted += r.Weight * (r.Reward - r.Predicted(len(d.Survey.Fixed))[0] - d.Models[0].Level(r.Played) + d.Cost(r.Played))
}

// EndUnit ends the open unit, if there is one.
func (s *Sums) EndUnit() {
	if !s.open {
		return
	}
	s.Units, s.Plain, s.Adjusted = s.Units+1, s.Plain+s.plain*s.plain, s.Adjusted+s.adjusted*s.adjusted
	for i := range s.Policies {
		s.Policies[i].EndUnit()
	}
	for i := range s.Pairs {
		s.Pairs[i].EndUnit()
	}
	s.Personal.EndUnit()
	for _, slot := range s.slots {
		slot.EndUnit()
	}
	s.open, s.plain, s.adjusted, s.slots = false, 0, 0, s.slots[:0]
}

// Merge takes in the sums of other rows, by the same design. It fails if it sees
// that the two share a cluster, whose parts would pass for independent.
func (s *Sums) Merge(d *Design, other *Sums) error {
	if slices.ContainsFunc(other.Clusters, s.watch) {
		return errors.New("the rows of one cluster are in two shards: partition the log by its clusters")
	}
	s.Rows, s.Units, s.BlindRows, s.Strangers = s.Rows+other.Rows, s.Units+other.Units, s.BlindRows+other.BlindRows, s.Strangers+other.Strangers
	s.Weight, s.Plain, s.Adjusted = s.Weight+other.Weight, s.Plain+other.Plain, s.Adjusted+other.Adjusted
	s.Tail.Merge(&other.Tail)
	s.Rewards.Merge(other.Rewards)
	s.Personal.Merge(&other.Personal)
	for o, count := range other.NonZero {
		s.NonZero[o] += count
	}
	for i := range s.Policies {
		s.Policies[i].merge(&other.Policies[i])
	}
	for i := range s.Pairs {
		s.Pairs[i].Merge(&other.Pairs[i])
	}
	for a, weights := range other.Split {
		s.Split[a] = s.Split[a].Plus(1, weights)
	}
	for _, number := range slices.Sorted(maps.Keys(other.Slots)) {
		if s.Slots[number] == nil {
			s.Slots[number] = d.newSums(false)
		}
		_ = s.Slots[number].Merge(d, other.Slots[number]) // a slot watches no clusters
	}
	return nil
}

// TakeLearners fills in what only the sample's sums have: all that bears on a
// policy that learned from it.
func (s *Sums) TakeLearners(d *Design, sample *Sums) {
	learns := func(policy int) bool { return d.Policies[policy].Kind == Learner }
	for i := range s.Policies {
		if learns(i) {
			s.Policies[i] = sample.Policies[i]
		}
	}
	for i, pair := range d.Pairs {
		if learns(pair[0]) || learns(pair[1]) {
			s.Pairs[i] = sample.Pairs[i]
		}
	}
	for number, slot := range s.Slots {
		if sampled := sample.Slots[number]; sampled != nil {
			slot.TakeLearners(d, sampled)
		}
	}
}
