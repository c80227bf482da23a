package behaviour_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast"
)

func TestWeightCountsAsThatManyEvents(t *testing.T) {
	bandit, random := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 1))
	for i := range 4000 { // 0 with weight 1, and 1 with weight 3
		heavy := float64(i % 2)
		outcome := ballast.Outcome{Action: threeActions[0], Reward: heavy + 0.1*random.NormFloat64(), Weight: 1 + 2*heavy}
		if err := bandit.Learn(outcome); err != nil {
			t.Fatal(err)
		}
	}
	if got := estimates(t, bandit, nil, "a")[0]; math.Abs(got-0.75) > 0.02 {
		t.Errorf("the estimate is %v, want 0.75", got)
	}
}

func TestSummary(t *testing.T) {
	bandit, random := newBandit(t, ballast.Options{Minimize: true}), rand.New(rand.NewPCG(1, 1))
	for i := range 5000 {
		learn(t, bandit, nil, "steady", 10+random.NormFloat64())
		learn(t, bandit, nil, "stalls", 5+random.NormFloat64()+either(i%100 == 99, 1500.0, 0))
	}
	got := bandit.Summary()
	if len(got) != 2 {
		t.Fatalf("got %+v", got)
	}
	for i, want := range []ballast.ActionSummary{{ID: "stalls", Mean: 20, TailShare: 0.75}, {ID: "steady", Mean: 10}} {
		s := got[i]
		if s.ID != want.ID || s.Count != 5000 || math.Abs(s.Mean-want.Mean) > 0.1 || math.Abs(s.TailShare-want.TailShare) > 0.05 {
			t.Errorf("got %+v, want about %+v", s, want)
		}
	}
	// 1.96 standard errors: the deviations are 149 and 1.
	for i, margin := range []float64{4.14, 0.0277} {
		if s := got[i]; math.Abs((s.High-s.Low)/2/margin-1) > 0.1 || s.Low > s.Mean || s.High < s.Mean {
			t.Errorf("got %+v, want a margin of %v", s, margin)
		}
	}
}
