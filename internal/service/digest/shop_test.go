package digest

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// shop is a stream of visits by customers who come again. A customer's orders
// all have that customer's scale, and a tenth of the customers are held out.
type shop struct {
	dice    *rand.Rand
	scale   func(*rand.Rand) float64
	buys    float64 // the chance of an order
	returns float64 // the chance that a visitor has come before
	lift    float64 // of the treated, as a share
	blur    float64 // the deviation of the logarithm of past spend ÷ scale
	noise   int     // how many further numbers a context has

	customers []customer
	count     int64
}

type customer struct {
	scale   float64
	context *feature.Set
}

func newShop(seed uint64) *shop {
	return &shop{dice: rand.New(rand.NewPCG(seed, 5)), scale: logNormal(1), buys: 0.5, returns: 2.0 / 3, blur: 0.3, noise: 1}
}

var (
	offers   = ballast.Actions("baseline", "other")
	evenOdds = []float64{0.5, 0.5}
)

func contextOf(features ballast.Features) *feature.Set {
	set, err := feature.Freeze(features)
	if err != nil {
		panic(err)
	}
	return set
}

func (s *shop) newCustomer() customer {
	scale := s.scale(s.dice)
	features := ballast.Features{"past_spend": scale * logNormal(s.blur)(s.dice), "device": []string{"phone", "desktop"}[s.dice.IntN(2)]}
	for i := range s.noise {
		features["noise"+strconv.Itoa(i)] = logNormal(1)(s.dice)
	}
	return customer{scale, contextOf(features)}
}

func (s *shop) visit() Decision {
	s.count++
	unit := len(s.customers)
	if unit > 0 && s.dice.Float64() < s.returns {
		unit = s.dice.IntN(unit)
	} else {
		s.customers = append(s.customers, s.newCustomer())
	}
	d := Decision{
		Sequence: s.count, Time: s.count * second, Unit: strconv.Itoa(unit), Context: s.customers[unit].context, Actions: offers, Reward: new(0.0),
		Probability: 0.5, Probabilities: evenOdds, Trial: true, ByUnit: true, HeldOut: unit%10 == 0,
	}
	if s.dice.Float64() < s.buys {
		*d.Reward = s.customers[unit].scale * (0.5 + s.dice.Float64())
	}
	if !d.HeldOut {
		d.Chosen, *d.Reward = s.dice.IntN(2), *d.Reward*(1+s.lift)
	}
	return d
}

func (s *shop) visits(count int) []Decision {
	log := make([]Decision, count)
	for i := range log {
		log[i] = s.visit()
	}
	return log
}

func logNormal(sigma float64) func(*rand.Rand) float64 {
	return func(dice *rand.Rand) float64 { return math.Exp(sigma * dice.NormFloat64()) }
}

func pareto(index float64) func(*rand.Rand) float64 {
	return func(dice *rand.Rand) float64 { return math.Exp(dice.ExpFloat64() / index) }
}
