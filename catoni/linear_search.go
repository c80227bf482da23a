package catoni

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/ellipsoid"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

const (
	searchTurns  = 16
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

// linearSearch solves a Problem over a ball of linear functions. The loss is
// neither convex in the estimate nor concave in the rival, so both searches are
// local. Steps are measured in V, which makes a step of rate 1 Newton's for
// least squares.
type linearSearch struct {
	problem   *Problem
	axes      ellipsoid.Axes
	ball      float64
	ridge     float64
	random    *rand.Rand
	probeSets int
}

// line is a linear function with its values on the samples.
type line struct {
	theta, values []float64
}

func (s *linearSearch) line(theta []float64) line {
	values := make([]float64, len(s.problem.Points))
	for i, x := range s.problem.Points {
		values[i] = linalg.Dot(x, theta)
	}
	return line{theta, values}
}

// solve starts from the Huber fit, and then takes turns: it finds the strongest
// rivals of one function, and the best answer to all the rivals so far. It
// stops once a function has twice been the best and met no stronger rival.
func (s *linearSearch) solve(last []float64) (estimate []float64, worst float64) {
	f := s.line(s.huberFit(s.line(last)))
	s.probeSets = s.effort(f)
	var tried, rivals []line
	best, expected, settled := f, math.Inf(-1), 0
	for range searchTurns {
		tried, rivals = append(tried, f), append(rivals, s.challengers(f, rivals)...)
		if _, loss := s.strongest(f, rivals); loss > expected+s.tolerance() {
			settled = 0
		}
		if best, worst = s.safest(tried, rivals); worst <= max(s.problem.Enough, s.tolerance()) {
			break
		}
		start, _ := s.safest(slices.Concat([]line{best}, rivals, s.probes(best)), rivals)
		if f, expected = s.answer(start, rivals); expected >= worst-s.tolerance() {
			if f, expected, settled = best, worst, settled+1; settled > 1 {
				break
			}
		}
	}
	return best.theta, max(worst, 0)
}

// effort returns the number of probe sets, given a robust fit. An outlier is a
// residual of ten times the median that could move least squares by β.
func (s *linearSearch) effort(fit line) int {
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
func (s *linearSearch) safest(contenders, rivals []line) (best line, least float64) {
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
func (s *linearSearch) answer(f line, rivals []line) (line, float64) {
	rival, loss := s.strongest(f, rivals)
	best, least, gain := f, loss, loss/2
	for step := 0; step < descentSteps && gain > s.tolerance()/4; step++ {
		byF, _ := s.problem.slopes(f.values, rival.values)
		gradient := s.gradient(byF)
		f = s.move(f, gradient, -min(1, (loss-least+gain)/s.promise(gradient, 1)))
		if rival, loss = s.strongest(f, rivals); loss < least {
			best, least = f, loss
		} else {
			gain *= 0.7
		}
	}
	return best, least
}

// strongest returns the rival against which f's loss is greatest.
func (s *linearSearch) strongest(f line, rivals []line) (rival line, loss float64) {
	rival, loss = f, math.Inf(-1)
	for _, g := range rivals {
		if next := s.problem.Loss(f.values, g.values, loss); next > loss {
			rival, loss = g, next
		}
	}
	return rival, loss
}

func (s *linearSearch) tolerance() float64 { return searchTolerance * square(s.problem.reach) }

// huberFit is a robust start. Its τ grows with the sample, from the scale of
// the last estimate's residuals.
func (s *linearSearch) huberFit(last line) []float64 {
	p := s.problem
	residuals := make([]float64, len(p.Points))
	for i, y := range p.Rewards {
		residuals[i] = (y - last.values[i]) * math.Sqrt(p.Weights[i])
	}
	n, tau := float64(len(residuals)), math.Inf(1)
	if scale, err := robust.Scale(residuals); err == nil && scale > 0 && !p.leastSquares {
		tau = scale * math.Sqrt(n/(float64(len(last.theta))+math.Log(n)))
	}
	samples := make([]robust.Sample, len(p.Points))
	for i, x := range p.Points {
		samples[i] = robust.Sample{X: x, Y: p.Rewards[i], Sigma: 1 / math.Sqrt(p.Weights[i]), Tau: tau}
	}
	theta, err := robust.Huber{Ridge: s.ridge, Ball: s.ball}.Fit(samples, last.theta)
	if err != nil {
		return last.theta // the samples overflow, and any start is as good
	}
	return theta
}

// challengers climbs from f itself, from the best of the earlier rivals, and
// from the best of each of a few sets of probes. It returns the summits that
// beat what came before.
func (s *linearSearch) challengers(f line, earlier []line) []line {
	rival, worst := s.climb(f, f, 0)
	found := []line{rival}
	for i := range 1 + s.probeSets {
		starts := earlier
		if i > 0 || len(starts) == 0 {
			starts = s.probes(f)
		}
		start, loss := s.strongest(f, starts)
		if rival, loss = s.climb(f, start, loss); loss > worst+s.tolerance()/4 {
			found, worst = append(found, rival), loss
		}
	}
	return found
}

// probes returns functions in random directions from f, from β/16 to 8β away.
func (s *linearSearch) probes(f line) []line {
	probes := make([]line, probesInSet)
	pull := make([]float64, len(f.theta))
	for i := range probes {
		for axis := range pull {
			pull[axis] = s.random.NormFloat64() * math.Sqrt(s.curvature(axis))
		}
		distance := s.problem.reach * math.Exp2(7*s.random.Float64()-4)
		probes[i] = s.move(f, pull, distance*math.Sqrt(2/s.promise(pull, 1)))
	}
	return probes
}

// climb raises f's loss against rival, which is given, by moving the rival.
func (s *linearSearch) climb(f, rival line, loss float64) (line, float64) {
	var gradient []float64
	rate := 1.0
	for range ascentSteps {
		if gradient == nil {
			_, byRival := s.problem.slopes(f.values, rival.values)
			gradient = s.gradient(byRival)
		}
		if s.promise(gradient, rate) < s.tolerance()/16 {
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

// promise is what a step would gain if the loss were straight.
func (s *linearSearch) promise(gradient []float64, rate float64) float64 {
	gain := 0.0
	for axis, g := range gradient {
		gain += rate * g * g / (2 * s.curvature(axis))
	}
	return gain
}

func (s *linearSearch) curvature(axis int) float64 { return s.axes.Values[axis] + s.ridge }

// gradient turns slopes by each sample's value into slopes along the axes.
func (s *linearSearch) gradient(slopes []float64) []float64 {
	sum := make([]float64, len(s.axes.Values))
	for i, x := range s.problem.Points {
		linalg.AddScaled(sum, slopes[i], x)
	}
	return s.axes.Along(sum)
}

// move steps along the gradient, and then to the point of the ball that is
// nearest in V. A step that overflows is not taken.
func (s *linearSearch) move(from line, gradient []float64, rate float64) line {
	target := s.axes.Along(from.theta)
	for axis, g := range gradient {
		target[axis] += rate * g / (2 * s.curvature(axis))
	}
	// Newton's method on 1/‖point‖ − 1/B climbs to the constraint's multiplier.
	point := make([]float64, len(target))
	for multiplier, i := 0.0, 0; i < 50; i++ {
		slope := 0.0
		for axis, t := range target {
			point[axis] = t / (1 + multiplier/s.curvature(axis))
			slope += square(point[axis]) / (s.curvature(axis) + multiplier)
		}
		length := linalg.Norm(point)
		if length <= s.ball*(1+1e-12) {
			return s.line(s.axes.Combine(point))
		}
		multiplier += (length/s.ball - 1) * length * length / slope
	}
	return from
}
