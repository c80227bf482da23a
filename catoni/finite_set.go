package catoni

import (
	"math"
	"math/rand/v2"
	"slices"
)

// finiteSet is a Set over points that list the value of each function.
type finiteSet struct {
	lambda float64
	// distances[f][g] is V(f, g), for g < f. It is nil before the first sample.
	distances [][]float64
	all       []int
	members   []int // in rising order
	// tracked are the functions that may be asked about again: all of them, or
	// the members once the set is known to be nested.
	tracked  []int
	estimate int
	fitted   bool
}

func (s *finiteSet) Add(x []float64, weight float64) {
	if s.distances == nil {
		for f := range x {
			s.distances = append(s.distances, make([]float64, f))
			s.all = append(s.all, f)
		}
		s.members, s.tracked = s.all, s.all
	}
	for i, f := range s.tracked {
		row, value := s.distances[f], x[f]
		for _, g := range s.tracked[:i] {
			row[g] += weight * square(value-x[g])
		}
	}
}

func (s *finiteSet) distance(f, g int) float64 {
	if f == g {
		return 0
	}
	return s.distances[max(f, g)][min(f, g)]
}

func (s *finiteSet) Coefficient(x []float64, wholeClass bool) float64 {
	if s.distances == nil {
		return (slices.Max(x) - slices.Min(x)) / math.Sqrt(s.lambda)
	}
	among := s.members
	if wholeClass {
		among = s.all
	}
	best, lambda := 0.0, s.lambda
	for i, f := range among {
		row, value := s.distances[f], x[f]
		for _, g := range among[:i] {
			if gap := square(value - x[g]); gap > best*(row[g]+lambda) {
				best = gap / (row[g] + lambda)
			}
		}
	}
	return math.Sqrt(best)
}

func (s *finiteSet) Estimate(x []float64) float64 {
	if s.fitted {
		return x[s.estimate]
	}
	mean := 0.0
	for _, value := range x {
		mean += value / float64(len(x))
	}
	return mean
}

func (s *finiteSet) Extreme(x []float64, sign float64) float64 {
	if s.distances == nil {
		return max(sign*slices.Max(x), sign*slices.Min(x))
	}
	best := math.Inf(-1)
	for _, f := range s.members {
		best = max(best, sign*x[f])
	}
	return best
}

func (s *finiteSet) Fit(problem *Problem) float64 {
	among := s.all
	if problem.Nested {
		among = s.members
	}
	var worst float64
	s.estimate, worst = minMax(problem, among, s.estimate)
	s.fitted = true
	s.members = slices.DeleteFunc(slices.Clone(among), func(f int) bool {
		return s.distance(f, s.estimate) > problem.SquaredRadius
	})
	if problem.Nested {
		s.tracked = s.members
	}
	return worst
}

// minMax solves the problem exactly over the functions among, which include
// the last estimate. It returns the estimate and its worst loss, or Enough if
// that is greater.
//
// Contenders are tried in random order, and the first of equals wins. Most fall
// at once to a strong rival, which shows them to be worse than the last estimate
// or than the best contender so far.
func minMax(problem *Problem, among []int, last int) (estimate int, worst float64) {
	values := make([][]float64, len(problem.Points[0]))
	for _, f := range among {
		values[f] = make([]float64, len(problem.Points))
	}
	for i, x := range problem.Points {
		for _, f := range among {
			values[f][i] = x[f]
		}
	}

	rivals := slices.Clone(among)
	promote := func(i int) {
		rival := rivals[i]
		copy(rivals[1:], rivals[:i])
		rivals[0] = rival
	}
	// worstLoss gives up, with an infinite loss, once that is above the limit.
	worstLoss := func(f int, limit float64) float64 {
		loss := problem.Enough
		for i, g := range rivals {
			if pair := problem.pair(values[f], values[g]); pair.exceeds(loss) {
				promote(i)
				if limit == loss || limit < math.Inf(1) && pair.exceeds(limit) {
					return math.Inf(1)
				}
				loss = max(loss, pair.loss())
			}
		}
		return loss
	}

	contenders := slices.Clone(among)
	rand.New(rand.NewPCG(problem.Seed, 0)).Shuffle(len(contenders), func(i, j int) {
		contenders[i], contenders[j] = contenders[j], contenders[i]
	})
	lastLoss := worstLoss(last, math.Inf(1))
	promote(slices.Index(rivals, last))
	estimate, worst = last, math.Inf(1)
	for _, f := range contenders {
		loss := lastLoss
		if f != last {
			loss = worstLoss(f, min(worst, lastLoss))
		}
		if loss < worst {
			estimate, worst = f, loss
		}
		if worst == problem.Enough {
			break
		}
	}
	return estimate, worst
}
