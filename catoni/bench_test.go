package catoni

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkRun plays 20,000 rounds over 200 functions and 10 actions, refitting
// whenever a sample has grown by a tenth. The functions' errors are graded, from
// none to more than the noise, so that many are too near the truth to rule out.
// It reports the size of the smallest set, halfway and at the end.
func BenchmarkRun(b *testing.B) {
	const rounds, functions, actions = 20000, 200, 10
	w := finiteWorld
	w.offer = func(r *rand.Rand) [][]float64 {
		offer := gradedOffer(r, actions, functions)
		for _, x := range offer {
			for f := range x {
				x[f] = x[0] + (x[f]-x[0])*square(float64(f)/functions)
			}
		}
		return offer
	}
	for _, algorithm := range algorithms {
		b.Run(fmt.Sprint(algorithm, "/refit-growth=0.1"), func(b *testing.B) {
			for b.Loop() {
				policy := must(New(algorithm, pointClass{}, Options{Horizon: rounds, Params: map[Param]float64{RefitGrowth: 0.1}}))
				for half, metric := range []string{"alive-halfway", "alive-at-end"} {
					w.play(policy, uint64(half), rounds/2)
					alive := functions
					for _, level := range policy.Levels() {
						alive = min(alive, len(level.Members))
					}
					b.ReportMetric(float64(alive), metric)
					if half == 0 && alive < 50 {
						b.Fatalf("only %d functions are alive halfway", alive)
					}
				}
			}
		})
	}
}
