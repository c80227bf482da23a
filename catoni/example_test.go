package catoni_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catoni"
)

// Three theories of what an offer earns; the rewards say which is right.
func Example() {
	theory := func(small, large float64) catoni.Function {
		return func(context ballast.Features, action ballast.Action) float64 {
			visits, _ := context["visits"].(float64)
			if action.ID == "small" {
				return small
			}
			return large * visits
		}
	}
	theories := []catoni.Function{theory(2, 2), theory(2, 0.5), theory(1, 1)}
	policy, err := catoni.New(catoni.OFUL, catoni.Finite(theories...), catoni.Options{
		Seed:    1,
		Horizon: 1000,
		Params:  map[catoni.Param]float64{catoni.Variance: 100},
	})
	if err != nil {
		log.Fatal(err)
	}

	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		context := ballast.Features{"visits": float64(r.IntN(8))}
		decision, err := policy.Decide(context, ballast.Actions("small", "large"))
		if err != nil {
			log.Fatal(err)
		}
		reward := 0.0
		if r.IntN(10) == 0 { // one visitor in ten buys
			reward = 10 * theories[1](context, decision.Action)
		}
		if err := policy.Learn(decision.Outcome(reward)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("theories left:", policy.Levels()[0].Members)
	// Output: theories left: [1]
}

func ExampleEluder() {
	eluder, err := catoni.NewEluder(catoni.Linear(1), 1)
	if err != nil {
		log.Fatal(err)
	}
	arms := ballast.Actions("a", "b", "c")
	for round := 1; round <= 3000; round++ {
		if err := eluder.Add(nil, arms[round%3], 1); err != nil {
			log.Fatal(err)
		}
		if round == 30 || round == 300 || round == 3000 {
			fmt.Printf("%d rounds: dimension %.1f\n", round, eluder.Dimension())
		}
	}
	// Output:
	// 30 rounds: dimension 10.5
	// 300 rounds: dimension 17.5
	// 3000 rounds: dimension 24.4
}
