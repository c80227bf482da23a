package parse

import (
	"fmt"
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// CheckReward refuses what no policy would learn from.
func CheckReward(reward float64) error {
	if !(math.Abs(reward) <= feature.MaxMagnitude) {
		return fmt.Errorf("%v is not a finite number of at most %g in size", reward, feature.MaxMagnitude)
	}
	return nil
}

// minProbability keeps importance weights within what estimators accept.
const minProbability = 1e-12

// CheckProbability refuses what cannot be the probability of a chosen action.
func CheckProbability(p float64) error {
	if !(p >= minProbability && p <= 1+1e-6) { // single precision may round to just over 1
		return fmt.Errorf("%v is not a probability from %g to 1", p, minProbability)
	}
	return nil
}

// CheckWeight refuses a weight that is negative or huge.
func CheckWeight(weight float64) error {
	if !(weight >= 0 && weight <= 1/minProbability) {
		return fmt.Errorf("%v is not a weight from 0 to %g", weight, 1/minProbability)
	}
	return nil
}

// CheckVariance refuses a variance that is negative or huge.
func CheckVariance(variance float64) error {
	if largest := feature.MaxMagnitude * feature.MaxMagnitude; !(variance >= 0 && variance <= largest) {
		return fmt.Errorf("%v is not a variance from 0 to %g", variance, largest)
	}
	return nil
}
