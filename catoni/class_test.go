package catoni

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// peak is θ₀·exp(−4(x − θ₁)²).
type peak struct{}

func (peak) Point(_ ballast.Context, action ballast.Action) ([]float64, error) {
	return action.Features["x"].([]float64), nil
}

func (peak) Value(theta, x, gradient []float64) float64 {
	shape := math.Exp(-4 * square(x[0]-theta[1]))
	if gradient != nil {
		gradient[0], gradient[1] = shape, 8*theta[0]*shape*(x[0]-theta[1])
	}
	return theta[0] * shape
}

func cube(actions, d int) func(*rand.Rand) [][]float64 {
	return func(r *rand.Rand) [][]float64 {
		offer := make([][]float64, actions)
		for a := range offer {
			for range d {
				offer[a] = append(offer[a], 2*r.Float64()-1)
			}
		}
		return offer
	}
}

var peakWorld = world{offer: cube(6, 1), mean: func(x []float64) float64 { return peak{}.Value([]float64{2, 0.1}, x, nil) }, sigma: 0.3}

func TestNonlinearClassesLearnWhatALineCannot(t *testing.T) {
	const rounds = 800
	play := func(a Algorithm, class Class) float64 {
		_, late := peakWorld.play(must(New(a, class, Options{Horizon: rounds})), 1, rounds)
		t.Logf("%s over %s: late regret is %.3f of uniform play's", a, kindOf(class), late)
		return late
	}
	if play(OFUL, Linear(0)) < 0.7 {
		t.Error("a line fits the peak")
	}
	for _, class := range []Class{Kernel(KernelOptions{Bandwidth: 0.5}), Differentiable(peak{}, []float64{1, -0.3}, 2)} {
		if play(OFUL, class) > 0.1 || play(VACBCandidates, class) > 0.3 {
			t.Errorf("the %s class does not learn the peak", kindOf(class))
		}
	}
}

func TestGeneralisedLinearClassesRecoverTheMean(t *testing.T) {
	truth := []float64{-1, 2}
	for _, c := range []struct {
		class Class
		link  link
	}{{Logistic(), logistic}, {LogLinear(), exponential(50)}, {LogLinear(), exponential(-1e-3)}} {
		policy, r := must(New(OFULCandidates, c.class, Options{Horizon: 3000})), rand.New(rand.NewPCG(1, 5))
		for range 3000 {
			x := []float64{1, 2*r.Float64() - 1}
			mean, _ := c.link.tangent(truth, x)
			reward := mean * r.ExpFloat64()
			if kindOf(c.class) == logisticKind {
				reward = math.Floor(mean + r.Float64())
			}
			check(policy.Learn(ballast.Outcome{Action: pointActions([][]float64{x})[0], Reward: reward}))
		}
		points := [][]float64{{1, -0.5}, {1, 0}, {1, 0.8}}
		for i, got := range must(policy.Estimate(nil, pointActions(points))) {
			if want, _ := c.link.tangent(truth, points[i]); !near(got, want, 0.2) {
				t.Errorf("%s: the estimate at %v is %v, want %v", kindOf(c.class), points[i], got, want)
			}
		}
	}
}

func TestFourierFeaturesApproximateTheKernel(t *testing.T) {
	class := Kernel(KernelOptions{Bandwidth: 2, Frequencies: 127})
	at := func(context, action float64) []float64 {
		return must(class.Point(ballast.Features{"z": context}, ballast.Action{Features: ballast.Features{"z": action}}))
	}
	for _, z := range [][2]float64{{0, 0}, {1, 0}, {2, -2}, {9, 0}} {
		if got, want := linalg.Dot(at(0, 0), at(z[0], z[1]))-1, math.Exp(-(z[0]*z[0]+z[1]*z[1])/8); math.Abs(got-want) > 0.15 {
			t.Errorf("at %v the kernel is %v, want %v", z, got, want)
		}
	}
}

