package sim

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
)

// In the worlds of this file no straight line tells the best action.

// thresholds gives each action a slope, and a gain where two numbers are both
// on the right side of a threshold, or both on the wrong one.
func thresholds(d dice) world {
	actions := ballast.Actions(numbered("action", 4)...)
	slopes, cuts := d.matrix(len(actions), 6, 0.15), d.matrix(len(actions), 2, 0.5)
	pairs := make([][]int, len(actions))
	for a := range pairs {
		pairs[a] = d.Perm(6)[:2]
	}
	return func(float64) round {
		x := d.vector(6, 1)
		return round{ballast.Features{"x": x}, actions, func(a int) payoff {
			mean := floats.Dot(slopes[a], x)
			if (x[pairs[a][0]] > cuts[a][0]) == (x[pairs[a][1]] > cuts[a][1]) {
				mean++
			}
			return d.studentT(mean, 0.6, 2.5)
		}}
	}
}

// dayparts has a campaign for each time of day, which differs at weekends.
func dayparts(d dice) world {
	campaigns := ballast.Actions(numbered("campaign", 6)...)
	peaks := [2][]float64{d.vector(len(campaigns), 24), d.vector(len(campaigns), 24)}
	return func(float64) round {
		hour, day := d.between(0, 24), d.IntN(7)
		context := ballast.Features{"hour": hour, "weekend": day >= 5, "pages": 1 + d.skewed(40), "scroll": d.Float64()}
		return round{context, campaigns, func(a int) payoff {
			closeness := math.Cos((hour - peaks[day/5][a]) * math.Pi / 12)
			return d.sometimes(0.05+0.25*math.Exp(3*(closeness-1)), d.logNormal(30, 1.1))
		}}
	}
}

// ladder offers prices with no ids. The best is in the middle, and rises with the basket.
func ladder(d dice) world {
	prices := make([]ballast.Action, 16)
	for i := range prices {
		prices[i].Features = ballast.Features{"price": float64(5 * (i + 1))}
	}
	usual := d.between(25, 45)
	return func(float64) round {
		basket := d.logNormal(1, 0.35).reward
		return round{ballast.Features{"basket": 60 * basket, "visits": d.skewed(20)}, prices, func(a int) payoff {
			price := float64(5 * (a + 1))
			return d.sometimes(logistic(6*(1-price/(usual*basket))), d.logNormal(price, 0.6))
		}}
	}
}

// corner pays most for instant credit, but for young accounts that ask for much.
func corner(d dice) world {
	actions := ballast.Actions("instant", "review", "decline")
	young, much := d.between(200, 400), d.between(80, 120)
	return func(float64) round {
		days, amount := d.between(0, 1000), d.logNormal(100, 0.6).reward
		context := ballast.Features{"account_days": days, "amount": amount, "items": 1 + d.skewed(8), "hour": d.IntN(24)}
		return round{context, actions, func(a int) payoff {
			p := d.normal(young/100+[]float64{7, 3, -3}[a], 4)
			if a == 0 && days < young && amount > much {
				return p.plus(d.sometimes(0.05, d.logNormal(-600, 0.5)))
			}
			return p
		}}
	}
}
