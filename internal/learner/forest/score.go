package forest

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// Scorer holds the working space for scoring actions, which only reads the
// forest. Its zero value is ready.
type Scorer struct {
	forest  *Forest
	weights [Kinds]float64
	point   point
	byArm   [FineByFeature][maxArms]running.Belief
	path    []*node
}

// Start sets the forest and the context of the estimates that follow. Only the
// kinds that have a weight are scored.
func (s *Scorer) Start(f *Forest, weights [Kinds]float64, context []encode.Value) {
	s.forest, s.weights = f, weights
	f.sample.place(&s.point, context, false)
	for k := range FineByFeature {
		if weights[k] > 0 {
			s.scoreArms(k)
		}
	}
}

// scoreArms sums over the trees of a kind, each of which scores all arms in one walk.
func (s *Scorer) scoreArms(k Kind) {
	f := s.forest
	sums, overall := s.byArm[k][:len(f.sample.arms.Keys)], f.totals[k.Fit()].Mean()
	clear(sums)
	var means, noises [maxArms]float64
	for _, t := range f.ensembles[k].trees {
		for arm := range sums {
			means[arm], noises[arm] = overall, t[0].noise
		}
		leaf := t.estimateAll(&s.point, &means, &noises)
		for arm := range sums {
			noise := ownNoiseShare*noises[arm] + (1-ownNoiseShare)*leaf.noise
			sums[arm].Add(running.Belief{Mean: means[arm], Variance: noise / (leaf.plays(int32(arm)) + 1)}, 1)
		}
	}
}

// Estimate scores one action.
func (s *Scorer) Estimate(a *encode.Action) (estimates Estimates) {
	f := s.forest
	arm := f.sample.armOf(a.Identity)
	if slices.Max(s.weights[FineByFeature:]) > 0 {
		f.sample.place(&s.point, a.Values, true)
	}
	for k := range Kinds {
		trees := float64(len(f.ensembles[k].trees))
		var sum running.Belief
		switch {
		case !(s.weights[k] > 0) || trees == 0 || k.byArm() && arm == noArm:
			continue
		case k.byArm():
			sum = s.byArm[k][arm]
		default:
			sum = s.sumByFeature(k)
		}
		estimates[k] = Estimate{sum.Mean / trees, k.shape().deviation * math.Sqrt(sum.Variance/trees), true}
	}
	return estimates
}

func (s *Scorer) sumByFeature(k Kind) (sum running.Belief) {
	overall := s.forest.totals[k.Fit()].Mean()
	for _, t := range s.forest.ensembles[k].trees {
		var mean float64
		mean, s.path = t.estimate(&s.point, 0, overall, s.path[:0])
		leaf := s.path[len(s.path)-1]
		sum.Add(running.Belief{Mean: mean, Variance: leaf.noise / (leaf.plays(0) + 1)}, 1)
	}
	return sum
}
