package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/ballast-bandits/ballast"
)

// offer is something that the shop can show a visitor.
type offer struct {
	id     string
	chance float64 // that a visitor buys
	// suits says which visitors are lure times as likely to.
	suits func(visitor) bool
	// An order is log-normal, with this mean and this deviation of its logarithm.
	order, sigma float64
	margin       float64 // as a share of an order
}

const lure = 5

// No offer suits everyone, and the upgrade earns its mean from rare large orders.
var offers = []offer{
	{"full-price", 0.1, func(visitor) bool { return false }, 50, 0.8, 0.4},
	{"ten-off", 0.11, func(v visitor) bool { return !v.member && !v.abroad() }, 40, 0.7, 0.3},
	{"free-shipping", 0.1, func(v visitor) bool { return !v.member && v.abroad() }, 48, 0.7, 0.25},
	{"bundle", 0.08, func(v visitor) bool { return v.member && v.device == "phone" }, 65, 0.8, 0.35},
	{"upgrade", 0.05, func(v visitor) bool { return v.member && v.device != "phone" }, 120, 1.1, 0.45},
}

// visitor holds all of one visit's luck, so that a seed fixes the shop however
// the visits overlap.
type visitor struct {
	customer
	order string // the id that an order would have

	reluctance, spending float64       // uniform, and normal
	delay                time.Duration // until an order
	refundDelay          time.Duration // from the order to its refund, or 0
	mislabelled          bool          // its order names the wrong customer
}

// customer is what stays the same from visit to visit.
type customer struct {
	id, device, country string
	member              bool
	age                 int
}

// street sends visitors. Two in five have come lately, and come again.
type street struct {
	dice      *rand.Rand
	lately    []customer
	customers int
	visits    int
}

const remembered = 2000 // customers

func (s *street) next() visitor {
	dice := s.dice
	s.visits++
	v := visitor{
		order: fmt.Sprint("order-", s.visits), reluctance: dice.Float64(), spending: dice.NormFloat64(),
		delay: time.Duration(dice.Int64N(int64(stay / 5))), mislabelled: dice.IntN(500) == 0,
	}
	if dice.IntN(15) == 0 {
		v.refundDelay = window + time.Duration(dice.Int64N(int64(window)))
	}
	if len(s.lately) > 0 && dice.IntN(5) < 2 {
		v.customer = s.lately[dice.IntN(len(s.lately))]
		return v
	}
	pick := func(values ...string) string { return values[dice.IntN(len(values))] }
	s.customers++
	v.customer = customer{
		id: fmt.Sprint("customer-", s.customers), device: pick("phone", "desktop"), country: pick("DE", "DE", "FR", "US"),
		member: dice.Float64() < 0.4, age: 18 + dice.IntN(60),
	}
	s.lately = append(s.lately[max(0, len(s.lately)+1-remembered):], v.customer)
	return v
}

func (v visitor) abroad() bool { return v.country != "DE" }

func (v visitor) features() ballast.Features {
	return ballast.Features{"device": v.device, "country": v.country, "member": v.member, "age": v.age}
}

// spends returns the value of the order that an offer leads to, or 0.
func (v visitor) spends(o offer) float64 {
	chance := o.chance
	if o.suits(v) {
		chance *= lure
	}
	if v.reluctance >= chance {
		return 0
	}
	return math.Ceil(100*o.order*math.Exp(o.sigma*v.spending-o.sigma*o.sigma/2)) / 100
}
