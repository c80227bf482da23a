package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/binning"
	"github.com/ballast-bandits/ballast/internal/logs"
)

const (
	// The test of balance looks at so many rows, and of the most played actions.
	balanceRows, balanceActions = 200_000, 32
	// falseAlarms is the share of sound logs that each check of a log may fail.
	falseAlarms = 0.002
)

// balance tests whether the context predicts the action better than the
// probabilities say it should. If they are right, and the context was known
// before deciding, an action's inverse probabilities average 1 on any set of
// contexts that offer it.
type balance struct {
	// unbalanced names the features that fail, the worst first.
	unbalanced []string
	// sortedBy names numbers that would fail only because the file is sorted.
	sortedBy []string
	features []featureBalance
}

type featureBalance struct {
	name string
	z    float64 // the greatest excess of an action on some of its bins, in standard errors
	// exclusive says that the action is all but absent from the other bins.
	exclusive bool
	// association is the share of the variance of the rewards' ranks that it explains.
	association float64
}

// mayHaveSteered reports whether a feature that seems to leak the reward may
// instead be a close forecast of it, which the choice went by. It is not if it
// is a copy of the reward, or is suspected only for its name or its zeros.
func (d *dataset) mayHaveSteered(f featureBalance) bool {
	mostlyZero := 2*d.survey.tail.NonZero() < d.survey.rows
	return f.exclusive || !mostlyZero && f.association > 0.9 && f.association < 0.999
}

// weightSums are those of one action's inverse probability w, on some rows.
type weightSums struct {
	offered, played float64 // Σ1 and Σw
	// Two estimates of the variance of Σw, of which each can be too low by luck.
	observed, expected float64 // Σ(w − 1)² and Σw(w − 1)
}

func (s weightSums) plus(sign float64, t weightSums) weightSums {
	return weightSums{s.offered + sign*t.offered, s.played + sign*t.played, s.observed + sign*t.observed, s.expected + sign*t.expected}
}

func (s weightSums) variance() float64 { return max(s.observed, s.expected) }

// excess returns by how many standard errors s has too many plays. Logged
// probabilities may be so small that most of an action's weight is never seen,
// so there too few plays elsewhere are no evidence.
func (s weightSums) excess(total weightSums, blind bool) float64 {
	ratio := total.played / total.offered
	if !blind {
		return (s.played - max(ratio, 1)*s.offered) / math.Sqrt(s.variance())
	}
	share, rest := s.offered/total.offered, total.plus(-1, s)
	// A small side that lacks plays also seems to vary less, so the pooled variance is a floor.
	variance := max((1-share)*(1-share)*s.variance()+share*share*rest.variance(), share*(1-share)*total.variance())
	return (s.played - ratio*s.offered) / math.Sqrt(variance)
}

func (d *dataset) testBalance(ctx context.Context) (*balance, error) {
	scheme, actions := d.bin(nil), min(len(d.fixed), balanceActions)
	if len(scheme.Columns) == 0 || actions < 2 {
		return new(balance), nil
	}
	sums, err := d.sumWeights(ctx, scheme, actions)
	if err != nil {
		return nil, err
	}
	b, associations, tests := new(balance), d.associations(scheme), 0
	for c := range scheme.Columns {
		f := testColumn(&scheme.Columns[c], sums[c], d.survey.blindRows == d.survey.rows && len(d.config.Strata) == 0)
		f.association = associations[c]
		b.features, tests = append(b.features, f), tests+2*actions*min(scheme.Columns[c].Bins(), 40)
	}
	slices.SortStableFunc(b.features, func(x, y featureBalance) int { return cmp.Compare(y.z, x.z) })
	limit := -distuv.UnitNormal.Quantile(falseAlarms / float64(tests))
	for _, f := range b.features {
		switch {
		case f.z < limit || slices.Contains(b.unbalanced, f.name):
		case d.survey.isSortedByAction() && slices.Contains(d.suspects.Serials, f.name):
			b.sortedBy = append(b.sortedBy, f.name)
		case slices.Contains(d.suspects.Leaks, f.name) && (d.survey.blindRows == 0 || !d.mayHaveSteered(f)):
			// An outcome differs between actions, and is hidden from the models.
		default:
			b.unbalanced = append(b.unbalanced, f.name)
		}
	}
	return b, nil
}

