package accumulate

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/analysis/adjust"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Folding deals a sample's rows into folds by a hash of their cluster or, if they
// have none, of all that they hold. So any row of the log can later be scored by
// a model that has not seen it, wherever it lies and whether or not it was sampled.
//
// Rows that are alike in everything must not share a fold, or the fold would
// depend on the reward. Such copies are dealt at random, and each is then scored
// by all their folds in proportion, which adds up to the same.
type Folding struct {
	Seed uint64
	// Copies counts by fold the rows that the sample has more than once.
	Copies map[uint64][adjust.Folds]uint32

	seen map[uint64]uint64
}

func (f *Folding) key(r *Row) uint64 {
	if r.Cluster != 0 {
		return feature.Cross(f.Seed, r.Cluster)
	}
	key := hashItems(feature.Cross(f.Seed, uint64(r.Played)), r.Context.Items())
	for _, v := range r.Outcomes {
		key = feature.Cross(key, math.Float64bits(v))
	}
	return key
}

// Deal returns the fold of the sample's next row.
func (f *Folding) Deal(r *Row) int {
	if f.seen == nil {
		f.seen, f.Copies = map[uint64]uint64{}, map[uint64][adjust.Folds]uint32{}
	}
	key := f.key(r)
	earlier := f.seen[key]
	f.seen[key]++
	if earlier == 0 || r.Cluster != 0 {
		return int(key % adjust.Folds)
	}
	fold, copies := feature.Cross(key, earlier)%adjust.Folds, f.Copies[key]
	if earlier == 1 {
		copies[key%adjust.Folds]++
	}
	copies[fold]++
	f.Copies[key] = copies
	return int(fold)
}

// shares returns each fold's part in a row's score.
func (f *Folding) shares(r *Row) (shares [adjust.Folds]float64) {
	key := f.key(r)
	copies, repeated := f.Copies[key]
	if !repeated {
		shares[key%adjust.Folds] = 1
		return shares
	}
	total := 0.0
	for _, count := range copies {
		total += float64(count)
	}
	for fold, count := range copies {
		shares[fold] = float64(count) / total
	}
	return shares
}
