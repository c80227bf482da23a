package behaviour_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// trap gives action 0 a usual lead over two others, and a rare reward at one random
// place in every 50 of its plays, so that no run can miss it by chance.
func trap(lead, rare float64) world {
	plays, place := 0, 0
	return func(random *rand.Rand, _ int) round {
		x, noise := random.NormFloat64(), random.NormFloat64()
		means := []float64{lead + rare/50, 0.3 * x, -0.3 * x}
		return round{ballast.Features{"x": x}, threeActions, means, func(a int) float64 {
			if a > 0 {
				return means[a] + noise
			}
			if plays%50 == 0 {
				place = plays + random.IntN(50)
			}
			plays++
			return lead + noise + either(plays-1 == place, rare, 0)
		}}
	}
}

// glitched replaces the reward of one round.
func glitched(w world, at int, reward float64) world {
	return func(random *rand.Rand, t int) round {
		r := w(random, t)
		if t == at {
			r.pay = func(int) float64 { return reward }
		}
		return r
	}
}

func TestTrapsEndAtTheBestMean(t *testing.T) {
	const rounds = 15_000
	for name, w := range map[string]func() world{
		"jackpot":                     func() world { return trap(-0.5, 125) },
		"chargeback":                  func() world { return trap(1.5, -175) },
		"chargeback after 1e100":      func() world { return glitched(trap(1.5, -175), 0, 1e100) },
		"chargeback after -1e100":     func() world { return glitched(trap(1.5, -175), 0, -1e100) },
		"chargeback with 1e100 later": func() world { return glitched(trap(1.5, -175), 30, 1e100) },
		"jackpot after 1e100":         func() world { return glitched(trap(-0.5, 125), 0, 1e100) },
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, ballast.Options{}, func(t *testing.T, bandit *ballast.Bandit) {
				if regret := play(t, bandit, w(), rounds).regret(rounds-2000, rounds); regret > 0.15 {
					t.Errorf("late regret is %.2f of uniform play's", regret)
				}
			})
		})
	}
}

// The two backends that are usually fastest time out most often.
func TestTimeoutsOnSeveralActions(t *testing.T) {
	backends, usual, chance := ballast.Actions(numbered("backend", 4)...), []float64{40, 50, 70, 90}, []float64{0.03, 0.025, 0.002, 0.002}
	w := func(random *rand.Rand, _ int) round {
		means, noise, luck := make([]float64, 4), 10*random.NormFloat64(), random.Float64()
		for a := range means {
			means[a] = -usual[a] - 3000*chance[a]
		}
		return round{nil, backends, means, func(a int) float64 { return noise - usual[a] - either(luck < chance[a], 3000.0, 0) }}
	}
	eachSeed(t, ballast.Options{}, func(t *testing.T, bandit *ballast.Bandit) {
		if regret := play(t, bandit, w, 10_000).regret(8000, 10_000); regret > 0.15 {
			t.Errorf("late regret is %.2f of uniform play's", regret)
		}
	})
}

func TestOneRewardHasBoundedInfluence(t *testing.T) {
	for _, at := range []int{0, 5, 20, 1000} {
		for _, reward := range []float64{1e100, -1e100} {
			t.Run(fmt.Sprint(reward, " at ", at), func(t *testing.T) {
				bandit := newBandit(t, ballast.Options{Seed: 1})
				if regret := play(t, bandit, glitched(slopes, at, reward), 4000).regret(2000, 4000); regret > 0.05 {
					t.Errorf("late regret is %.3f of uniform play's", regret)
				}
				// The noise's mean is √e.
				if got := estimates(t, bandit, ballast.Features{"x": 1, "y": 0}, "a")[0]; math.Abs(got-1-math.SqrtE) > 0.3 {
					t.Errorf("the estimate is %v, want about %.2f", got, 1+math.SqrtE)
				}
			})
		}
	}
}

