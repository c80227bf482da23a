package catoni

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// world is a problem on which to play a policy.
type world struct {
	offer func(r *rand.Rand) [][]float64
	mean  func(x []float64) float64
	sigma float64
	delay int // outcomes are learned in batches of this many, backwards
}

var (
	finiteWorld = world{
		offer: func(r *rand.Rand) [][]float64 { return gradedOffer(r, 4, 8) },
		mean:  func(x []float64) float64 { return x[0] },
		sigma: 0.3,
	}
	linearWorld = world{
		offer: func(r *rand.Rand) (offer [][]float64) {
			for range 4 {
				offer = append(offer, []float64{r.Float64() - 0.5, r.Float64() - 0.5, r.Float64() - 0.5})
			}
			return offer
		},
		mean:  func(x []float64) float64 { return linalg.Dot(x, []float64{0.6, -0.5, 0.2}) },
		sigma: 0.1,
	}
)

// play returns the choices, and the regret of the last quarter as a share of
// uniform play's.
func (w world) play(policy *Policy, seed uint64, rounds int) (choices []int, late float64) {
	policy.Reseed(policy.options.Seed)
	r := rand.New(rand.NewPCG(seed, 3))
	var pending []ballast.Outcome
	uniform := 0.0
	for round := range rounds {
		offer := w.offer(r)
		d := must(policy.Decide(nil, pointActions(offer)))
		choices = append(choices, d.Index)
		var means []float64
		for _, x := range offer {
			means = append(means, w.mean(x))
		}
		if round >= rounds*3/4 {
			late += slices.Max(means) - means[d.Index]
			for _, mean := range means {
				uniform += (slices.Max(means) - mean) / float64(len(means))
			}
		}
		// Pareto noise of shape 3, with mean 0 and variance 1.
		outcome := d.Outcome(means[d.Index] + w.sigma*(math.Exp(r.ExpFloat64()/3)-1.5)/math.Sqrt(0.75))
		outcome.Variance = new(w.sigma * w.sigma)
		pending = append(pending, outcome)
		if len(pending) > w.delay {
			for _, o := range slices.Backward(pending) {
				check(policy.Learn(o))
			}
			pending = nil
		}
	}
	return choices, late / uniform
}

func TestPracticalConstantsLearn(t *testing.T) {
	const rounds = 1500
	for _, algorithm := range algorithms {
		for _, delay := range []int{0, 50} {
			for class, w := range map[Class]world{pointClass{}: finiteWorld, Linear(1): linearWorld} {
				w.delay = delay
				if _, late := w.play(must(New(algorithm, class, Options{Horizon: rounds})), 1, rounds); late > 0.2 {
					t.Errorf("%s over %T, delay %d: late regret is %.2f of uniform play's", algorithm, class, delay, late)
				}
			}
		}
	}
}

func TestTheRewardsScaleDoesNotMatter(t *testing.T) {
	for _, algorithm := range algorithms {
		want, _ := finiteWorld.play(must(New(algorithm, pointClass{}, Options{Horizon: 300})), 1, 300)
		for _, scale := range []float64{0x1p-20, 0x1p20} {
			w := finiteWorld
			w.sigma *= scale
			w.offer = func(r *rand.Rand) [][]float64 {
				offer := finiteWorld.offer(r)
				for _, x := range offer {
					linalg.Scale(x, scale)
				}
				return offer
			}
			if got, _ := w.play(must(New(algorithm, pointClass{}, Options{Horizon: 300})), 1, 300); !slices.Equal(got, want) {
				t.Errorf("%s chooses otherwise at the scale %g", algorithm, scale)
			}
		}
	}
}

