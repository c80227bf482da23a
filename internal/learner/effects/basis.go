package effects

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const (
	warmupEvents = 200 // that choose the basis
	maxFeatures  = 12
	maxKept      = 64 // of a warm-up event's features
	knots        = 9

	// The terms are 1, the size, each feature, each feature times the size, and
	// each action's estimate less the mean of them all.
	sizeTerm, firstFeature = 1, 2
	maxWidth               = firstFeature + 2*maxFeatures + MaxActions
)

// sample is an event of the warm-up.
type sample struct {
	keys   []uint64
	values []float64
	reward float64
	tag    int64
}

// basis turns a context and its estimates into terms. It follows any change of
// the rewards' or a feature's unit, origin or sign.
type basis struct {
	// Sizes are measured from the origin, where the rewards' short tail ends, in
	// the unit, which is the distance from there to their mean.
	origin, unit float64
	noise        float64 // their variance, in that unit
	features     []scale // in order of key
}

// scale turns a number into about its rank, from -1 to 1, and a category into 1.
type scale struct {
	key       uint64
	quantiles []float64 // nil for a feature that has one value
}

func (l *Layer) warm(e Event) {
	s := sample{reward: e.Reward, tag: e.Tag}
	for _, item := range e.Context[:min(len(e.Context), maxKept)] {
		s.keys, s.values = append(s.keys, item.Key), append(s.values, item.Value)
	}
	l.warmup = append(l.warmup, s)
	if len(l.warmup) < warmupEvents {
		return
	}
	b := newBasis(l.warmup)
	l.warmup = nil
	if b.unit == 0 || len(b.features) == 0 { // there is nothing to rank yet
		return
	}
	l.basis = b
	width := l.width()
	l.usual = make([]float64, width)
	for range l.ids {
		l.sums = append(l.sums, sums{make([]float64, width*width), make([]float64, width)})
	}
}

func (l *Layer) width() int { return firstFeature + 2*len(l.basis.features) + len(l.ids) }

func newBasis(samples []sample) (b basis) {
	var rewards []float64
	values := map[uint64][]float64{}
	for _, s := range samples {
		rewards = append(rewards, s.reward)
		for i, key := range s.keys {
			values[key] = append(values[key], s.values[i])
		}
	}
	slices.Sort(rewards)
	rewards = rewards[2 : len(rewards)-2] // which no one wild reward can spoil
	low, high := meanOf(rewards[:5]), meanOf(rewards[len(rewards)-5:])
	mean, variance := meanOf(rewards), 0.0
	for _, reward := range rewards {
		variance += (reward - mean) * (reward - mean) / float64(len(rewards)-1)
	}
	b.origin = low
	if high-mean < mean-low {
		b.origin = high
	}
	if unit := mean - b.origin; math.Abs(unit) > 1e-9*math.Abs(mean) && variance > 0 {
		b.unit, b.noise = unit, variance/unit/unit
	}
	// The most frequent features, of those that tell contexts apart.
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(key uint64) bool {
		seen := values[key]
		return len(seen) < 2*knots || len(seen) == len(samples) && floats.Min(seen) == floats.Max(seen)
	})
	slices.SortStableFunc(keys, func(x, y uint64) int { return len(values[y]) - len(values[x]) })
	for _, key := range slices.Sorted(slices.Values(keys[:min(len(keys), maxFeatures)])) {
		s, seen := scale{key: key}, slices.Sorted(slices.Values(values[key]))
		for k := 0; k < knots && seen[0] < seen[len(seen)-1]; k++ {
			s.quantiles = append(s.quantiles, middle(seen[k*len(seen)/knots:(k+1)*len(seen)/knots]))
		}
		b.features = append(b.features, s)
	}
	return b
}

// meanOf adds in order. gonum's sum rounds by the slice's address, which would let replicas differ.
func meanOf(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// middle returns the mean of the two central values of a sorted list, so as to keep no one event's.
func middle(sorted []float64) float64 {
	return sorted[max(len(sorted)/2-1, 0)]/2 + sorted[len(sorted)/2]/2
}

func (s scale) of(value float64) float64 {
	if len(s.quantiles) == 0 {
		return 1
	}
	rank := 0.0
	for k, high := range s.quantiles[1:] {
		switch low := s.quantiles[k]; {
		case low < high:
			rank += min(max((value-low)/(high-low), 0), 1)
		case value == low:
			rank += 0.5
		case value > low:
			rank++
		}
	}
	return 2*rank/(knots-1) - 1
}

// terms appends those of a context, in which the model has these estimates.
func (b *basis) terms(terms []float64, context []feature.Item, means []float64) []float64 {
	const leastSize, largest = 0.05, 1000
	level := meanOf(means)
	size := min(max((level-b.origin)/b.unit, leastSize), largest)
	terms = append(terms, 1, size)
	for _, s := range b.features {
		value := 0.0
		if i, ok := slices.BinarySearchFunc(context, s.key, func(item feature.Item, key uint64) int { return cmp.Compare(item.Key, key) }); ok {
			value = s.of(context[i].Value)
		}
		terms = append(terms, value)
	}
	for i := range b.features {
		terms = append(terms, size*terms[firstFeature+i])
	}
	for _, mean := range means {
		terms = append(terms, min(max((mean-level)/b.unit, -largest), largest))
	}
	return terms
}
