package behaviour_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast"
)

func revise(t *testing.T, bandit *ballast.Bandit, learned ballast.Outcome, reward float64) {
	t.Helper()
	if err := bandit.Revise(learned, reward); err != nil {
		t.Fatal(err)
	}
}

// Each world gives a reward as first reported, and as it ends.
func TestRevisedRewardsEndAsIfTheyHadBeenRight(t *testing.T) {
	for name, draw := range map[string]func(random *rand.Rand, x float64, a int) (first, last float64){
		"all a little less": func(r *rand.Rand, x float64, a int) (first, last float64) {
			first = 10 + float64(a)*x + r.NormFloat64()
			return first, first - 1
		},
		"chargebacks on one action": func(r *rand.Rand, x float64, a int) (first, last float64) {
			first = 10 + x + r.NormFloat64()
			return first, first - either(a == 0 && r.IntN(25) == 0, 100.0, 0)
		},
		"every order is late": func(r *rand.Rand, x float64, a int) (first, last float64) {
			return 0, either(r.Float64() < 0.3+0.2*x*float64(2*a-1), 20.0, 0)
		},
		"a wrong 1e100": func(r *rand.Rand, x float64, _ int) (first, last float64) {
			last = x + r.NormFloat64()
			return either(r.IntN(1500) == 0, 1e100, last), last
		},
	} {
		for _, lag := range []int{0, 300, 4000} {
			revised, right, random := newBandit(t, ballast.Options{}), newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 1))
			var outcomes []ballast.Outcome
			var lasts []float64
			for i := range 4000 + lag {
				if i < 4000 {
					context, a := ballast.Features{"x": 2*random.Float64() - 1}, random.IntN(2)
					first, last := draw(random, context["x"].(float64), a)
					learn(t, revised, context, threeActions[a].ID, first)
					learn(t, right, context, threeActions[a].ID, last)
					outcomes, lasts = append(outcomes, ballast.Outcome{Context: context, Action: threeActions[a], Reward: first}), append(lasts, last)
				}
				if i >= lag {
					revise(t, revised, outcomes[i-lag], lasts[i-lag])
				}
			}
			context := ballast.Features{"x": 0.7}
			want, _ := right.Intervals(context, threeActions[:2])
			for a, got := range estimates(t, revised, context, "a", "b") {
				if got < want[a].Low-0.1 || got > want[a].High+0.1 {
					t.Errorf("%s, %d events later: action %d has %.2f, want %.2f", name, lag, a, got, want[a])
				}
			}
			if s := revised.Summary(); s[0].Count+s[1].Count != 4000 {
				t.Errorf("%s: the counts are %d and %d", name, s[0].Count, s[1].Count)
			}
		}
	}
}

func TestRevisionsOfAYoungBandit(t *testing.T) {
	for _, events := range []int{5, 20, 60} {
		bandit := newBandit(t, ballast.Options{Minimize: true})
		for i := range events {
			learn(t, bandit, nil, "a", float64(10+i%5))
		}
		before := estimates(t, bandit, nil, "a")[0]
		for i := range events {
			revise(t, bandit, ballast.Outcome{Action: threeActions[0], Reward: float64(10 + i%5)}, float64(9+i%5))
		}
		if after := estimates(t, bandit, nil, "a")[0]; math.Abs(before-1-after) > 0.25 {
			t.Errorf("with %d events the estimate went from %.2f to %.2f", events, before, after)
		}
	}
}

func TestIntervalsCoverTheMean(t *testing.T) {
	for name, noise := range map[string]func(*rand.Rand) float64{
		"normal":      func(r *rand.Rand) float64 { return r.NormFloat64() },
		"log-normal":  func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64()) - math.SqrtE },
		"mostly zero": func(r *rand.Rand) float64 { return either(r.IntN(10) == 0, 9.0, -1) },
	} {
		const runs, events = 100, 400
		covered, width := 0, 0.0
		for seed := range uint64(runs) {
			bandit, random := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(seed, 1))
			for i := range events {
				x := random.NormFloat64()
				learn(t, bandit, ballast.Features{"x": x}, threeActions[i%2].ID, float64(i%2)*x+noise(random))
			}
			got, err := bandit.Intervals(ballast.Features{"x": 1}, threeActions[1:2])
			if err != nil {
				t.Fatal(err)
			}
			width += (got[0].High - got[0].Low) / runs
			if got[0].Low <= 1 && got[0].High >= 1 {
				covered++
			}
		}
		t.Logf("%s: %d of %d cover, and the mean width is %.2f", name, covered, runs, width)
		if covered < 90 || width > 2.5 { // least squares has 0.4, 0.85 and 1.2
			t.Errorf("%s: %d of %d intervals cover the mean, and their mean width is %.2f", name, covered, runs, width)
		}
	}
}

func TestFewEventsGiveEstimatesButNoIntervals(t *testing.T) {
	bandit := ballast.New()
	for _, e := range []struct {
		weather, id string
		reward      float64
	}{{"sun", "a", -4}, {"sun", "b", 4}, {"rain", "a", 4}, {"rain", "b", -4}} {
		learn(t, bandit, ballast.Features{"weather": e.weather}, e.id, e.reward)
	}
	sun, _ := bandit.Intervals(ballast.Features{"weather": "sun"}, threeActions[:2])
	rain := estimates(t, bandit, ballast.Features{"weather": "rain"}, "a", "b")
	if sun[0].Mean >= sun[1].Mean || rain[0] <= rain[1] || !math.IsInf(sun[0].High, 1) {
		t.Errorf("sun has %v, and rain %v", sun, rain)
	}
}

func TestRewardsOfAnOutageMayComeLate(t *testing.T) {
	bandit, random := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 1))
	for i := range 3000 {
		learn(t, bandit, nil, threeActions[i%2].ID, either(i >= 1000 && i < 2000, 0, 10+random.NormFloat64()))
	}
	for i := range 1000 {
		revise(t, bandit, ballast.Outcome{Action: threeActions[i%2]}, 10+random.NormFloat64())
	}
	if got := estimates(t, bandit, nil, "a", "b"); math.Abs(got[0]-10)+math.Abs(got[1]-10) > 0.5 {
		t.Errorf("the estimates are %.2f, want 10", got)
	}
}
