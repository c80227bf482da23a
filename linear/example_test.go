package linear_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/linear"
)

func ExampleModel() {
	model, err := linear.NewModel(linear.Options{Horizon: 1000, Ball: 1})
	if err != nil {
		log.Fatal(err)
	}
	actions := [][]float64{{1, 0}, {0, 1}}
	plays := make([]int, 2)
	for round := range 1000 {
		scores, err := model.Scores(actions)
		if err != nil {
			log.Fatal(err)
		}
		chosen := slices.Index(scores, slices.Max(scores))
		reward := []float64{0.1, 0.8}[chosen]
		if round == 500 {
			reward = -1e6 // one wild reward does not unseat the best action
		}
		if err := model.Learn(actions[chosen], reward, 1); err != nil {
			log.Fatal(err)
		}
		plays[chosen]++
	}
	fmt.Println(plays[1] > 950)
	// Output: true
}

func ExamplePolicy() {
	policy, err := linear.New(linear.Options{Seed: 1, Horizon: 200, Ball: 10, Variance: 0.25, Minimize: true})
	if err != nil {
		log.Fatal(err)
	}
	backends, seconds := ballast.Actions("east", "west"), []float64{3, 2}
	for range 200 {
		d, err := policy.Decide(nil, backends)
		if err != nil {
			log.Fatal(err)
		}
		if err := policy.Learn(d.Outcome(seconds[d.Index])); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(policy.Probabilities(nil, backends))
	// Output: [0 1] <nil>
}
