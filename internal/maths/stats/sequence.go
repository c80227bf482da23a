package stats

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/psi"
)

// A sequence mixes one supermartingale for each of these sample sizes:
// firstTuning, 4 times that, and so on to 1.7 billion.
const firstTuning, tunings = 100, 13

// minSequenceBatches is how many batches it takes to estimate a variance.
const minSequenceBatches = 10

// Sequence returns an interval round an estimate that holds at every sample
// size at once, so that it may be looked at again and again. It is the
// Catoni-style confidence sequence of Wang and Ramdas (arXiv:2202.01250), in which
//
//	M(λ, m) = exp(Σψ(λ·(eᵢ − m·wᵢ)) − λ²·V/2)
//
// is a supermartingale at the true error m, and so stays below 2/α by Ville's
// inequality. Each batch gives its part eᵢ in the estimate's error as its Sum,
// and wᵢ is its share of the Weight. observations counts what they hold.
//
// It departs from the paper in three ways. The terms are batches. V, which the
// paper takes as known, is estimated by Σeᵢ², and is at least leastVariance. And
// M is averaged over a fixed grid of constant λ, where the paper lowers λ with
// each term or stitches epochs, so that early and late data count the same.
func Sequence(estimate float64, batches []Total, observations, leastVariance, confidence float64) Interval {
	var weight, variance float64
	for _, b := range batches {
		weight, variance = weight+b.Weight, variance+b.Sum*b.Sum
	}
	n := float64(len(batches))
	variance = max(variance*n/(n-3), leastVariance) // as Student's t widens with few batches
	switch {
	case n < minSequenceBatches || !(weight > 0 && variance < math.Inf(1)):
		return Unbounded(estimate)
	case variance == 0:
		return Around(estimate, 0)
	}
	deviation := math.Sqrt(variance)
	m := mixture{threshold: 2 * tunings / (1 - confidence), scratch: make([]float64, len(batches))}
	for _, b := range batches {
		m.batches = append(m.batches, Total{b.Sum / deviation, b.Weight / weight})
	}
	// Terms that are tuned far from this size add next to nothing, and leaving
	// them out can only widen the interval.
	best := math.Sqrt(2 * math.Log(m.threshold))
	for j := range tunings {
		if ratio := math.Sqrt(observations / math.Ldexp(firstTuning, 2*j)); ratio > 0.25 && ratio < 2 {
			m.lambdas = append(m.lambdas, best*ratio)
		}
	}
	return Interval{estimate, estimate - deviation*m.reach(1), estimate + deviation*m.reach(-1)}
}

// mixture is the sum of M over λ, in units of the estimate's deviation.
type mixture struct {
	batches   []Total
	lambdas   []float64
	threshold float64
	scratch   []float64
}

// reach returns how far below the estimate the first value lies that the
// mixture rejects, or with a sign of −1 how far above.
func (m *mixture) reach(sign float64) float64 {
	const furthest, halvings = 1 << 10, 14
	near, far := 0.0, 4.0
	for ; !m.rejects(sign, far); near, far = far, 2*far {
		if far >= furthest {
			return math.Inf(1)
		}
	}
	for range halvings {
		if middle := (near + far) / 2; m.rejects(sign, middle) {
			far = middle
		} else {
			near = middle
		}
	}
	return far
}

func (m *mixture) rejects(sign, distance float64) bool {
	for i, b := range m.batches {
		m.scratch[i] = sign*b.Sum + distance*b.Weight
	}
	sum := 0.0
	for _, lambda := range m.lambdas {
		sum += math.Exp(psi.Balance(m.scratch, lambda, 0) - lambda*lambda/2)
	}
	return sum >= m.threshold
}
