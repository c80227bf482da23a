package judge

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/binning"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
)

const (
	// The test of balance looks at so many of the most played actions.
	balanceActions = 32
	// falseAlarms is the share of sound logs that each check of a log may fail.
	falseAlarms = 0.002
)

// Screening is what a sample shows of whether a log's context can be trusted.
type Screening struct {
	// Unbalanced names the features that predict the action better than they
	// should, the worst first. Drifts says that the first is a time, or the rows' order.
	Unbalanced []string
	Drifts     bool
	// SortedBy names row numbers that do so only because the file is sorted.
	SortedBy []string
	// Hidden names the features that no model is shown, as they would bias it.
	Hidden []string
	// Suspects names a few others that go closely with the reward.
	Suspects []string
	// Biased names the policy that failed the check of the reward model, if one did.
	Biased string
}

// Distrusts reports whether some feature seems to follow from the action, or to
// have steered it unrecorded. Then nothing that is learned from the context can be trusted.
func (s Screening) Distrusts() bool { return len(s.Unbalanced) > 0 || s.Biased != "" }

// Balance tests whether the context predicts the action better than the
// probabilities say it should. If they are right, and the context was known
// before deciding, an action's inverse probabilities average 1 on any set of
// contexts that offer it.
type Balance struct {
	survey *accumulate.Survey
	sample []accumulate.Row
	scheme *binning.Scheme
	clocks []clock
	// sums are by column and then clock, by action and by bin.
	sums   [][][]accumulate.Weights
	bins   []uint8
	values []float64
}

// NewBalance chooses the sets of contexts to try, from a random sample of rows.
func NewBalance(survey *accumulate.Survey, sample []accumulate.Row) *Balance {
	contexts := make([]*feature.Set, len(sample))
	for i := range sample {
		contexts[i] = sample[i].Context
	}
	b := &Balance{survey: survey, sample: sample, scheme: binning.Fit(contexts, nil), clocks: clocksOf(sample, survey)}
	columns := len(b.scheme.Columns)
	b.sums, b.bins, b.values = make([][][]accumulate.Weights, columns+len(b.clocks)), make([]uint8, columns+len(b.clocks)), make([]float64, columns)
	for c := range b.sums {
		bins := clockBins
		if c < columns {
			bins = b.scheme.Columns[c].Bins()
		}
		for range min(len(survey.Fixed), balanceActions) {
			b.sums[c] = append(b.sums[c], make([]accumulate.Weights, bins))
		}
	}
	return b
}

// Add takes in a row. Only the first of each unit counts.
func (b *Balance) Add(r *accumulate.Row) {
	if !r.StartsUnit {
		return
	}
	columns := len(b.values)
	b.scheme.Read(r.Context, b.bins[:columns], b.values)
	for i := range b.clocks {
		b.bins[columns+i] = b.clocks[i].bin(r)
	}
	for a := range min(len(b.survey.Fixed), balanceActions) {
		if !r.Offer.Has(a) {
			continue
		}
		weights := r.Weights(a)
		for c, bin := range b.bins {
			cell := &b.sums[c][a][bin]
			*cell = cell.Plus(1, weights)
		}
	}
}

// imbalance is the test's finding on one feature.
type imbalance struct {
	name   string
	isTime bool
	z      float64 // the greatest excess of an action on some of its bins, in standard errors
	// exclusive says that the action is all but absent from the other bins.
	exclusive bool
	// association is the share of the variance of the rewards' ranks that it explains.
	association float64
}

// Screen concludes the test.
func (b *Balance) Screen(suspects logs.Suspects) Screening {
	outcomes := slices.Concat(suspects.Leaks, suspects.Echoes)
	s := Screening{Hidden: slices.Compact(slices.Sorted(slices.Values(slices.Concat(outcomes, suspects.Serials))))}
	if len(b.survey.Fixed) < 2 || len(b.sums) == 0 {
		return s
	}
	found, tests := b.test()
	limit := -distuv.UnitNormal.Quantile(falseAlarms / float64(tests))
	for _, f := range found {
		switch {
		case f.z < limit || slices.Contains(s.Unbalanced, f.name):
		case !f.isTime && b.survey.Runs <= len(b.survey.Actions) && slices.Contains(suspects.Serials, f.name):
			s.SortedBy = append(s.SortedBy, f.name)
		case !f.isTime && slices.Contains(outcomes, f.name) && (b.survey.BlindRows == 0 || !b.mayHaveSteered(f)):
			// An outcome differs between actions, and is hidden from the models.
		default:
			s.Drifts = s.Drifts || len(s.Unbalanced) == 0 && (f.isTime || slices.Contains(suspects.Serials, f.name))
			s.Unbalanced = append(s.Unbalanced, f.name)
		}
	}
	if len(s.Unbalanced) > 1 { // a feature's name says more than the order does
		s.Unbalanced = slices.DeleteFunc(s.Unbalanced, func(name string) bool { return name == rowOrder })
	}
	s.Suspects = likelyOutcomes(found, slices.Concat(s.Unbalanced, outcomes, suspects.IDs))
	return s
}

