package sim

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
)

// The worlds in this file change, or meet with a mishap.

// halves plays one world and then another.
func halves(first, second world) world {
	return func(elapsed float64) round {
		if elapsed < 0.5 {
			return first(elapsed)
		}
		return second(elapsed)
	}
}

func relaunch(d dice) world { return halves(steady(d), steady(d)) }

func redesign(d dice) world { return halves(thresholds(d), thresholds(d)) }

// streaks has delays between each client and server that wander about their means.
func streaks(d dice) world {
	servers, clients := ballast.Actions(numbered("server", 5)...), numbered("client", 40)
	usual, now := d.matrix(len(clients), len(servers), 0.3), d.matrix(len(clients), len(servers), 0.5)
	return func(float64) round {
		client := d.IntN(len(clients))
		for s := range servers {
			now[client][s] = 0.97*now[client][s] + 0.5*math.Sqrt(1-0.97*0.97)*d.NormFloat64()
		}
		return round{ballast.Features{"client": clients[client]}, servers, func(a int) payoff {
			mean := 80 * math.Exp(usual[client][a]+now[client][a])
			return fixed(0.7 * mean).plus(d.pareto(0.3*mean, 2.5))
		}}
	}
}

// steady is the world that the mishaps befall.
func steady(d dice) world {
	return linearWorld(d, ballast.Actions(numbered("action", 5)...), 4, func(_ int, score float64) payoff {
		return fixed(8 + score).plus(d.logNormal(2, 0.9))
	})
}

// altered changes the payoffs of w from one share of the play until another.
func altered(w world, from, until float64, alter func(payoff) payoff) world {
	return func(elapsed float64) round {
		r := w(elapsed)
		if pay := r.payoff; elapsed >= from && elapsed < until {
			r.payoff = func(a int) payoff { return alter(pay(a)) }
		}
		return r
	}
}

// unreported is a payoff that was earned, and reported as 0.
func unreported(p payoff) payoff { return payoff{0, p.mean, p.variance} }

func silentStart(d dice) world { return altered(steady(d), 0, 0.05, unreported) }

func silentSpell(d dice) world { return altered(steady(d), 0.3, 0.35, unreported) }

func cents(d dice) world {
	return altered(steady(d), 0.3, 1, func(p payoff) payoff { return payoff{100 * p.reward, 100 * p.mean, 1e4 * p.variance} })
}

// testTraffic starts with requests whose numbers are all close to 0.
func testTraffic(d dice) world {
	actions := ballast.Actions(numbered("action", 5)...)
	slopes := d.matrix(len(actions), 3, 0.6)
	return func(elapsed float64) round {
		z := d.vector(3, 1)
		if elapsed < 0.02 {
			floats.Scale(1e-4, z)
			floats.AddConst(-3, z)
		}
		context := ballast.Features{"seconds": 90 + 30*z[0], "basket": 60 + 20*z[1], "score": 0.3 + 0.1*z[2]}
		return round{context, actions, func(a int) payoff { return fixed(floats.Dot(slopes[a], z)).plus(d.logNormal(2, 0.9)) }}
	}
}
