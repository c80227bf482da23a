package linear

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/design"
)

func newModel(t testing.TB, options Options) *Model {
	t.Helper()
	model, err := NewModel(options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

var testTruth = []float64{0.5, -0.5, 0.4, 0.3, -0.1}

// play runs ten fresh actions a round, with noise of variance 1. After each
// round it reports the regret, and that of uniform play.
func play(t testing.TB, model *Model, rounds int, seed uint64, freedom float64, report func(round int, regret, uniform float64)) {
	t.Helper()
	rng := rand.New(rand.NewPCG(seed, 3))
	means := make([]float64, 10)
	for round := range rounds {
		actions := randomActions(rng, len(means), len(testTruth))
		for i, phi := range actions {
			means[i] = floats.Dot(phi, testTruth)
		}
		scores, err := model.Scores(actions)
		if err != nil {
			t.Fatal(err)
		}
		chosen := floats.MaxIdx(scores)
		if err := model.Learn(actions[chosen], means[chosen]+studentNoise(rng, freedom), 1); err != nil {
			t.Fatal(err)
		}
		report(round, floats.Max(means)-means[chosen], floats.Max(means)-floats.Sum(means)/float64(len(means)))
	}
}

func TestAdaOFULClearlyLearns(t *testing.T) {
	for seed := range uint64(3) {
		var late, uniformLate float64
		play(t, newModel(t, Options{Horizon: 20000}), 20000, seed, 2.5, func(round int, regret, uniform float64) {
			if round >= 18000 {
				late, uniformLate = late+regret, uniformLate+uniform
			}
		})
		t.Logf("seed %d: the last tenth's regret is %.4f of uniform play's", seed, late/uniformLate)
		if late > uniformLate/4 {
			t.Errorf("seed %d: regret %v against uniform play's %v", seed, late, uniformLate)
		}
	}
}

// The two learners have the same σ and H, and a ball too wide to help. The
// bound is about what Gaussian noise would reach, far below equation (2.6).
func TestHuberKeepsABoundThatRidgeBreaks(t *testing.T) {
	const bound, seeds, rounds = 5, 100, 300
	broken := map[Algorithm]int{}
	for _, algorithm := range []Algorithm{AdaOFUL, WeightedOFUL} {
		greatest := 0.0
		for seed := range uint64(seeds) {
			options := Options{Algorithm: algorithm, Horizon: rounds, Ball: 100, Ridge: 1, Sigma: 1}
			if algorithm == AdaOFUL {
				options.Refit, options.Tau0 = 1, 1
			}
			model, worst := newModel(t, options), 0.0
			play(t, model, rounds, seed, 2.2, func(int, float64, float64) {
				miss := model.Theta()
				floats.Sub(miss, testTruth)
				worst = max(worst, model.gram.Norm(miss))
			})
			greatest = max(greatest, worst)
			if worst > bound {
				broken[algorithm]++
			}
		}
		t.Logf("%s: ‖θ − θ*‖ in the H norm reaches %.1f, and passes %d in %d runs", algorithm, greatest, bound, broken[algorithm])
	}
	if broken[AdaOFUL] > 0 || broken[WeightedOFUL] < 3 {
		t.Errorf("runs that broke the bound: %v", broken)
	}
}

func TestLazyFitIsExactWheneverItRuns(t *testing.T) {
	exact, lazy := newModel(t, Options{Horizon: 500, Refit: 1}), newModel(t, Options{Horizon: 500, Refit: 1.5})
	rng, fits := rand.New(rand.NewPCG(4, 4)), 0
	for _, phi := range randomActions(rng, 500, 5) {
		before, reward := lazy.fittedAt, floats.Dot(phi, testTruth)+studentNoise(rng, 2.5)
		if err := errors.Join(exact.Learn(phi, reward, 1), lazy.Learn(phi, reward, 1)); err != nil {
			t.Fatal(err)
		}
		if lazy.information()-lazy.fittedAt >= math.Log(1.5) {
			t.Fatal("a fit is overdue")
		}
		if lazy.fittedAt != before {
			fits++
			if !floats.EqualApprox(lazy.theta, exact.theta, 1e-6) {
				t.Fatalf("θ is %v, want %v", lazy.theta, exact.theta)
			}
		}
	}
	if most := lazy.information() / math.Log(1.5); fits < 10 || float64(fits) > most {
		t.Errorf("%d fits, want from 10 to %v", fits, most)
	}
}

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	for want, options := range map[string]Options{
		"unknown algorithm": {Algorithm: "x"},
		"horizon is 0":      {},
		"does not use tau0": {Algorithm: OFUL, Tau0: 1},
		"ball is NaN":       {Horizon: 9, Ball: math.NaN()},
		"delta is 2":        {Horizon: 9, Delta: 2},
		"refit is 0.5":      {Horizon: 9, Refit: 0.5},
		"no ball":           {Algorithm: OFUL, Intersect: true},
		"constant sigma":    {Horizon: 9, Sigma: 1, C0: 1},
	} {
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	model := newModel(t, Options{Horizon: 9})
	before := model.grown(0)
	for want, err := range map[string]error{
		"reward is NaN":  model.Learn([]float64{1}, math.NaN(), 1),
		"variance is -1": model.Learn([]float64{1}, 1, -1),
		"not finite":     model.Learn([]float64{math.Inf(1)}, 1, 1),
		"limit of 256":   model.Learn(make([]float64, 257), 1, 1),
		"overflows":      model.Learn([]float64{1e300}, 1, 1),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if !reflect.DeepEqual(model.grown(0), before) {
		t.Error("a refused sample changed the model")
	}
}

func TestLearningGoesOnPastTheHorizonUntilTheHistoryIsFull(t *testing.T) {
	policy, err := New(Options{Horizon: 1})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	outcome := ballast.Outcome{Action: ballast.Action{ID: "a"}, Reward: 1}
	if err := errors.Join(policy.Learn(outcome), policy.Learn(outcome), policy.Save(&file)); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(&file)
	if want := 2 * (1 + 5) * 8; err != nil || loaded.kept() != want || policy.kept() != want {
		t.Fatalf("got %v, want a history of %d bytes before and after loading", err, want)
	}
	loaded.blocks[0].model.kept = design.MaxHistory
	if err := loaded.Learn(outcome); !errors.Is(err, design.ErrHistoryFull) || loaded.blocks[1].model.rounds != 2 {
		t.Errorf("a full history gave %v", err)
	}
}

func TestPolicyOnPlainFeaturesIsTheModel(t *testing.T) {
	options := Options{Seed: 1, Horizon: 100, Minimize: true, Ball: 1, Variance: 0.25}
	policy, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	model, rng := newModel(t, options), rand.New(rand.NewPCG(5, 5))
	for round := range 100 {
		vectors := randomActions(rng, 4, min(2+round/10, 5)) // coordinates keep appearing
		var actions []ballast.Action
		for _, phi := range vectors {
			actions = append(actions, ballast.Action{Features: ballast.Features{"x": phi}})
		}
		decision, err := policy.Decide(nil, actions)
		if scores, _ := model.Scores(vectors); err != nil || decision.Index != floats.MaxIdx(scores) {
			t.Fatalf("round %d: chose %d, %v; scores %v", round, decision.Index, err, scores)
		}
		reward := vectors[decision.Index][0] + rng.NormFloat64()/2
		if err := errors.Join(policy.Learn(decision.Outcome(reward)), model.Learn(vectors[decision.Index], reward, 0.25)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPolicyCrossesContextAndBoundsItsSize(t *testing.T) {
	policy, err := New(Options{Algorithm: OFUL})
	if err != nil {
		t.Fatal(err)
	}
	actions := ballast.Actions("a", "b")
	for round := range 2 * design.MaxDimension {
		likes := actions[round%2].ID
		context := ballast.Features{"likes": likes, "visitor": strconv.Itoa(round)}
		outcome := ballast.Outcome{Context: context, Action: actions[round/2%2]}
		if outcome.Action.ID == likes {
			outcome.Reward = 1
		}
		if err := policy.Learn(outcome); err != nil {
			t.Fatal(err)
		}
	}
	means, err := policy.Estimate(ballast.Features{"likes": "b"}, actions)
	if err != nil || means[1]-means[0] < 0.7 || len(policy.blocks[1].model.theta) != design.MaxDimension {
		t.Errorf("means %v, %v, on %d coordinates", means, err, len(policy.blocks[1].model.theta))
	}
}

func BenchmarkAdaOFUL(b *testing.B) {
	for _, run := range []struct {
		name   string
		rounds int
		refit  float64
	}{{"exact/2000", 2000, 1}, {"lazy/2000", 2000, 0}, {"lazy/20000", 20000, 0}} {
		b.Run(run.name, func(b *testing.B) {
			for b.Loop() {
				play(b, newModel(b, Options{Horizon: run.rounds, Refit: run.refit}), run.rounds, 1, 2.5, func(int, float64, float64) {})
			}
		})
	}
}
