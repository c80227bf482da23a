package catalog_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
)

func Example() {
	policy, err := catalog.New("epsilon-greedy", catalog.Config{Seed: 1, Minimize: true, Params: map[string]float64{"epsilon": 0.2}})
	if err != nil {
		log.Fatal(err)
	}
	backends := ballast.Actions("near", "far")
	for i, milliseconds := range []float64{20, 90} {
		if err := policy.Learn(ballast.Outcome{Action: backends[i], Reward: milliseconds}); err != nil {
			log.Fatal(err)
		}
	}

	var file bytes.Buffer
	if err := policy.Save(&file); err != nil {
		log.Fatal(err)
	}
	model, err := catalog.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	probabilities, err := model.Policy.Probabilities(nil, backends)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.1f\n", model.Name, probabilities)
	// Output: epsilon-greedy [0.9 0.1]
}
