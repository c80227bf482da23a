package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// errorsOf cuts values into 100 batches, and returns their mean and its errors.
func errorsOf(values []float64) (mean float64, batches []Total) {
	n := float64(len(values))
	for _, v := range values {
		mean += v / n
	}
	batches = make([]Total, 100)
	for i, v := range values {
		b := &batches[i*100/len(values)]
		b.Sum, b.Weight = b.Sum+(v-mean)/n, b.Weight+1
	}
	return mean, batches
}

func TestASequenceHoldsAtEveryLookWhereAnIntervalDoesNot(t *testing.T) {
	const runs = 200
	var sequenceMissed, normalMissed int
	for seed := range uint64(runs) {
		random := rand.New(rand.NewPCG(seed, 1))
		var values []float64
		var sequence, normal int
		for n := 100.0; n < 10_000; n *= 1.1 {
			for len(values) < int(n) {
				values = append(values, random.NormFloat64())
			}
			mean, batches := errorsOf(values)
			i := Sequence(mean, batches, n, 0, Confidence)
			if radius := (i.High - i.Low) / 2 * math.Sqrt(n); radius < 2 || radius > 5 {
				t.Fatalf("after %.0f values it reaches %.1f deviations", n, radius)
			}
			if i.Low > 0 || i.High < 0 {
				sequence = 1
			}
			if math.Abs(mean) > 1.96/math.Sqrt(n) {
				normal = 1
			}
		}
		sequenceMissed, normalMissed = sequenceMissed+sequence, normalMissed+normal
	}
	if sequenceMissed > runs/20 || normalMissed < runs/5 {
		t.Errorf("the sequence ever missed in %d runs, and the normal interval in %d", sequenceMissed, normalMissed)
	}
}

func TestASequenceOfLittleOrNoSpread(t *testing.T) {
	mean, flat := errorsOf(make([]float64, 400))
	if got := Sequence(mean, flat, 400, 0, Confidence); got != (Interval{}) {
		t.Errorf("equal values give %v", got)
	}
	if got := Sequence(mean, flat, 400, 4, Confidence); got.High < 6 || got.High > 8 || got.Low != -got.High {
		t.Errorf("a least deviation of 2 gives %v", got)
	}
	if got := Sequence(mean, flat[:9], 400, 0, Confidence); got.Bounded() {
		t.Errorf("nine batches give %v", got)
	}
}
