package forest

import (
	"math"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/expert"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// view is the forest's state in one context.
type view struct {
	forest  *Forest
	weights []float64
	point   point
	byArm   [FineByFeature][maxArms]running.Belief
	path    []*node
}

var views = sync.Pool{New: func() any { return new(view) }}

// View implements [expert.Expert].
func (f *Forest) View(context *encode.Context, weights []float64) expert.View {
	s, _ := views.Get().(*view)
	s.forest, s.weights = f, weights
	f.sample.place(&s.point, context.Values, false)
	for k := range FineByFeature {
		if weights[k] > 0 {
			s.scoreArms(k)
		}
	}
	return s
}

func (s *view) Close() {
	s.forest = nil
	views.Put(s)
}

// scoreArms sums over the trees of a kind, each of which scores all arms in one walk.
func (s *view) scoreArms(k Kind) {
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

func (s *view) Estimate(a *encode.Action, opinions []expert.Opinion) {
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
		opinions[k] = expert.Opinion{Mean: sum.Mean / trees, Deviation: k.shape().deviation * math.Sqrt(sum.Variance/trees), Known: true}
	}
}

func (s *view) sumByFeature(k Kind) (sum running.Belief) {
	overall := s.forest.totals[k.Fit()].Mean()
	for _, t := range s.forest.ensembles[k].trees {
		var mean float64
		mean, s.path = t.estimate(&s.point, 0, overall, s.path[:0])
		leaf := s.path[len(s.path)-1]
		sum.Add(running.Belief{Mean: mean, Variance: leaf.noise / (leaf.plays(0) + 1)}, 1)
	}
	return sum
}
