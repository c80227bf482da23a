package baseline

import (
	"bytes"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

var update = flag.Bool("update", false, "write the model fixture of the present format")

func newPolicy(t *testing.T, rule Rule, exploration float64) *Policy {
	t.Helper()
	p, err := New(Options{Rule: rule, Exploration: exploration, Penalty: 1})
	if err != nil {
		t.Fatal(err)
	}
	p.Reseed(0)
	return p
}

func teach(t *testing.T, p *Policy, outcomes ...ballast.Outcome) {
	t.Helper()
	for _, outcome := range outcomes {
		if err := p.Learn(outcome); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRidgeMatchesBatchSolution(t *testing.T) {
	const dimension, penalty = 6, 2.5
	rng := rand.New(rand.NewPCG(1, 2))
	gram, target := mat.NewSymDense(dimension, nil), mat.NewVecDense(dimension, nil)
	for i := range dimension {
		gram.SetSym(i, i, penalty)
	}
	random := func(known int) ([]term, *mat.VecDense) {
		sparse, dense := []term{}, mat.NewVecDense(dimension, nil)
		for i := range known {
			dense.SetVec(i, rng.NormFloat64()*math.Pow(10, float64(i-1)))
			sparse = append(sparse, term{uint64(100 - i), dense.AtVec(i)})
		}
		return sparse, dense
	}
	var r ridge
	for n := range 200 { // features join one by one, and the last is never seen
		sparse, dense := random(min(1+n/20, dimension-1))
		reward, weight := rng.NormFloat64(), 0.5+rng.Float64()
		r.learn(sparse, reward, weight, penalty)
		gram.SymRankOne(gram, weight, dense)
		target.AddScaledVec(target, weight*reward, dense)
	}
	sparse, dense := random(dimension)
	sparse[dimension-1].value = 0.3
	dense.SetVec(dimension-1, 0.3)
	var solved mat.VecDense
	if err := solved.SolveVec(gram, dense); err != nil {
		t.Fatal(err)
	}
	whitened := make([]float64, len(r.keys))
	mean, unseen := r.predict(sparse, whitened)
	got := []float64{mean, linalg.Dot(whitened, whitened) + unseen/penalty}
	if want := []float64{mat.Dot(&solved, target), mat.Dot(&solved, dense)}; !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("mean and variance are %v, want %v", got, want)
	}
}

// After a reward of 0.5, "tried" has mean 1/4 and variance 1/2, and "new" has
// mean 0 and variance 1. Their bounds meet at α = 0.854.
func TestRulesByHand(t *testing.T) {
	actions := ballast.Actions("tried", "new")
	for _, c := range []struct {
		rule        Rule
		exploration float64
		want        []float64
	}{
		{Uniform, 0, []float64{0.5, 0.5}},
		{EpsilonGreedy, 0.1, []float64{0.95, 0.05}},
		{LinUCB, 0.85, []float64{1, 0}},
		{LinUCB, 0.86, []float64{0, 1}},
		{LinTS, 0, []float64{1, 0}},
	} {
		p := newPolicy(t, c.rule, c.exploration)
		teach(t, p, ballast.Outcome{Action: actions[0], Reward: 0.5})
		if got, err := p.Probabilities(nil, actions); err != nil || !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%s at %v: got %v, %v, want %v", c.rule, c.exploration, got, err, c.want)
		}
	}
}

func TestThompsonFollowsThePosterior(t *testing.T) {
	// The loadings cancel but for 1, so the gap has mean 1 and variance 4·(1+2+1).
	beliefs := []belief{{1, 1, []float64{5, 1}}, {0, 2, []float64{5, 0}}}
	rng, share := rand.New(rand.NewPCG(1, 2)), 0.0
	for range 2000 {
		share += thompson(beliefs, 2, rng)[0] / 2000
	}
	if want := distuv.UnitNormal.CDF(0.25); math.Abs(share-want) > 0.007 {
		t.Errorf("the first action wins %v of the time, want %v", share, want)
	}
}

func TestLearnsACross(t *testing.T) {
	p := newPolicy(t, LinUCB, 1)
	sizes := []ballast.Action{{Features: ballast.Features{"size": 1}}, {Features: ballast.Features{"size": -1}}}
	for n := range 400 {
		taste, size := float64(n%2*2-1), n/2%2
		teach(t, p, ballast.Outcome{Context: ballast.Features{"taste": taste}, Action: sizes[size], Reward: taste * float64(1-2*size)})
	}
	if got, err := p.Estimate(ballast.Features{"taste": -1}, sizes); err != nil || !floats.EqualApprox(got, []float64{-1, 1}, 0.01) {
		t.Errorf("estimated %v, %v", got, err)
	}
}

func TestMemoryIsBounded(t *testing.T) {
	p := newPolicy(t, LinUCB, 1)
	for n := range 2 * maxDimension {
		teach(t, p, ballast.Outcome{Context: ballast.Features{"user": strconv.Itoa(n)}, Action: ballast.Action{ID: "kept"}, Reward: 1})
	}
	if n := len(p.model.own("kept").keys); n != maxDimension {
		t.Errorf("the regression has %d coordinates", n)
	}

	teach(t, p, ballast.Outcome{Action: ballast.Action{ID: "stale"}}, ballast.Outcome{Action: ballast.Action{ID: "kept"}})
	p.model.words = maxWords // as if other actions had filled the budget
	teach(t, p, ballast.Outcome{Action: ballast.Action{ID: "fresh"}})
	if p.model.own("stale") != &untaught || p.model.own("kept") == &untaught || p.model.words > maxWords {
		t.Error("the action taught longest ago, and no other, should have been forgotten")
	}
}

func TestLoadsFormat1(t *testing.T) {
	const path = "testdata/linucb-v1.model"
	actions := []ballast.Action{{ID: "named"}, {Features: ballast.Features{"size": 1}}}
	if *update {
		p := newPolicy(t, LinUCB, 1)
		teach(t, p, ballast.Outcome{Action: actions[0], Reward: 4}, ballast.Outcome{Action: actions[1], Reward: 9})
		if err := ballast.SaveFile(path, p); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p, err := Load(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := p.Estimate(nil, actions); err != nil || !floats.EqualApprox(got, []float64{2, 6}, 1e-12) {
		t.Errorf("estimated %v, %v", got, err)
	}
}
