package catoni

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

const (
	// A whole ball has many more summits than a neighbourhood.
	ballTurns, neighbourhoodTurns = 16, 3

	descentSteps = 24
	ascentSteps  = 12
	probesInSet  = 8
	// A search for rivals climbs from this many sets of probes. It takes the most
	// when a small sample holds an outlier, which is when the loss has many summits.
	leastProbeSets, mostProbeSets = 3, 24
	thoroughSamples               = 64
	// searchTolerance is the loss, as a share of β², that is not worth chasing.
	searchTolerance = 1e-3
)

// search solves a Problem over a region of parameters. The loss is
// neither convex in the estimate nor concave in the rival, so both searches are
// local. Steps are measured in V, which makes a step of rate 1 Newton's for
// least squares.
type search struct {
	problem          *Problem
	surface          surface
	region           region
	random           *rand.Rand
	turns, probeSets int
}

// newSearch returns a search that takes at most so many turns.
func newSearch(problem *Problem, on surface, within region, turns int) *search {
	return &search{problem: problem, surface: on, region: within, turns: turns, random: rand.New(rand.NewPCG(problem.Seed, 0))}
}

// line is a function's parameters, with its values on the samples.
type line struct {
	theta, values []float64
}

func (s *search) line(theta []float64) line { return line{theta, s.surface.values(theta)} }

// solve starts from the Huber fit, and then takes turns: it finds the strongest
// rivals of one function, and the best answer to all the rivals so far. It
// stops once a function has twice been the best and met no stronger rival.
func (s *search) solve(huberFit []float64) (estimate []float64, worst float64) {
	f := s.line(huberFit)
	s.probeSets = 1
	if s.turns == ballTurns {
		s.probeSets = s.effort(f)
	}
	var tried, rivals []line
	best, expected, settled := f, math.Inf(-1), 0
	for range s.turns {
		tried, rivals = append(tried, f), append(rivals, s.challengers(f, rivals)...)
		if _, loss := s.strongest(f, rivals); loss > expected+s.tolerance() {
			settled = 0
		}
		best, worst = s.safest(tried, rivals)
		if worst <= max(s.problem.Enough, s.tolerance()) {
			break
		}
		start, _ := s.safest(slices.Concat([]line{best}, rivals, s.probes(best)), rivals)
		f, expected = s.answer(start, rivals)
		if expected >= worst-s.tolerance() {
			f, expected, settled = best, worst, settled+1
			if settled > 1 {
				break
			}
		}
	}
	return best.theta, max(worst, 0)
}

// effort returns the number of probe sets, given a robust fit. An outlier is a
// residual of ten times the median that could move least squares by β.
func (s *search) effort(fit line) int {
	p := s.problem
	sizes := make([]float64, len(p.Rewards))
	for i, y := range p.Rewards {
		sizes[i] = math.Abs(y - fit.values[i])
	}
	median := slices.Sorted(slices.Values(sizes))[len(sizes)/2]
	for i, size := range sizes {
		if size > 10*median && size*math.Sqrt(p.Weights[i]) > p.reach {
			return max(leastProbeSets, min(mostProbeSets, mostProbeSets*thoroughSamples/len(sizes)))
		}
	}
	return leastProbeSets
}

// safest returns the contender whose greatest loss against the rivals is least.
func (s *search) safest(contenders, rivals []line) (best line, least float64) {
	best, least = contenders[0], math.Inf(1)
	for i, f := range contenders {
		beaten := func(g line) bool { return s.problem.pair(f.values, g.values).exceeds(least) }
		if i > 0 && slices.ContainsFunc(rivals, beaten) {
			continue
		}
		if _, loss := s.strongest(f, rivals); loss < least {
			best, least = f, loss
		}
	}
	return best, least
}

// answer lowers f's greatest loss against the rivals by subgradient steps. Each
// goes as far as would reach a target if the loss were straight, and the target
// is brought nearer whenever a step fails.
func (s *search) answer(f line, rivals []line) (line, float64) {
	rival, loss := s.strongest(f, rivals)
	best, least, gain := f, loss, loss/2
	for step := 0; step < descentSteps && gain > s.tolerance()/4; step++ {
		byF, _ := s.problem.slopes(f.values, rival.values)
		gradient := s.gradient(f, byF)
		f = s.move(f, gradient, -min(1, (loss-least+gain)/s.region.promise(gradient, 1)))
		rival, loss = s.strongest(f, rivals)
		if loss < least {
			best, least = f, loss
		} else {
			gain *= 0.7
		}
	}
	return best, least
}

// strongest returns the rival against which f's loss is greatest.
func (s *search) strongest(f line, rivals []line) (rival line, loss float64) {
	rival, loss = f, math.Inf(-1)
	for _, g := range rivals {
		if next := s.problem.Loss(f.values, g.values, loss); next > loss {
			rival, loss = g, next
		}
	}
	return rival, loss
}

func (s *search) tolerance() float64 { return searchTolerance * square(s.problem.reach) }

// challengers climbs from f itself, from the best of the earlier rivals, and
// from the best of each of a few sets of probes. It returns the summits that
// beat what came before.
func (s *search) challengers(f line, earlier []line) []line {
	rival, worst := s.climb(f, f, 0)
	found := []line{rival}
	for i := range 1 + s.probeSets {
		starts := earlier
		if i > 0 || len(starts) == 0 {
			starts = s.probes(f)
		}
		start, loss := s.strongest(f, starts)
		rival, loss = s.climb(f, start, loss)
		if loss > worst+s.tolerance()/4 {
			found, worst = append(found, rival), loss
		}
	}
	return found
}

// probes returns functions in random directions from f, from β/16 to 8β away.
func (s *search) probes(f line) []line {
	probes := make([]line, probesInSet)
	pull := make([]float64, len(f.theta))
	for i := range probes {
		for axis := range pull {
			pull[axis] = s.random.NormFloat64()
		}
		s.region.scatter(pull, f.theta)
		distance := s.problem.reach * math.Exp2(7*s.random.Float64()-4)
		probes[i] = s.move(f, pull, distance*math.Sqrt(2/s.region.promise(pull, 1)))
	}
	return probes
}

// climb raises f's loss against rival, which is given, by moving the rival.
func (s *search) climb(f, rival line, loss float64) (line, float64) {
	var gradient []float64
	rate := 1.0
	for range ascentSteps {
		if gradient == nil {
			_, byRival := s.problem.slopes(f.values, rival.values)
			gradient = s.gradient(rival, byRival)
		}
		if s.region.promise(gradient, rate) < s.tolerance()/16 {
			break
		}
		next := s.move(rival, gradient, rate)
		if raised := s.problem.Loss(f.values, next.values, loss); raised > loss {
			rival, loss, gradient, rate = next, raised, nil, min(1, 2*rate)
		} else {
			rate /= 4
		}
	}
	return rival, loss
}

// gradient turns slopes by each sample's value into the region's coordinates.
func (s *search) gradient(at line, slopes []float64) []float64 {
	return s.region.along(s.surface.gradient(at.theta, slopes))
}

// move steps along the gradient. A step that overflows is not taken.
func (s *search) move(from line, gradient []float64, rate float64) line {
	if theta := s.region.move(from.theta, gradient, rate); theta != nil {
		if to := s.line(theta); linalg.Finite(to.values) {
			return to
		}
	}
	return from
}
