package behaviour_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
)

var mishapSeeds = flag.Int("mishap-seeds", 2, "the number of seeds that the tests of mishaps play")

// baskets has rewards near 10 that are never equal.
func baskets(random *rand.Rand, t int) round {
	r := slopes(random, t)
	pay := r.pay
	r.pay = func(a int) float64 { return 8 + pay(a) }
	return r
}

// purchases has rewards that are mostly 0.
func purchases(random *rand.Rand, _ int) round {
	x, luck, size := random.Float64()*2-1, random.Float64(), 10*math.Exp(0.5*random.NormFloat64())
	chances := []float64{0.15 + 0.13*x, 0.15 - 0.13*x, 0.05}
	return round{ballast.Features{"x": x}, threeActions, chances, func(a int) float64 { return either(luck < chances[a], size, 0) }}
}

// reported changes the rewards of a span of rounds, as they are reported.
func reported(w world, from, to int, change func(float64) float64) world {
	return func(random *rand.Rand, t int) round {
		r := w(random, t)
		if pay := r.pay; t >= from && t < to {
			r.pay = func(a int) float64 { return change(pay(a)) }
		}
		return r
	}
}

func times(factor float64) func(float64) float64 {
	return func(reward float64) float64 { return factor * reward }
}

// lateRegret is the mean over some seeds of the regret in the last quarter.
func lateRegret(t *testing.T, w world, rounds int) (mean float64) {
	t.Helper()
	seeds := *mishapSeeds
	for seed := range seeds {
		mean += play(t, newBandit(t, ballast.Options{Seed: uint64(seed)}), w, rounds).regret(rounds*3/4, rounds) / float64(seeds)
	}
	t.Logf("late regret %.4f", mean)
	return mean
}

func TestMishapsOfRewardsLeaveNoMark(t *testing.T) {
	const rounds = 10_000
	for name, c := range map[string]struct {
		world world
		most  float64
	}{"baskets": {baskets, 0.02}, "about zero": {reported(slopes, 0, rounds, func(r float64) float64 { return r - 2 }), 0.02}, "purchases": {purchases, 0.08}} {
		for mishap, w := range map[string]world{
			"none":               c.world,
			"feed down at first": reported(c.world, 0, 1000, times(0)),
			"feed down later":    reported(c.world, 3000, 4000, times(0)),
			"to cents":           reported(c.world, 3000, rounds, times(100)),
			"to dollars":         reported(c.world, 3000, rounds, times(0.01)),
			"cents for a while":  reported(c.world, 3000, 4000, times(100)),
			"all up by 3":        reported(c.world, 3000, rounds, func(r float64) float64 { return r + 3 }),
		} {
			t.Run(name+"/"+mishap, func(t *testing.T) {
				t.Parallel()
				if regret := lateRegret(t, w, rounds); regret > c.most {
					t.Errorf("late regret is %.3f of uniform play's", regret)
				}
			})
		}
	}
}

func TestOutageOfTheFeedKeepsWhatWasLearned(t *testing.T) {
	bandit := newBandit(t, ballast.Options{})
	play(t, bandit, reported(baskets, 3000, 4000, times(0)), 4200)
	if got, want := estimates(t, bandit, ballast.Features{"x": 1, "y": 0}, "a")[0], 9+math.SqrtE; math.Abs(got-want) > 0.3 {
		t.Errorf("the estimate is %.2f, want %.2f", got, want)
	}
}