// test returns each feature's imbalance, the worst first, and about how many tests that took.
func (b *Balance) test() (found []imbalance, tests int) {
	blind := b.survey.BlindRows == b.survey.Rows && len(b.survey.Strata.Groups) == 0
	for c, association := range b.associations() {
		column := &b.scheme.Columns[c]
		f := testColumn(b.sums[c], column.Ordered(), blind)
		f.name, f.isTime, f.association = column.Name, timeName.MatchString(column.Name) && column.Bins() > clockBins, association
		found = append(found, f)
	}
	for i, clock := range b.clocks {
		f := testColumn(b.sums[len(b.values)+i], true, blind)
		f.name, f.isTime = clock.name, true
		found = append(found, f)
	}
	for _, byAction := range b.sums {
		tests += 2 * len(byAction) * min(len(byAction[0]), 40)
	}
	slices.SortStableFunc(found, func(x, y imbalance) int { return cmp.Compare(y.z, x.z) })
	return found, tests
}

// mayHaveSteered reports whether a feature that seems to leak the reward may
// instead be a close forecast of it, which the choice went by. It is not if it
// is a copy of the reward, or is suspected only for its name or its zeros.
func (b *Balance) mayHaveSteered(f imbalance) bool {
	zeros := 0
	for i := range b.sample {
		if b.sample[i].Reward == 0 {
			zeros++
		}
	}
	return f.exclusive || 2*zeros <= len(b.sample) && f.association > 0.9 && f.association < 0.999
}

// excess returns by how many standard errors some rows have too many plays. Logged
// probabilities may be so small that most of an action's weight is never seen,
// so there too few plays elsewhere are no evidence.
func excess(some, total accumulate.Weights, blind bool) float64 {
	ratio := total.Played / total.Offered
	if !blind {
		return (some.Played - max(ratio, 1)*some.Offered) / math.Sqrt(some.Variance())
	}
	share, rest := some.Offered/total.Offered, total.Plus(-1, some)
	// A small side that lacks plays also seems to vary less, so the pooled variance is a floor.
	variance := max((1-share)*(1-share)*some.Variance()+share*share*rest.Variance(), share*(1-share)*total.Variance())
	return (some.Played - ratio*some.Offered) / math.Sqrt(variance)
}

// testColumn tries each bin, all but each bin, and each side of each threshold.
func testColumn(byAction [][]accumulate.Weights, ordered, blind bool) (f imbalance) {
	for _, bins := range byAction {
		var total, below accumulate.Weights
		for _, bin := range bins {
			total = total.Plus(1, bin)
		}
		try := func(side accumulate.Weights) {
			rest := total.Plus(-1, side)
			if min(side.Offered, rest.Offered) < 1e-6*total.Offered {
				return
			}
			if z := excess(side, total, blind); z > f.z {
				f.z, f.exclusive = z, rest.Played < 0.05*rest.Offered && rest.Offered > 0.1*total.Offered
			}
		}
		for _, bin := range bins {
			try(bin)
			try(total.Plus(-1, bin))
			if ordered {
				below = below.Plus(1, bin)
				try(below)
				try(total.Plus(-1, below))
			}
		}
	}
	return f
}

// associations returns, for each column, the share of the variance of the
// rewards' ranks that its bins explain: the adjusted R².
func (b *Balance) associations() []float64 {
	n := len(b.sample)
	sorted, ranks := make([]float64, n), make([]float64, n)
	for i := range sorted {
		sorted[i] = b.sample[i].Reward
	}
	slices.Sort(sorted)
	type cell struct{ rows, sum float64 }
	cells := make([][binning.MaxBins]cell, len(b.scheme.Columns))
	for i := range b.sample {
		e := &b.sample[i]
		first, _ := slices.BinarySearch(sorted, e.Reward)
		last, _ := slices.BinarySearch(sorted, math.Nextafter(e.Reward, math.Inf(1)))
		ranks[i] = float64(first + last - n)
		for c, bin := range b.scheme.Encode(e.Context) {
			cells[c][bin] = cell{cells[c][bin].rows + 1, cells[c][bin].sum + ranks[i]}
		}
	}
	shares, variance := make([]float64, len(cells)), cmp.Or(stat.Variance(ranks, nil), 1)
	for c := range cells {
		unexplained, degrees := float64(n-1), float64(n)
		for _, bin := range cells[c] {
			if bin.rows > 0 {
				unexplained, degrees = unexplained-bin.sum*bin.sum/bin.rows/variance, degrees-1
			}
		}
		shares[c] = 1 - unexplained/max(degrees, 1)
	}
	return shares
}

// likelyOutcomes names a few features that go with the reward, but for those that
// are named already. Those that also differ most between the actions come first.
func likelyOutcomes(found []imbalance, named []string) (names []string) {
	const leastAssociation, most = 0.03, 3
	score := func(f imbalance) float64 { return f.z * math.Sqrt(max(f.association, 0)) }
	for _, f := range slices.SortedStableFunc(slices.Values(found), func(x, y imbalance) int { return cmp.Compare(score(y), score(x)) }) {
		if f.association > leastAssociation && len(names) < most && !slices.Contains(named, f.name) && !slices.Contains(names, f.name) {
			names = append(names, f.name)
		}
	}
	return names
}
