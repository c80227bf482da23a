package policytree

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/analysis/binning"
)

// tally is the sums over a group of rows.
type tally struct {
	rows            int
	weight, squares float64 // the latter of the contrasts
	contrasts       []float64
}

func (t *tally) add(other *tally) {
	t.rows, t.weight, t.squares = t.rows+other.rows, t.weight+other.weight, t.squares+other.squares
	floats.Add(t.contrasts, other.contrasts)
}

// histogram is a node's rows by their bin in one column.
type histogram struct {
	column  int
	bins    []tally
	total   tally
	minLeaf int
}

func (g *grower) histogram(column int, rows []int) *histogram {
	t := g.firm
	h := &histogram{column: column, bins: make([]tally, g.scheme.Columns[column].Bins()), minLeaf: g.minLeaf}
	h.total.contrasts = make([]float64, t.actions)
	for bin := range h.bins {
		h.bins[bin].contrasts = make([]float64, t.actions)
	}
	for _, i := range rows {
		b := &h.bins[t.rows[i].Bins[column]]
		b.rows, b.weight = b.rows+1, b.weight+t.weight(i)
		for a, contrast := range t.of(i) {
			b.contrasts[a] += contrast
			b.squares += contrast * contrast
		}
	}
	for bin := range h.bins {
		h.total.add(&h.bins[bin])
	}
	return h
}

func (h *histogram) sum(bins binning.Set) *tally {
	side := &tally{contrasts: make([]float64, len(h.total.contrasts))}
	for bin := range h.bins {
		if bins.Has(bin) {
			side.add(&h.bins[bin])
		}
	}
	return side
}

// evidence compares one side's mean contrasts with the other's. It takes the
// greater of the pooled variance and the sides' own, so that neither a side with
// a few huge scores nor one that happens to lack them seems to stand out.
func (h *histogram) evidence(side *tally) float64 {
	all := &h.total
	if min(side.rows, all.rows-side.rows) < h.minLeaf {
		return 0
	}
	weight, otherWeight, distance := side.weight, all.weight-side.weight, 0.0
	for a, contrast := range side.contrasts {
		gap := contrast/weight - (all.contrasts[a]-contrast)/otherWeight
		distance += gap * gap
	}
	pooled := all.squares / all.weight * (1/weight + 1/otherWeight)
	own := side.squares/(weight*weight) + (all.squares-side.squares)/(otherWeight*otherWeight)
	return distance / cmp.Or(max(pooled, own), 1)
}

// thresholds calls visit with each split of an ordered column, and the sums of
// its side yes. Rows that lack the number may go to either side.
func (h *histogram) thresholds(visit func(bins binning.Set, side *tally)) {
	starts := []binning.Set{{}}
	if h.bins[0].rows > 0 {
		starts = append(starts, binning.Set{}.With(0))
	}
	for _, bins := range starts {
		side := h.sum(bins)
		for bin := len(h.bins) - 1; bin > 0; bin-- {
			side.add(&h.bins[bin])
			bins = bins.With(bin)
			if h.bins[bin].rows > 0 {
				visit(bins, side)
			}
		}
	}
}

// best returns the split with the most evidence.
func (h *histogram) best(ordered bool) split {
	best := split{column: h.column}
	consider := func(bins binning.Set, side *tally) {
		if evidence := h.evidence(side); evidence > best.evidence {
			best.bins, best.evidence = bins, evidence
		}
	}
	if ordered {
		h.thresholds(consider)
		return best
	}
	// A category joins the set only if it adds more evidence than chance would.
	const chance = 2
	for chosen := best; ; chosen = best {
		for bin := 1; bin < len(h.bins); bin++ {
			consider(chosen.bins.With(bin), h.sum(chosen.bins.With(bin)))
		}
		if best.evidence <= chosen.evidence+chance {
			return chosen
		}
	}
}

// even returns a split that puts about half of the rows on each side.
func (h *histogram) even() split {
	best, least := split{column: h.column}, math.MaxInt
	h.thresholds(func(bins binning.Set, side *tally) {
		if larger := max(side.rows, h.total.rows-side.rows); larger < least && !bins.Has(0) {
			best.bins, best.evidence, least = bins, h.evidence(side), larger
		}
	})
	return best
}