func TestSurfacesAgreeWithTheirModels(t *testing.T) {
	points, theta, slopes := [][]float64{{0.3, 0}, {-0.5, 1}}, []float64{0.4, -0.2}, []float64{2, -3}
	for _, m := range []model{link(nil), link(logistic), exponential(-3), &familyClass{peak{}, []float64{1, 0}, 1}} {
		on := m.on(points)
		for i, got := range on.gradient(theta, slopes) {
			moved := slices.Clone(theta)
			moved[i] += 1e-7
			if want := (linalg.Dot(on.values(moved), slopes) - linalg.Dot(on.values(theta), slopes)) / 1e-7; !near(got, want, 1e-4) {
				t.Errorf("%T: derivative %d is %v, want %v", m, i, got, want)
			}
		}
	}
}

func TestSmoothClassesResume(t *testing.T) {
	family := Differentiable(peak{}, []float64{1, 0}, 2)
	for class, code := range map[Class]Class{LogLinear(): nil, Kernel(KernelOptions{Bandwidth: 0.3, Frequencies: 5, Ball: 3}): nil, family: family} {
		unbroken := must(New(VACBCandidates, class, Options{Horizon: 60}))
		peakWorld.play(unbroken, 1, 40)
		resumed := must(LoadWithClass(bytes.NewReader(saved(unbroken)), code))
		want, _ := peakWorld.play(unbroken, 2, 20)
		if got, _ := peakWorld.play(resumed, 2, 20); !slices.Equal(got, want) {
			t.Errorf("the %s class goes on otherwise after loading", kindOf(class))
		}
	}
}

func TestSurvivorsAreNamed(t *testing.T) {
	for _, algorithm := range algorithms {
		policy, r := must(New(algorithm, Predictions(), Options{Horizon: 400})), rand.New(rand.NewPCG(1, 6))
		for range 400 {
			mean := r.Float64()
			features := ballast.Features{"tree": mean, "twin": mean, "net": 1 - mean, "rule": r.Float64()}
			check(policy.Learn(ballast.Outcome{Action: ballast.Action{Features: features}, Reward: mean + 0.1*r.NormFloat64()}))
		}
		if got := policy.Survivors(); !slices.Equal(got, []string{"tree", "twin"}) {
			t.Errorf("%s: %v survive", algorithm, got)
		}
	}
}

func TestTheSetHoldsTheTruthInTwentyDimensions(t *testing.T) {
	const d, rounds, runs = 20, 250, 8
	truth := slices.Repeat([]float64{0.15}, d)
	var offers [][][]float64
	w := world{mean: func(x []float64) float64 { return linalg.Dot(x, truth) }, sigma: 0.5, offer: func(r *rand.Rand) [][]float64 {
		offers = append(offers, cube(5, d)(r))
		return offers[len(offers)-1]
	}}
	for _, ball := range []float64{0, 1} {
		held := 0
		for seed := range uint64(runs) {
			policy := must(New(OFULCandidates, Linear(ball), Options{Horizon: rounds}))
			offers = nil
			choices, _ := w.play(policy, seed, rounds)
			l, distance := policy.learner.levels(0)[0], 0.0
			for i, x := range l.points {
				distance += l.weights[i] * square(l.set.Estimate(x)-w.mean(offers[i][choices[i]]))
			}
			if distance <= square(l.radius) {
				held++
			}
		}
		t.Logf("ball %v: the truth is in the last set in %d runs of %d", ball, held, runs)
		if held < runs-1 {
			t.Fail()
		}
	}
}

func TestVACBPlaysThePromisingActionsFirst(t *testing.T) {
	w := world{offer: cube(5, 12), mean: func(x []float64) float64 { return x[0] }, sigma: 3}
	for seed := range uint64(2) {
		if _, late := w.play(must(New(VACB, pointClass{}, Options{Horizon: 6000})), seed, 6000); late > 0.15 {
			t.Errorf("seed %d: late regret is %.2f of uniform play's", seed, late)
		}
	}
}
