package baseline

import (
	"math"
	"math/rand/v2"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// thompsonSamples is how many posterior samples stand for the posterior.
const thompsonSamples = 32

// thompson returns how often each action is the best among samples from the
// beliefs, widened by scale. Drawing from that distribution is the same as
// playing the best action of one sample, and its probability is known exactly.
func thompson(beliefs []belief, scale float64, rng *rand.Rand) []float64 {
	factors := 0
	own := make([]float64, len(beliefs))
	for i, b := range beliefs {
		factors = max(factors, len(b.loadings))
		own[i] = math.Sqrt(b.variance)
	}
	shared := make([]float64, factors)
	wins := make([]float64, len(beliefs))
	for range thompsonSamples {
		for j := range shared {
			shared[j] = rng.NormFloat64()
		}
		winner, best := 0, math.Inf(-1)
		for i, b := range beliefs {
			if value := b.mean + scale*(own[i]*rng.NormFloat64()+linalg.Dot(b.loadings, shared)); value > best {
				winner, best = i, value
			}
		}
		wins[winner] += 1.0 / thompsonSamples
	}
	shareAmongTies(wins, beliefs)
	return wins
}

// shareAmongTies evens out the mass of actions with the same mean and deviation.
func shareAmongTies(mass []float64, beliefs []belief) {
	type tie struct{ mass, count float64 }
	ties := make(map[[2]float64]tie, len(beliefs))
	keys := make([][2]float64, len(beliefs))
	for i, b := range beliefs {
		keys[i] = [2]float64{b.mean, b.deviation()}
		t := ties[keys[i]]
		ties[keys[i]] = tie{t.mass + mass[i], t.count + 1}
	}
	for i, key := range keys {
		mass[i] = ties[key].mass / ties[key].count
	}
}
