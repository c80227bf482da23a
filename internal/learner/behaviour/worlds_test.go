package behaviour_test

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast"
)

var (
	worldCount = flag.Int("worlds", 8, "the number of random worlds to play")
	firstWorld = flag.Uint64("first-world", 1, "the seed of the first of them")
	relations  = flag.Int("relations", 3, "check the relations between runs in one of so many worlds")
)

// lateRounds are those by which a world is judged.
const lateRounds = worldRounds / 5

// lateLoss is what the last rounds lost, as a share of what uniform play does.
func lateLoss(sales []sale) float64 {
	lost, uniform := 0.0, 0.0
	for _, s := range sales[worldRounds-lateRounds:] {
		lost, uniform = lost+s.lost, uniform+s.uniform
	}
	return lost / uniform
}

// finalLoss is the same share for the action that the bandit now takes for the best.
func finalLoss(t *testing.T, r recipe, bandit *ballast.Bandit) float64 {
	t.Helper()
	actions, sign := ballast.Actions(numbered("a", len(r.levels))...), either(r.costs, -1.0, 1)
	if r.form == "range" {
		actions, _ = amounts.Bands()
	}
	lost, uniform := 0.0, 0.0
	for _, x := range []float64{-0.6, 0, 0.6} {
		context := ballast.Features{"x": either[any](r.contextual, x, nil), "_slot": either[any](r.form == "slate", "0", nil)}
		got, err := bandit.Estimate(context, actions)
		if err != nil {
			t.Fatal(err)
		}
		means, best := r.means(x, worldRounds), either(r.costs, slices.Min[[]float64], slices.Max[[]float64])
		lost += sign * (best(means) - means[slices.Index(got, best(got))])
		for _, mean := range means {
			uniform += sign * (best(means) - mean) / float64(len(means))
		}
	}
	return lost / uniform
}

// lateMeans returns the mean of a sample of the last rounds' estimates, and the
// mean and standard error of those rounds' rewards.
func lateMeans(t *testing.T, bandit *ballast.Bandit, sales []sale) (estimate, mean, standardError float64) {
	t.Helper()
	const stride = 5
	for i, s := range sales[worldRounds-lateRounds:] {
		mean, standardError = mean+s.final/lateRounds, standardError+s.final*s.final/lateRounds
		if i%stride == 0 {
			got, err := bandit.Estimate(s.outcomes[0].Context, []ballast.Action{s.outcomes[0].Action})
			if err != nil {
				t.Fatal(err)
			}
			estimate += got[0] * stride / lateRounds
		}
	}
	return estimate, mean, math.Sqrt((standardError - mean*mean) / lateRounds)
}

// taughtAtOnce returns a bandit that has learned each final reward, times sign, in its round.
func taughtAtOnce(t *testing.T, r recipe, sales []sale, sign float64) *ballast.Bandit {
	t.Helper()
	bandit := newBandit(t, ballast.Options{Minimize: r.costs})
	for _, s := range sales {
		for _, o := range s.outcomes {
			o.Reward = sign * s.final
			learnAll(t, bandit, o)
		}
	}
	return bandit
}

// A world ends stuck if both its last rounds and its final estimates lose over half of
// what uniform play does.
func TestRandomWorlds(t *testing.T) {
	stuckWorlds, regret := 0, 0.0
	for i := range *worldCount {
		r := newRecipe(*firstWorld + uint64(i))
		bandit := newBandit(t, ballast.Options{Seed: r.seed, Minimize: r.costs})
		sales := r.run(t, bandit)
		share := lateLoss(sales)
		regret += share / float64(*worldCount)
		if share > 0.5 && finalLoss(t, r, bandit) > 0.5 {
			stuckWorlds++
			t.Logf("%v: stuck, with %.2f of uniform play's regret", r, share)
		}
		estimate, mean, standardError := lateMeans(t, bandit, sales)
		near := func(what string, got float64) {
			if !(math.Abs(got-mean) <= mean/2+4*standardError) {
				t.Errorf("%v: %s is %.3g, and the mean %.3g", r, what, got, mean)
			}
		}
		near("the estimate", estimate)
		if i%*relations == 0 {
			prompt, _, _ := lateMeans(t, taughtAtOnce(t, r, sales, 1), sales)
			mirrored, _, _ := lateMeans(t, taughtAtOnce(t, r, sales, -1), sales)
			near("the estimate from prompt rewards", prompt)
			if math.Abs(prompt+mirrored) > mean/10+2*standardError {
				t.Errorf("%v: the estimate is %.3g, and %.3g from the rewards negated", r, prompt, mirrored)
			}
		}
	}
	t.Logf("%d of %d worlds end stuck, and the mean late regret is %.3f", stuckWorlds, *worldCount, regret)
	if stuckWorlds > max(*worldCount/200, 1) {
		t.Error("too many end stuck")
	}
}