func TestUntypicalFirstFeaturesLeaveNoMark(t *testing.T) {
	shown := func(show func(x float64, t int) float64) world {
		return func(random *rand.Rand, t int) round {
			r := slopes(random, t)
			r.context["x"] = show(r.context["x"].(float64), t)
			return r
		}
	}
	for name, w := range map[string]world{
		"tiny at first":     shown(func(x float64, t int) float64 { return either(t < 300, 1e-6*x, x) }),
		"huge at first":     shown(func(x float64, t int) float64 { return either(t < 300, 1e6*x, x) }),
		"far off at first":  shown(func(x float64, t int) float64 { return either(t < 300, x, 1e6+x) }),
		"constant at first": shown(func(x float64, t int) float64 { return either(t < 300, 0, 1e3+x) }),
		"hour in clock order": func(random *rand.Rand, t int) round {
			hour := float64(t%2400) / 100
			return withNoise(random, 1, ballast.Features{"hour": hour}, threeActions, []float64{1 - hour/12, 0.3, hour/12 - 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if regret := lateRegret(t, w, 9600); regret > 0.04 {
				t.Errorf("late regret is %.3f of uniform play's", regret)
			}
		})
	}
}

func TestSortedLogsAreLearned(t *testing.T) {
	const rows = 9000
	t.Run("by a number", func(t *testing.T) {
		bandit, random := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 1))
		for i := range rows {
			x, a := 2*float64(i)/rows-1, random.IntN(3)
			learn(t, bandit, ballast.Features{"x": x}, threeActions[a].ID, []float64{10 - 3*x, 11, 10 + 3*x}[a]+4*(random.ExpFloat64()-1))
		}
		for _, x := range []float64{-0.9, 0, 0.9} {
			got := estimates(t, bandit, ballast.Features{"x": x}, "a", "b", "c")
			if math.Abs(got[0]-10+3*x)+math.Abs(got[1]-11)+math.Abs(got[2]-10-3*x) > 1 {
				t.Errorf("at %v the estimates are %.2f", x, got)
			}
		}
	})
	t.Run("by a category", func(t *testing.T) {
		bandit, random := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 1))
		levels := []float64{10, 30, 5, 200, 12, 60}
		for i := range rows {
			country, a := i*len(levels)/rows, random.IntN(3)
			mean := levels[country] + either(a == country%3, 1.0, 0)
			learn(t, bandit, ballast.Features{"country": strconv.Itoa(country)}, threeActions[a].ID, mean+random.NormFloat64())
		}
		for country, level := range levels {
			got := estimates(t, bandit, ballast.Features{"country": strconv.Itoa(country)}, "a", "b", "c")
			if best := got[country%3]; math.Abs(best-level-1) > 0.1*level || best <= max(got[(country+1)%3], got[(country+2)%3]) {
				t.Errorf("in country %d the estimates are %.2f", country, got)
			}
		}
	})
	t.Run("by action", func(t *testing.T) {
		bandit, random := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 1))
		levels := []float64{10, 50, 90}
		for i := range rows {
			learn(t, bandit, nil, threeActions[3*i/rows].ID, levels[3*i/rows]+random.NormFloat64())
		}
		if got := estimates(t, bandit, nil, "a", "b", "c"); math.Abs(got[0]-10)+math.Abs(got[1]-50)+math.Abs(got[2]-90) > 2 {
			t.Errorf("the estimates are %.2f", got)
		}
	})
}

// playDays learns each day's outcomes at its end: first those that first accepts.
func playDays(t *testing.T, bandit *ballast.Bandit, days, length int, first func(reward float64) bool) (lateRegret float64) {
	t.Helper()
	random, lost, uniform := rand.New(rand.NewPCG(bandit.Options().Seed, 1)), 0.0, 0.0
	for day := range days {
		var batches [2][]ballast.Outcome
		for range length {
			r := purchases(random, 0)
			d, err := bandit.Decide(r.context, r.actions)
			if err != nil {
				t.Fatal(err)
			}
			batch := &batches[either(first(r.pay(d.Index)), 0, 1)]
			*batch = append(*batch, d.Outcome(r.pay(d.Index)))
			if best := max(r.means[0], r.means[1]); 4*day >= 3*days {
				lost, uniform = lost+best-r.means[d.Index], uniform+best-(r.means[0]+r.means[1]+r.means[2])/3
			}
		}
		for _, outcome := range append(batches[0], batches[1]...) {
			if err := bandit.Learn(outcome); err != nil {
				t.Fatal(err)
			}
		}
	}
	return lost / uniform
}

func TestOrderWithinADayDoesNotMatter(t *testing.T) {
	for name, first := range map[string]func(float64) bool{
		"as they came":    func(float64) bool { return true },
		"purchases first": func(reward float64) bool { return reward > 0 },
		"zeros first":     func(reward float64) bool { return reward == 0 },
	} {
		for _, length := range []int{100, 1500} {
			t.Run(name+"/"+strconv.Itoa(length), func(t *testing.T) {
				t.Parallel()
				regret, estimate, seeds := 0.0, 0.0, *mishapSeeds
				for seed := range seeds {
					bandit := newBandit(t, ballast.Options{Seed: uint64(seed)})
					regret += playDays(t, bandit, 12_000/length, length, first) / float64(seeds)
					estimate += estimates(t, bandit, ballast.Features{"x": 0.5}, "a")[0] / float64(seeds)
				}
				t.Logf("late regret %.4f", regret)
				if want := 0.215 * 10 * math.Exp(0.125); regret > 0.08 || math.Abs(estimate/want-1) > 0.15 {
					t.Errorf("late regret is %.3f of uniform play's, and the estimate %.2f, want %.2f", regret, estimate, want)
				}
			})
		}
	}
}

func TestARunOfPurchasesIsNoShift(t *testing.T) {
	bandit, random := newBandit(t, ballast.Options{}), rand.New(rand.NewPCG(1, 1))
	for i := range 10_000 {
		learn(t, bandit, nil, threeActions[i%2].ID, either(random.IntN(100) == 0, 10.0, 0))
	}
	for range 20 {
		learn(t, bandit, nil, "a", 10)
	}
	if got := estimates(t, bandit, nil, "a")[0]; got > 0.2 {
		t.Errorf("the estimate is %.2f, and the mean about 0.14", got)
	}
}
