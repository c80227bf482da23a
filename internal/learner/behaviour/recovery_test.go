package behaviour_test

import (
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast"
)

func TestFailedBackendIsLeftAndTakenBack(t *testing.T) {
	const fails, heals, end = 3000, 5000, 12_000
	backends := func(random *rand.Rand, t int) round {
		means := []float64{-40, -60, -80}
		if t >= fails && t < heals {
			means[0] = -5000
		}
		noise := 20 * (random.ExpFloat64() - 1)
		return round{nil, threeActions, means, func(a int) float64 { return noise - means[a] }}
	}
	eachSeed(t, ballast.Options{Minimize: true, HalfLife: 500}, func(t *testing.T, bandit *ballast.Bandit) {
		h := play(t, bandit, backends, end)
		// So short a memory keeps about a tenth of the calls for the other two.
		before, during, after := h.share(0, fails-1000, fails), h.share(0, fails, heals), h.share(0, end-2000, end)
		if before < 0.85 || during > 0.03 || after < 0.85 {
			t.Errorf("its share is %.2f before the outage, %.3f during it and %.2f after it", before, during, after)
		}
	})
}

func TestFailedBackendIsLeftWithoutHalfLife(t *testing.T) {
	backends := func(random *rand.Rand, t int) round {
		means := []float64{-40, -60, -80}
		if t >= 10_000 {
			means[0] = -5000
		}
		return withNoise(random, 10, nil, threeActions, means)
	}
	eachSeed(t, ballast.Options{}, func(t *testing.T, bandit *ballast.Bandit) {
		if calls := 1000 * play(t, bandit, backends, 11_000).share(0, 10_000, 11_000); calls > 30 {
			t.Errorf("%.0f calls went to the failed backend", calls)
		}
	})
}

func TestLateActionIsTried(t *testing.T) {
	w := func(random *rand.Rand, t int) round {
		offered := 2 + min(t/5000, 1)
		return withNoise(random, 1, nil, threeActions[:offered], []float64{0, 1, 1.5}[:offered])
	}
	eachSeed(t, ballast.Options{}, func(t *testing.T, bandit *ballast.Bandit) {
		if share := play(t, bandit, w, 7000).share(2, 6000, 7000); share < 0.9 {
			t.Errorf("the new, best action has a share of %.2f", share)
		}
	})
}

func TestBadStartIsOvercome(t *testing.T) {
	w := func(random *rand.Rand, _ int) round {
		return withNoise(random, 1, nil, threeActions, []float64{0.5, 0, 0})
	}
	eachSeed(t, ballast.Options{}, func(t *testing.T, bandit *ballast.Bandit) {
		for i := range 10 {
			learn(t, bandit, nil, "a", -2-0.1*float64(i))
			learn(t, bandit, nil, "b", 0.1*float64(i))
		}
		if share := play(t, bandit, w, 10_000).share(0, 8000, 10_000); share < 0.9 {
			t.Errorf("the best action has a share of %.2f", share)
		}
	})
}

func TestProbabilitiesKeepTheirFloor(t *testing.T) {
	w := func(random *rand.Rand, _ int) round {
		return withNoise(random, 0.1, nil, threeActions, []float64{100, 0, 0})
	}
	for setting, floor := range map[float64]float64{0: 0.001, 0.3: 0.3} {
		bandit := newBandit(t, ballast.Options{MinExploration: setting})
		play(t, bandit, w, 10_000)
		p, err := bandit.Probabilities(nil, threeActions)
		if err != nil || min(p[1], p[2]) < 0.999*floor/3 || p[0] < 0.99-floor {
			t.Errorf("with a least exploration of %v: %v, %v", setting, p, err)
		}
	}
}
