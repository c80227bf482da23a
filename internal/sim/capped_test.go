package sim

import (
	"flag"
	"math"
	"testing"

	"github.com/ballast-bandits/ballast"
)

var cappedSeeds = flag.Int("capped-seeds", 1, "how many problems the default policy plays under a cap")

func TestDefaultEarnsMostOfTheBestCappedGain(t *testing.T) {
	scenario, mean := CappedScenarios()[0], 0.0
	for seed := uint64(1); seed <= uint64(*cappedSeeds); seed++ {
		bandit, err := ballast.NewWithOptions(ballast.Options{Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		source, play := scenario.Open(seed), scenario.Form.cappedMover(bandit)
		price, late := scenario.Form.capPrice(scenario.Open(seed)), scenario.Rounds*3/4
		var gain, best, given, givenLate float64
		for row, end := source.Next(); end == nil; row, end = source.Next() {
			made, err := play(&row)
			if err != nil || bandit.Learn(made.outcomes[0]) != nil {
				t.Fatal(err)
			}
			gift, lift := float64(made.chosen[0]), row.Means[1]-row.Means[0]
			given += gift
			if row.Line > late {
				gain, givenLate = gain+gift*lift, givenLate+gift
				if lift > price {
					best += lift
				}
			}
		}
		share, lateShare := given/float64(scenario.Rounds), givenLate/float64(scenario.Rounds-late)
		t.Logf("seed %d: %.3f of the best gain in the last quarter; shares %.4f, and %.4f in that quarter", seed, gain/best, share, lateShare)
		if share > 0.2 || share < 0.19 || math.Abs(lateShare-0.2) > 0.01 {
			t.Errorf("seed %d: the share is %v, and %v in the last quarter", seed, share, lateShare)
		}
		mean += gain / best / float64(*cappedSeeds)
	}
	t.Logf("mean %.3f", mean)
	// Problems differ with a deviation of about 0.03.
	if mean < 0.9-2*0.03/math.Sqrt(float64(*cappedSeeds)) {
		t.Errorf("it earns %.3f of the best capped gain", mean)
	}
}