func TestOneHugeRewardFoolsOnlyLeastSquares(t *testing.T) {
	for _, leastSquares := range []bool{false, true} {
		lost := 0
		for seed := range uint64(100) {
			policy := must(New(OFUL, pointClass{}, Options{Horizon: 500, LeastSquares: leastSquares}))
			spiked := pointActions(finiteWorld.offer(rand.New(rand.NewPCG(seed, 4))))[0]
			check(policy.Learn(ballast.Outcome{Action: spiked, Reward: 1e4, Variance: new(0.09)}))
			finiteWorld.play(policy, seed, 499)
			members := policy.Levels()[0].Members
			if len(members) > 3 {
				t.Fatalf("the set did not shrink: %v", members)
			}
			if members[0] != 0 {
				lost++
			}
		}
		if leastSquares && lost < 75 || !leastSquares && lost > 0 {
			t.Errorf("least squares %v: the truth was lost in %d runs of 100", leastSquares, lost)
		}
	}
}

func TestSetsShrinkOnlyAtRefitsAfterTheBurnIn(t *testing.T) {
	policy := must(New(OFUL, pointClass{}, Options{Horizon: 200, Params: map[Param]float64{RefitGrowth: 1, BurnIn: 20, Radius: 2, ValueBound: 2, NoiseRange: 2}}))
	var shrankAt, fittedAt []int
	size := 8
	for round := range 200 {
		finiteWorld.play(policy, uint64(round), 1)
		if policy.learner.levels(0)[0].fittedOn == round+1 {
			fittedAt = append(fittedAt, round+1)
		}
		if now := len(policy.Levels()[0].Members); now != size {
			shrankAt, size = append(shrankAt, round+1), now
		}
	}
	if !slices.Equal(fittedAt, []int{1, 2, 4, 8, 16, 32, 64, 128}) || len(shrankAt) == 0 || shrankAt[0] != 32 ||
		slices.ContainsFunc(shrankAt, func(n int) bool { return n&(n-1) != 0 }) {
		t.Errorf("refits came after %v outcomes, and the set shrank after %v", fittedAt, shrankAt)
	}
}

func TestCandidatesAreDrawnUniformly(t *testing.T) {
	counts := make([]int, 4)
	for seed := range uint64(600) {
		policy := must(New(OFULCandidates, pointClass{}, Options{Horizon: 1, Seed: seed, Params: map[Param]float64{UncertaintyWeight: 0}}))
		check(policy.Learn(ballast.Outcome{Action: pointActions([][]float64{{0, 0.1, 0.2, 50}})[0], Variance: new(1.0), Weight: 1000}))
		counts[policy.learner.levels(0)[0].set.(*finiteSet).estimate]++
	}
	if slices.Min(counts[:3]) < 160 || counts[3] != 0 {
		t.Errorf("three candidates and an outsider were drawn %v times", counts)
	}
}

func TestEmptyCandidateSetsAreCounted(t *testing.T) {
	policy := must(New(OFULCandidates, pointClass{}, Options{Horizon: 3, Params: map[Param]float64{
		Radius: 0.01, Iota: 10, UncertaintyWeight: 0, RefitGrowth: 0, ValueBound: 1,
	}}))
	// At so large a θ the loss is a median, by which each function beats the next.
	for _, x := range [][]float64{{0, 1, 2}, {1, 2, 0}, {2, 0, 1}} {
		check(policy.Learn(ballast.Outcome{Action: pointActions([][]float64{x})[0], Reward: -100, Variance: new(1.0)}))
	}
	if level := policy.Levels()[0]; level.EmptyCandidateSets == 0 || len(level.Members) == 0 {
		t.Errorf("got %+v", level)
	}
}