func TestOneFeatureValueHasBoundedInfluence(t *testing.T) {
	for _, at := range []int{0, 3, 500} {
		w := func(random *rand.Rand, t int) round {
			r := slopes(random, t)
			if t == at {
				r.context["x"] = 1e100
			}
			return r
		}
		if regret := play(t, newBandit(t, ballast.Options{Seed: 1}), w, 4000).regret(2000, 4000); regret > 0.05 {
			t.Errorf("after 1e100 in round %d, late regret is %.3f of uniform play's", at, regret)
		}
	}
}

func TestEstimatesAreMeansNotMedians(t *testing.T) {
	const events = 100_000
	for name, draw := range map[string]func(*rand.Rand) float64{
		"log-normal":  func(r *rand.Rand) float64 { return math.Exp(1.5 * r.NormFloat64()) },
		"Pareto":      func(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64() / 2.5) },
		"mostly zero": func(r *rand.Rand) float64 { return either(r.IntN(50) == 0, 100*r.ExpFloat64(), 0) },
	} {
		bandit, random, mean := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 2)), 0.0
		for i := range events {
			reward := draw(random)
			learn(t, bandit, nil, threeActions[i%2].ID, reward)
			mean += reward / events
		}
		if got := estimates(t, bandit, nil, "a", "b"); math.Abs((got[0]+got[1])/2/mean-1) > 0.03 {
			t.Errorf("%s: the estimates are %.3f, and the mean is %.3f", name, got, mean)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	const rounds = 3000
	want := play(t, newBandit(t, ballast.Options{Seed: 3}), slopes, rounds)
	for name, c := range map[string]struct{ rewardScale, rewardShift, featureScale, featureShift float64 }{
		"rewards times 1e-6": {1e-6, 0, 1, 0},
		"rewards times 1e6":  {1e6, 0, 1, 0},
		"rewards plus 1e6":   {1, 1e6, 1, 0},
		"feature times 1e-9": {1, 0, 1e-9, 0},
		"feature times 1e9":  {1, 0, 1e9, 0},
		"feature plus 1e6":   {1, 0, 1, 1e6},
	} {
		changed := func(random *rand.Rand, t int) round {
			r := slopes(random, t)
			x, _ := r.context["x"].(float64)
			r.context["x"] = c.featureScale*x + c.featureShift
			pay := r.pay
			r.pay = func(a int) float64 { return c.rewardScale*pay(a) + c.rewardShift }
			return r
		}
		got, differing := play(t, newBandit(t, ballast.Options{Seed: 3}), changed, rounds), 0
		for i := range rounds {
			if got.choices[i] != want.choices[i] {
				differing++
			}
		}
		if differing > 0 {
			t.Errorf("%s: %d of %d choices differ", name, differing, rounds)
		}
	}
}

// A log of an old rule with a little exploring: each other action has about 30 rows.
func TestRareActionsFarFromTheUsualOneAreBelieved(t *testing.T) {
	actions := ballast.Actions("fast", "fair", "poor", "slow")
	for _, c := range []struct{ slope, gap float64 }{{0, 10}, {0, 100}, {3, 10}, {30, 10}} {
		const seeds = 10
		covered := 0
		for seed := range uint64(seeds) {
			bandit, random := newBandit(t, ballast.Options{Minimize: true}), rand.New(rand.NewPCG(seed, 2))
			for range 6000 {
				i := 3
				if random.Float64() < 0.02 {
					i = random.IntN(4)
				}
				x := random.NormFloat64()
				cost := c.gap*float64(1+i) + c.slope*x + random.NormFloat64()
				if err := bandit.Learn(ballast.Outcome{Context: ballast.Features{"x": x}, Action: actions[i], Reward: cost}); err != nil {
					t.Fatal(err)
				}
			}
			intervals, err := bandit.Intervals(ballast.Features{"x": 0}, actions[:3])
			if err != nil {
				t.Fatal(err)
			}
			for i, in := range intervals {
				if mean := c.gap * float64(1+i); in.Low <= mean && mean <= in.High {
					covered++
				}
			}
		}
		if covered < 26 {
			t.Errorf("%+v: %d of %d intervals hold the mean", c, covered, 3*seeds)
		}
	}
}
