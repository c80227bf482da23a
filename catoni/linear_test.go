package catoni

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// planeProblem has samples in two dimensions, with two huge rewards among them.
func planeProblem(seed uint64, algorithm Algorithm) (*Problem, *linearSet) {
	r := rand.New(rand.NewPCG(seed, 2))
	const radius = 4
	learner := oful{constants: constants{algorithm: algorithm, iota: 2, radius: radius, lambda: 1, epsilon: 1}}
	problem := &Problem{SquaredRadius: radius * radius, reach: radius, theta: learner.theta(), reversed: algorithm.usesCandidates()}
	if algorithm.usesCandidates() {
		problem.Enough = radius * radius / 4
	}
	set, length := newLinearSet(1, 1), 0.3+0.9*r.Float64() // sometimes the best fit is outside the ball
	for i := range 40 {
		x, weight := []float64{r.NormFloat64(), 0.5 * r.NormFloat64()}, 2+4*r.Float64()
		y := length*(0.6*x[0]-0.8*x[1]) + r.NormFloat64()/math.Sqrt(weight)
		if i < 2 {
			y += math.Pow(10, 3*r.Float64())
		}
		problem.Points, problem.Rewards, problem.Weights = append(problem.Points, x), append(problem.Rewards, y), append(problem.Weights, weight)
		set.Add(x, weight)
	}
	return problem, set
}

// discCover returns a grid over the unit disc, with the points outside it moved
// to its rim.
func discCover(step float64) (cover [][]float64) {
	for a := -1.0; a <= 1+step/2; a += step {
		for b := -1.0; b <= 1+step/2; b += step {
			if length := math.Hypot(a, b); length < 1+step {
				cover = append(cover, []float64{a / max(1, length), b / max(1, length)})
			}
		}
	}
	return cover
}

func products(vectors [][]float64, x []float64) []float64 {
	values := make([]float64, len(vectors))
	for i, v := range vectors {
		values[i] = linalg.Dot(v, x)
	}
	return values
}

// A cover's own min-max flatters its winner, whose strongest rivals lie between
// the grid's points. So both estimates are judged against a finer grid.
func TestLinearSearchMatchesAFineCover(t *testing.T) {
	const problems, tolerance = 40, 0.03 // of β²
	cover, rivals := discCover(0.04), discCover(0.015)
	for _, algorithm := range []Algorithm{OFUL, OFULCandidates} {
		greatest := 0.0
		for seed := range uint64(problems) {
			problem, set := planeProblem(seed, algorithm)
			set.Fit(problem)
			if linalg.Norm(set.estimate) > 1+1e-9 {
				t.Errorf("%s, seed %d: %v is outside the ball", algorithm, seed, set.estimate)
			}
			points := slices.Clone(problem.Points)
			rivalValues := make([][]float64, len(rivals))
			for i, rival := range rivals {
				rivalValues[i] = products(points, rival)
			}
			worstLoss := func(theta []float64) float64 {
				values, worst := products(points, theta), problem.Enough
				for _, rival := range rivalValues {
					worst = problem.Loss(values, rival, worst)
				}
				return worst
			}
			for i, x := range points {
				problem.Points[i] = products(cover, x)
			}
			winner, _ := minMax(problem, upTo(len(cover)), 0)
			gap := (worstLoss(set.estimate) - worstLoss(cover[winner])) / problem.SquaredRadius
			greatest = max(greatest, gap)
			if gap > tolerance {
				t.Errorf("%s, seed %d: the worst loss exceeds the cover's by %.3f β²", algorithm, seed, gap)
			}
		}
		t.Logf("%s: the greatest gap is %.3f β²", algorithm, greatest)
	}
}

func TestLinearSetMatchesAFineCover(t *testing.T) {
	cover := discCover(0.01)
	for seed := range uint64(4) {
		problem, set := planeProblem(seed, OFUL)
		set.Fit(problem)
		distance := func(a, b []float64) (v float64) {
			for i, x := range problem.Points {
				v += problem.Weights[i] * square(linalg.Dot(a, x)-linalg.Dot(b, x))
			}
			return v
		}
		members := slices.DeleteFunc(slices.Clone(cover), func(theta []float64) bool {
			return distance(theta, set.estimate) > problem.SquaredRadius
		})
		for angle := 0.0; angle < math.Pi; angle += 0.7 {
			x := []float64{2 * math.Cos(angle), 2 * math.Sin(angle)}
			values := products(members, x)
			for sign, want := range map[float64]float64{1: slices.Max(values), -1: -slices.Min(values)} {
				if got := set.Extreme(x, sign); got < want-1e-9 || got > want+0.03 {
					t.Errorf("seed %d: the extreme of %v·%v is %v, and %v over the cover", seed, sign, x, got, want)
				}
			}
			want := 0.0
			for turn := 0.0; turn < math.Pi; turn += 0.01 { // opposite points of the rim
				gap := []float64{2 * math.Cos(turn), 2 * math.Sin(turn)}
				want = max(want, math.Abs(linalg.Dot(gap, x))/math.Sqrt(distance(gap, []float64{0, 0})+1))
			}
			if got := set.Coefficient(x, true); !near(got, want, 1e-3) {
				t.Errorf("seed %d: the coefficient of %v is %v, want %v", seed, x, got, want)
			}
		}
		if got := set.Extreme([]float64{0, 0, 3}, 1); got < 0.1 || got > 3 {
			t.Errorf("seed %d: the extreme of a new coordinate of 3 is %v", seed, got)
		}
	}
}

func TestSlopesMatchDifferences(t *testing.T) {
	for _, algorithm := range []Algorithm{OFUL, OFULCandidates} {
		problem, _ := planeProblem(1, algorithm)
		f, rival := products(problem.Points, []float64{0.3, 0.1}), products(problem.Points, []float64{-0.2, 0.4})
		byF, byRival := problem.slopes(f, rival)
		for _, side := range [][2][]float64{{f, byF}, {rival, byRival}} {
			values, slopes := side[0], side[1]
			for i := range 5 {
				const step = 1e-6
				values[i] += step
				above := problem.Loss(f, rival, math.Inf(-1))
				values[i] -= 2 * step
				below := problem.Loss(f, rival, math.Inf(-1))
				values[i] += step
				if want := (above - below) / (2 * step); !near(slopes[i], want, 1e-4) {
					t.Errorf("%s: slope %d is %v, want %v", algorithm, i, slopes[i], want)
				}
			}
		}
	}
}