func TestTheoryConstants(t *testing.T) {
	const horizon, functions, reach, delta = 1e4, 200.0, 100.0, 0.05
	options := Options{Horizon: horizon, Theory: true}
	get := func(a Algorithm) constants {
		return options.constants(a, pointClass{}, size{bound: 1, reach: reach, logCover: math.Log(functions)}, modelfile.Version)
	}
	one, two, three, four := get(OFUL), get(VACB), get(OFULCandidates), get(VACBCandidates)
	for name, pair := range map[string][2]float64{
		"1: ι²":      {square(one.iota), math.Log(720 * reach * reach * functions * functions * 1e20 / delta)},
		"1: β²":      {square(one.radius), 576*square(one.iota) + 174*one.iota},
		"1: α":       {one.alpha, 0.01},
		"3: ι²":      {square(three.iota), math.Log(math.Sqrt(21) * 288 * reach * reach * 1e14 * functions * (horizon + 1) / delta)},
		"3: β/ι":     {three.radius / three.iota, 1371.4},
		"2: γ":       {two.gamma, 1e-6},
		"2: ι²":      {square(two.iota), math.Log(reach * 3 * functions * 20 * horizon / delta)},
		"2: l⋆":      {two.firstLevel, 13},
		"2: bonus":   {two.varianceBonus, 56 * two.iota},
		"2: line 11": {two.elimination, 2},
		"4: slack":   {four.candidateSlack, 0.25},
		"4: factor":  {four.radiusVariance, 1521},
	} {
		if !near(pair[0], pair[1], 1e-4) {
			t.Errorf("Algorithm %s is %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestVACBKeepsALevel(t *testing.T) {
	for _, params := range []map[Param]float64{{Variance: 0}, nil} { // γ is infinite; L < l⋆
		policy := must(New(VACB, pointClass{}, Options{Horizon: 10, Theory: true, Params: params}))
		finiteWorld.play(policy, 1, 10)
		if levels := policy.Levels(); len(levels) != 1 || levels[0].Samples != 10 {
			t.Errorf("%v: got %+v", params, levels)
		}
	}
}

func TestEluderByHand(t *testing.T) {
	eluder := must(NewEluder(pointClass{}, 1))
	actions := pointActions([][]float64{{0, 2, 2}, {0, 0, 3}})
	for _, step := range []struct {
		add                      int
		sigma                    float64
		first, second, dimension float64
	}{
		{0, 1, 2 / math.Sqrt(5), 3, 1},
		{0, 2, 2 / math.Sqrt(6), 3, 1.2},
		{1, 1, 2 / math.Sqrt(6), 3 / math.Sqrt(10), 2.2},
	} {
		check(eluder.Add(nil, actions[step.add], step.sigma))
		first, second := must(eluder.Coefficient(nil, actions[0])), must(eluder.Coefficient(nil, actions[1]))
		if !near(first, step.first, 1e-12) || !near(second, step.second, 1e-12) || !near(eluder.Dimension(), step.dimension, 1e-12) {
			t.Errorf("got %v, %v and %v, want %+v", first, second, eluder.Dimension(), step)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	build := func(a Algorithm, class Class, params map[Param]float64) error {
		_, err := New(a, class, Options{Horizon: 1, Params: params})
		return err
	}
	learn := func(a Algorithm, class Class, features ...ballast.Features) (err error) {
		policy := must(New(a, class, Options{Horizon: 2, Theory: true}))
		for _, f := range features {
			before := saved(policy)
			err = policy.Learn(ballast.Outcome{Action: ballast.Action{ID: "a", Features: f}})
			if err != nil && !bytes.Equal(before, saved(policy)) {
				t.Errorf("%v changed the model", err)
			}
		}
		return err
	}
	load := func(made, given Class) error {
		policy := must(New(VACB, made, Options{Horizon: 1}))
		check(policy.Learn(ballast.Outcome{Action: ballast.Action{ID: "a"}}))
		_, err := LoadWithClass(bytes.NewReader(saved(policy)), given)
		return err
	}
	constant := func(value float64) Function { return func(ballast.Features, ballast.Action) float64 { return value } }
	both := ballast.Features{"tree": 1, "net": 2}
	for want, err := range map[string]error{
		`"other" is not one of`:        build("other", Predictions(), nil),
		"no function class":            build(OFUL, nil, nil),
		"has 0 functions":              build(OFUL, Finite(), nil),
		"functions[1] is nil":          build(OFUL, Finite(constant(1), nil), nil),
		"ball is -1":                   build(OFUL, Linear(-1), nil),
		"frequencies is 128":           build(OFUL, Kernel(KernelOptions{Frequencies: 128}), nil),
		"bandwidth is -1":              build(OFUL, Kernel(KernelOptions{Bandwidth: -1}), nil),
		"rewards from 0 to 1":          must(New(OFUL, Logistic(), Options{Horizon: 1})).Learn(ballast.Outcome{Action: ballast.Action{ID: "a"}, Reward: 2}),
		"family is nil":                build(OFUL, Differentiable(nil, []float64{0}, 1), nil),
		"has 0 parameters":             build(OFUL, Differentiable(peak{}, nil, 1), nil),
		`no parameter "beta"`:          build(VACB, Linear(1), map[Param]float64{Radius: 1}),
		"delta is NaN":                 build(VACB, Linear(1), map[Param]float64{Delta: math.NaN()}),
		"whole number":                 build(VACB, Linear(1), map[Param]float64{FirstLevel: 1.5}),
		"needs each reward's variance": learn(OFUL, Predictions(), both),
		"has 0 features":               learn(VACB, Predictions(), nil),
		`"tree" is not a number`:       learn(VACB, Predictions(), ballast.Features{"tree": "oak"}),
		`"net" is missing`:             learn(VACB, Predictions(), both, ballast.Features{"tree": 1}),
		`"rule" is not one of the 2`:   learn(VACB, Predictions(), both, ballast.Features{"tree": 1, "rule": 1}),
		"functions[0] gave NaN":        learn(VACB, Finite(constant(math.NaN())), nil),
		"is Go code":                   load(Finite(constant(1)), nil),
		"holds its own":                load(Linear(1), Finite(constant(1))),
		"another class":                load(Finite(constant(1)), Finite(constant(1), constant(2))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestLearningGoesOnPastTheHorizonUntilTheHistoryIsFull(t *testing.T) {
	for _, algorithm := range algorithms {
		policy := must(New(algorithm, pointClass{}, Options{Horizon: 100}))
		if _, late := finiteWorld.play(policy, 1, 1500); late > 0.2 {
			t.Errorf("%s: late regret is %.2f of uniform play's", algorithm, late)
		}
		policy = must(LoadWithClass(bytes.NewReader(saved(policy)), pointClass{}))
		if want := 1500 * (8 + 5) * 8; policy.kept != want {
			t.Errorf("%s counts %d bytes of history, want %d", algorithm, policy.kept, want)
		}

		policy.kept = design.MaxHistory
		before, actions := saved(policy), pointActions(finiteWorld.offer(rand.New(rand.NewPCG(1, 1))))
		if err := policy.Learn(ballast.Outcome{Action: actions[0], Variance: new(1.0)}); !errors.Is(err, design.ErrHistoryFull) || !bytes.Equal(before, saved(policy)) {
			t.Errorf("%s: a full history gave %v", algorithm, err)
		}
		must(policy.Decide(nil, actions))
	}
}

func saved(policy *Policy) []byte {
	var file bytes.Buffer
	check(policy.Save(&file))
	return file.Bytes()
}

func TestAClassOfCodeResumes(t *testing.T) {
	for _, algorithm := range algorithms {
		unbroken := must(New(algorithm, pointClass{}, Options{Horizon: 200}))
		finiteWorld.play(unbroken, 1, 100)
		resumed := must(LoadWithClass(bytes.NewReader(saved(unbroken)), pointClass{}))
		want, _ := finiteWorld.play(unbroken, 2, 100)
		if got, _ := finiteWorld.play(resumed, 2, 100); !slices.Equal(got, want) {
			t.Errorf("%s goes on otherwise after loading", algorithm)
		}
	}
}
