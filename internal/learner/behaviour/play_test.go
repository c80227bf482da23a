package behaviour_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// round is one decision of a test problem, in which the true means are known.
type round struct {
	context ballast.Features
	actions []ballast.Action
	means   []float64
	pay     func(action int) float64
}

// world makes round t.
type world func(random *rand.Rand, t int) round

// history is what a policy chose, and lost, in each round.
type history struct {
	choices       []int
	lost, uniform []float64
}

func newBandit(t testing.TB, options ballast.Options) *ballast.Bandit {
	t.Helper()
	bandit, err := ballast.NewWithOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	bandit.Reseed(options.Seed) // zero too
	return bandit
}

func learn(t testing.TB, bandit *ballast.Bandit, context ballast.Features, id string, reward float64) {
	t.Helper()
	if err := bandit.Learn(ballast.Outcome{Context: context, Action: ballast.Action{ID: id}, Reward: reward}); err != nil {
		t.Fatal(err)
	}
}

func estimates(t testing.TB, bandit *ballast.Bandit, context ballast.Features, ids ...string) []float64 {
	t.Helper()
	means, err := bandit.Estimate(context, ballast.Actions(ids...))
	if err != nil {
		t.Fatal(err)
	}
	return means
}

func play(t testing.TB, bandit *ballast.Bandit, w world, rounds int) (h history) {
	t.Helper()
	random := rand.New(rand.NewPCG(bandit.Options().Seed, 1))
	for i := range rounds {
		r := w(random, i)
		d, err := bandit.Decide(r.context, r.actions)
		if err == nil {
			err = bandit.Learn(d.Outcome(r.pay(d.Index)))
		}
		if err != nil {
			t.Fatal(err)
		}
		best, average := math.Inf(-1), 0.0
		for _, mean := range r.means {
			best, average = max(best, mean), average+mean/float64(len(r.means))
		}
		h.choices = append(h.choices, d.Index)
		h.lost, h.uniform = append(h.lost, best-r.means[d.Index]), append(h.uniform, best-average)
	}
	return h
}

// regret is what was lost in a span of rounds, over what uniform play loses.
func (h history) regret(from, to int) float64 {
	lost, uniform := 0.0, 0.0
	for i := from; i < to; i++ {
		lost, uniform = lost+h.lost[i], uniform+h.uniform[i]
	}
	return lost / uniform
}

// share is how often an action was chosen in a span of rounds.
func (h history) share(action, from, to int) float64 {
	count := 0.0
	for _, choice := range h.choices[from:to] {
		if choice == action {
			count++
		}
	}
	return count / float64(to-from)
}

// eachSeed runs a test with several bandits that differ only in their seed.
func eachSeed(t *testing.T, options ballast.Options, test func(*testing.T, *ballast.Bandit)) {
	t.Helper()
	for seed := range 5 {
		t.Run("seed"+strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			seeded := options
			seeded.Seed = uint64(seed)
			test(t, newBandit(t, seeded))
		})
	}
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i)
	}
	return names
}

// withNoise pays the means with normal noise.
func withNoise(random *rand.Rand, deviation float64, context ballast.Features, actions []ballast.Action, means []float64) round {
	noise := deviation * random.NormFloat64()
	return round{context, actions, means, func(a int) float64 { return means[a] + noise }}
}

var threeActions = ballast.Actions("a", "b", "c")

// slopes has a best action that depends on two numbers, and log-normal noise.
func slopes(random *rand.Rand, _ int) round {
	x, y, noise := random.NormFloat64(), random.NormFloat64(), math.Exp(random.NormFloat64())
	means := []float64{x, y, 0.3 - x}
	return round{ballast.Features{"x": x, "y": y}, threeActions, means, func(a int) float64 { return means[a] + noise }}
}
