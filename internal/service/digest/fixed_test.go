package digest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// backends logs 20,000 calls. Backend i has the mean means[i], and chances
// gives the probabilities of those on offer for the nth call.
func backends(means []float64, chances func(n int) []float64) *Period {
	dice, d := rand.New(rand.NewPCG(4, 0)), new(Digest)
	var actions []ballast.Action
	for i := range means {
		actions = append(actions, ballast.Action{ID: fmt.Sprint("b", i)})
	}
	for n := range 20_000 {
		p := chances(n)
		chosen := draw.Pick(p, dice.Float64())
		d.Add(Decision{
			Time: int64(n) * second, Actions: actions[:len(p)], Chosen: chosen, Probability: p[chosen], Probabilities: p,
			Reward: new(means[chosen] * math.Exp(0.5*dice.NormFloat64()-0.125)),
		})
	}
	return d.Latest(0, past)
}

func TestNoBestIsNamedWithoutEvidence(t *testing.T) {
	steady := func(p ...float64) func(int) []float64 { return func(int) []float64 { return p } }
	hundred, even := make([]float64, 100), make([]float64, 100)
	for i := range hundred {
		hundred[i], even[i] = 200-float64(i), 0.01
	}
	for _, c := range []struct {
		name    string
		period  *Period
		proven  string
		lack    Lack
		verdict stats.Verdict
	}{
		{"only the slowest is measured", backends([]float64{400, 100, 110, 120}, steady(0.999, 0.0008, 0.0001, 0.0001)), "", Exploration, ""},
		{"one that is measured beats the bandit", backends([]float64{400, 100, 50}, steady(0.1, 0.8999, 0.0001)), "", 0, stats.Worse},
		{"two are equal", backends([]float64{100, 100, 300}, steady(0.4, 0.4, 0.2)), "", 0, stats.Worse},
		{"one is clearly fastest", backends([]float64{100, 150, 300}, steady(0.4, 0.4, 0.2)), "b0", 0, stats.Worse},
		{"the fastest are not followed", backends(hundred, steady(even...)), "", Followed, ""},
	} {
		f := c.period.Findings(true).Fixed
		if f.Proven != (c.proven != "") || f.Proven && f.Leader.Name != c.proven || f.Lack != c.lack || f.Verdict != c.verdict {
			t.Errorf("%s: %+v", c.name, f)
		}
	}
}

// The bandit has settled on the worst of three e-mails, and explores a tenth of
// the time. One in a hundred leads to an order.
func TestRareOrdersLeaveTheBestEmailUnknown(t *testing.T) {
	dice, d := rand.New(rand.NewPCG(5, 0)), new(Digest)
	emails, p := ballast.Actions("worst", "fair", "best"), []float64{0.9 + 0.1/3, 0.1 / 3, 0.1 / 3}
	for n := range int64(20_000) {
		decision := Decision{Time: n * second, Actions: emails, Chosen: draw.Pick(p, dice.Float64()), Probabilities: p, Reward: new(0.0)}
		decision.Probability = p[decision.Chosen]
		if dice.IntN(100) == 0 {
			*decision.Reward = float64(2+decision.Chosen) * math.Exp(dice.NormFloat64())
		}
		d.Add(decision)
	}
	if f := d.Latest(0, past).Findings(false); !named(t, f, "worst").Always.Known() || f.Fixed.Proven || f.Fixed.Lack != LargeRewards || f.Fixed.Unmeasured != 2 {
		t.Errorf("the best is %+v", f.Fixed)
	}
}

func TestARetiredActionIsNotTheBestByBeingSeldomOffered(t *testing.T) {
	for _, until := range []int{500, 8000} {
		f := backends([]float64{100, 150, 300}, func(n int) []float64 {
			if n < until {
				return []float64{0.4, 0.3, 0.3}
			}
			return []float64{0.8, 0.2}
		}).Findings(true)
		if !f.Fixed.Proven || f.Fixed.Leader.Name != "b0" || f.Fixed.LeftOut != 1 {
			t.Errorf("the best is %+v", f.Fixed)
		}
		near(t, "the lift", f.Fixed.Lift.Mean, f.Fixed.Bandit-f.Fixed.Value.Mean)
		// Where it was on offer, the bandit took 175 to its 300.
		retired := named(t, f, "b2")
		if r := retired.Always; !retired.Retired || until == 500 && r.Lack != Offers || until == 8000 && math.Abs(r.Lift.Mean+125) > 10 {
			t.Errorf("the one that retired after %d is %+v", until, retired)
		}
	}
}

func TestAnActionRetiresSoonHoweverOldTheBandit(t *testing.T) {
	for absent, retired := range map[int]bool{50: false, 150: true} {
		f := backends([]float64{300, 150, 100}, func(n int) []float64 {
			if n < 20_000-absent {
				return []float64{0.1, 0.1, 0.8}
			}
			return []float64{0.1, 0.9}
		}).Findings(true)
		if want := map[bool]string{false: "b2", true: "b1"}[retired]; named(t, f, "b2").Retired != retired || f.Fixed.Leader.Name != want {
			t.Errorf("after %d decisions without the fastest, the best is %+v", absent, f.Fixed)
		}
	}
	// One that is offered once in 400 decisions has not yet been missed.
	rare := backends([]float64{300, 150, 100}, func(n int) []float64 {
		if n%400 == 0 {
			return []float64{0.1, 0.1, 0.8}
		}
		return []float64{0.1, 0.9}
	})
	if named(t, rare.Findings(true), "b2").Retired {
		t.Error("an action that is seldom on offer is retired")
	}
}

func TestEachLackHasItsOwnCause(t *testing.T) {
	for want, spoil := range map[Lack]func(*Decision){
		Rewards:       func(d *Decision) { d.Reward = new(0.0) },
		Probabilities: func(d *Decision) { d.Probability = 0 },
		Exploration:   func(d *Decision) { d.Probability = 1 },
		Offers: func(d *Decision) {
			if d.Sequence >= 50 {
				d.Actions = ballast.Actions("a", "c")
			}
		},
		LargeRewards: func(d *Decision) {
			if d.Sequence == 7 {
				d.Reward = new(1e6)
			}
		},
	} {
		if got := named(t, digestOf(each(spoil)(cycle(4000))).Latest(0, past).Findings(false), "b").Always.Lack; got != want {
			t.Errorf("the lack is %d, want %d", got, want)
		}
	}
}
