package behaviour_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// chequers has a best action that no straight line tells.
func chequers(random *rand.Rand, _ int) round {
	x, y := random.NormFloat64(), random.NormFloat64()
	return withNoise(random, 0.5, ballast.Features{"x": x, "y": y}, threeActions, []float64{either(x*y > 0, 1.0, 0), either(x*y > 0, 0, 1.0), 0.3})
}

// reversed swaps the first two actions from a round on.
func reversed(w world, from int) world {
	return func(random *rand.Rand, t int) round {
		r := w(random, t)
		if t >= from {
			r.actions = []ballast.Action{r.actions[1], r.actions[0], r.actions[2]}
		}
		return r
	}
}

func namelessPrices(random *rand.Rand, _ int) round {
	actions, means, luck := make([]ballast.Action, 12), make([]float64, 12), random.Float64()
	for i := range actions {
		price := float64(5 * (i + 1))
		actions[i].Features, means[i] = ballast.Features{"price": price}, price*(1-price/62)
	}
	return round{nil, actions, means, func(a int) float64 { return either(luck < 1-float64(5*(a+1))/62, float64(5*(a+1)), 0) }}
}

// cornered has a best action, but for a rare loss where x is high and y is far from 0.
func cornered(random *rand.Rand, _ int) round {
	x, y, noise, struck := random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.IntN(12) == 0
	risky := x > 0 && math.Abs(y) > 0.7
	return round{ballast.Features{"x": x, "y": y}, threeActions, []float64{1 - either(risky, 5.0, 0), 0, -1}, func(a int) float64 {
		return noise + 1 - float64(a) - either(a == 0 && risky && struck, 60.0, 0)
	}}
}

func turning(random *rand.Rand, t int) round {
	x := random.NormFloat64()
	sin, cos := math.Sincos(float64(t) / 1000)
	return withNoise(random, 1, ballast.Features{"x": x}, threeActions, []float64{cos * x, sin * x, 0})
}

// spells has, for each of 40 clients, a best server that changes every 1,200 rounds.
func spells(random *rand.Rand, t int) round {
	client, means := random.IntN(40), make([]float64, 3)
	means[(client+(t+30*client)/1200)%3] = 1
	return withNoise(random, 0.3, ballast.Features{"client": strconv.Itoa(client)}, threeActions, means)
}

func healing(random *rand.Rand, t int) round {
	return withNoise(random, 10, nil, threeActions, []float64{either(t >= 2000 && t < 4000, -5000.0, -40), -60, -80})
}

func TestCurvesAndChangeAreFollowed(t *testing.T) {
	for name, c := range map[string]struct {
		world  world
		rounds int
		most   float64
	}{
		"an interaction":              {chequers, 3000, 0.1},
		"a best price in the middle":  {namelessPrices, 3000, 0.2},
		"slopes that turn":            {turning, 8000, 0.25},
		"slopes that swap":            {reversed(slopes, 4000), 7000, 0.05},
		"an interaction that swaps":   {reversed(chequers, 3000), 7000, 0.15},
		"spells for each client":      {spells, 10_000, 0.5},
		"a backend that fails, heals": {healing, 8000, 0.05},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if regret := lateRegret(t, c.world, c.rounds); regret > c.most {
				t.Errorf("late regret is %.2f of uniform play's", regret)
			}
		})
	}
}

// An action that is poor on the whole may be left before its good part is found,
// in about one run of five, so this takes more seeds than the others.
func TestALossInOneCornerIsFound(t *testing.T) {
	const seeds, rounds = 5, 8000
	regret := 0.0
	for seed := range uint64(seeds) {
		regret += play(t, newBandit(t, ballast.Options{Seed: seed}), cornered, rounds).regret(rounds*3/4, rounds) / seeds
	}
	checkNear(t, "late regret", regret, 0, 0.25)
}

// The cheapest price has the least noise, and a model of it alone is sure of all.
func TestNoRunStaysAtTheEndOfALadder(t *testing.T) {
	for seed := range uint64(12) {
		if regret := play(t, newBandit(t, ballast.Options{Seed: seed}), namelessPrices, 1500).regret(1000, 1500); regret > 0.5 {
			t.Errorf("seed %d: late regret is %.2f of uniform play's", seed, regret)
		}
	}
}

func TestDensePlacesAreGivenBack(t *testing.T) {
	w := func(random *rand.Rand, t int) round {
		if t < 300 {
			context := ballast.Features{}
			for _, name := range numbered("test", 70) {
				context[name] = random.NormFloat64()
			}
			return withNoise(random, 1, context, threeActions, []float64{0, 0, 0.1})
		}
		// Only a full covariance can tell such twins apart.
		x, gap := random.NormFloat64(), 0.1*random.NormFloat64()
		return withNoise(random, 0.1, ballast.Features{"x": x, "twin": x + gap}, threeActions, []float64{3 * gap, -3 * gap, 0})
	}
	clean := func(random *rand.Rand, t int) round { return w(random, t+300) }
	if regret, usual := lateRegret(t, w, 8000), lateRegret(t, clean, 8000); regret > 2*usual+0.005 {
		t.Errorf("late regret is %.3f of uniform play's, and %.3f without the first rounds", regret, usual)
	}
}
