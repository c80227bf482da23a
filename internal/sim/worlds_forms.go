package sim

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast"
)

// FormScenario is a scenario with the form of its decisions.
type FormScenario struct {
	Scenario
	Form Form
}

// FormScenarios lists the built-in scenarios whose decisions are slates or amounts.
func FormScenarios() []FormScenario {
	falling := []float64{1, 0.6, 0.35}
	return []FormScenario{
		formScenario("shelf", "3 of 12 products; lower slots are seen less, and orders are log-normal", Form{Attention: falling}, shelf),
		formScenario("feed", "5 of 20 stories with features; reading time is Pareto", Form{Attention: []float64{1, 0.7, 0.5, 0.35, 0.25}}, feed),
		formScenario("carousel", "as shelf, but the middle slot is seen most", Form{Attention: []float64{0.5, 1, 0.35}}, shelf),
		formScenario("basket", "as shelf, but only the whole slate's revenue is known", Form{Attention: falling, TotalOnly: true}, shelf),
		amountScenario("price", "a price in 100 steps; the best depends on a feature", ballast.Range{High: 100}, price),
		amountScenario("fine-price", "the same in 1,000 steps", ballast.Range{High: 100, Step: 0.1}, price),
		amountScenario("discount", "a discount of up to 50%; few buy, and baskets are log-normal", ballast.Range{High: 50}, discount),
		amountScenario("bid", "a bid in a first-price auction, for a visitor of Pareto value", ballast.Range{High: 10}, bid),
	}
}

func formScenario(name, summary string, form Form, w func(dice) world) FormScenario {
	return FormScenario{Scenario{Name: name, Summary: summary, Rounds: 5000, world: w}, form}
}

func shelf(d dice) world {
	products := ballast.Actions(numbered("product", 12)...)
	order := d.vector(len(products), 0.3)
	return linearWorld(d, products, 3, func(a int, score float64) payoff {
		return d.sometimes(logistic(-1.8+0.9*score), d.logNormal(50*math.Exp(order[a]), 1.1))
	})
}

func feed(d dice) world {
	topics := []string{"sport", "politics", "science", "food"}
	stories, quality := ballast.Actions(numbered("story", 20)...), d.vector(20, 0.3)
	for i := range stories {
		stories[i].Features = ballast.Features{"topic": topics[i%len(topics)]}
	}
	readers, taste := numbered("segment", 5), d.matrix(5, len(topics), 0.5)
	return func(float64) round {
		reader := d.skewed(len(readers))
		return round{ballast.Features{"reader": readers[reader], "hour": d.IntN(24)}, stories, func(a int) payoff {
			return d.pareto(30*math.Exp(quality[a]+taste[reader][a%len(topics)]), 2.2)
		}}
	}
}

// market makes the next round of an amount's world.
type market func() (ballast.Features, func(amount float64) payoff)

func amountScenario(name, summary string, from ballast.Range, open func(dice) market) FormScenario {
	steps := 100
	if from.Step > 0 {
		steps = int(math.Round((from.High - from.Low) / from.Step))
	}
	return formScenario(name, summary, Form{Range: from}, func(d dice) world {
		amounts, actions := make([]float64, steps+1), make([]ballast.Action, steps+1)
		for i := range amounts {
			amounts[i] = from.Low + (from.High-from.Low)*float64(i)/float64(steps)
			actions[i].ID = strconv.FormatFloat(amounts[i], 'g', -1, 64)
		}
		next := open(d)
		return func(float64) round {
			context, pay := next()
			return round{context, actions, func(a int) payoff { return pay(amounts[a]) }}
		}
	})
}

// price has visitors who would pay more the higher their income, and whose
// lifetime's orders are log-normal.
func price(d dice) market {
	least, rise := d.between(25, 35), d.between(35, 50)
	return func() (ballast.Features, func(float64) payoff) {
		income := d.Float64()
		return ballast.Features{"income": 20_000 + 80_000*income}, func(price float64) payoff {
			return d.sometimes(logistic((least+rise*income-price)/8), d.logNormal(price, 0.7))
		}
	}
}

func discount(d dice) market {
	segments := []string{"new", "lapsed", "loyal"}
	usual, lure := []float64{-2.6, -3, -0.8}, []float64{d.between(4, 6), d.between(7, 9), d.between(0, 1)}
	return func() (ballast.Features, func(float64) payoff) {
		s := d.IntN(len(segments))
		return ballast.Features{"segment": segments[s], "visits": 1 + d.skewed(30)}, func(percent float64) payoff {
			margin := 0.6 - percent/100
			return d.sometimes(logistic(usual[s]+lure[s]*percent/100), d.logNormal(100*margin, 1))
		}
	}
}

func bid(d dice) market {
	sites, rivals := numbered("site", 3), []float64{d.between(1, 2), d.between(2, 3), d.between(3, 4)}
	return func() (ballast.Features, func(float64) payoff) {
		site, intent := d.IntN(len(sites)), d.Float64()
		return ballast.Features{"site": sites[site], "intent": intent}, func(bid float64) payoff {
			wins := distuv.LogNormal{Mu: math.Log(rivals[site]), Sigma: 0.4}.CDF(bid)
			return d.sometimes(wins, d.pareto(5+6*intent, 2.5).plus(fixed(-bid)))
		}
	}
}