// sumWeights returns the sums by column, action and bin, over the first row of
// each unit.
func (d *dataset) sumWeights(ctx context.Context, scheme *binning.Scheme, actions int) ([][][]weightSums, error) {
	sums := make([][][]weightSums, len(scheme.Columns))
	for c := range sums {
		for range actions {
			sums[c] = append(sums[c], make([]weightSums, scheme.Columns[c].Bins()))
		}
	}
	return sums, d.each(ctx, balanceRows, func(e *logs.Event, at position) error {
		if !at.startsUnit {
			return nil
		}
		offer, bins, weight := d.survey.offer(e), scheme.Encode(e.Context), cmp.Or(e.Weight, 1)
		for i, action := range offer.tallies {
			if action == nil || action.fixed < 0 || action.fixed >= actions {
				continue
			}
			w := 0.0
			if i == offer.chosen {
				w = 1 / offer.probability
			}
			row := weightSums{weight, weight * w, weight * weight * (w - 1) * (w - 1), weight * weight * w * (w - 1)}
			for c, bin := range bins {
				cell := &sums[c][action.fixed][bin]
				*cell = cell.plus(1, row)
			}
		}
		return nil
	})
}

// testColumn tries each bin, all but each bin, and each side of each threshold.
func testColumn(column *binning.Column, byAction [][]weightSums, blind bool) featureBalance {
	f := featureBalance{name: column.Name}
	for _, bins := range byAction {
		var total, below weightSums
		for _, bin := range bins {
			total = total.plus(1, bin)
		}
		try := func(side weightSums) {
			rest := total.plus(-1, side)
			if min(side.offered, rest.offered) < 1e-6*total.offered {
				return
			}
			if z := side.excess(total, blind); z > f.z {
				f.z, f.exclusive = z, rest.played < 0.05*rest.offered && rest.offered > 0.1*total.offered
			}
		}
		for _, bin := range bins {
			try(bin)
			try(total.plus(-1, bin))
			if below = below.plus(1, bin); column.Ordered() {
				try(below)
				try(total.plus(-1, below))
			}
		}
	}
	return f
}

// associations returns, for each column, the share of the variance of the
// rewards' ranks that its bins explain: the adjusted R².
func (d *dataset) associations(scheme *binning.Scheme) []float64 {
	n := len(d.sample)
	sorted, ranks := make([]float64, n), make([]float64, n)
	for i := range sorted {
		sorted[i] = d.sample[i].Reward
	}
	slices.Sort(sorted)
	type cell struct{ rows, sum float64 }
	cells := make([][binning.MaxBins]cell, len(scheme.Columns))
	for i, e := range d.sample {
		first, _ := slices.BinarySearch(sorted, e.Reward)
		last, _ := slices.BinarySearch(sorted, math.Nextafter(e.Reward, math.Inf(1)))
		ranks[i] = float64(first + last - n)
		for c, bin := range scheme.Encode(e.Context) {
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

// likelyOutcomes names a few features that passed the test, but go with the
// reward. Those that also differ most between the actions come first.
func (b *balance) likelyOutcomes(hidden []string) (names []string) {
	const leastAssociation, most = 0.03, 3
	score := func(f featureBalance) float64 { return f.z * math.Sqrt(max(f.association, 0)) }
	for _, f := range slices.SortedStableFunc(slices.Values(b.features), func(x, y featureBalance) int { return cmp.Compare(score(y), score(x)) }) {
		if f.association > leastAssociation && len(names) < most && !slices.Contains(slices.Concat(b.unbalanced, hidden, names), f.name) {
			names = append(names, f.name)
		}
	}
	return names
}
