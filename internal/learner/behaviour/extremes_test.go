package behaviour_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// Any input within the limits must leave a model that decides, and that loads.
func TestExtremeMixturesStayFinite(t *testing.T) {
	sizes := []float64{0, 5e-324, 1e-200, 1e-9, 1, 1, 1, 1e9, 1e100}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(values ...float64) float64 { return values[random.IntN(len(values))] }
		// Each stream has a usual size, and strays from it at its own rate.
		stream := func() func() float64 {
			usual, strays := pick(sizes...), pick(0, 0.01, 0.5)
			return func() float64 {
				return pick(1, -1, random.Float64()) * either(random.Float64() < strays, pick(sizes...), usual)
			}
		}
		reward, x, price, weights := stream(), stream(), stream(), [][]float64{{1}, {1, 1e12}, {5e-324, 1e-30, 1, 1e12}, {1e-300}}[random.IntN(4)]
		bandit := newBandit(t, ballast.Options{Seed: seed, HalfLife: pick(0, 0, 1e-9, 1, 30)})
		for i := range 300 {
			context := ballast.Features{"x": x(), "twin": x(), "city": strconv.Itoa(random.IntN(12))}
			actions := []ballast.Action{{ID: "a"}, {ID: "b", Features: ballast.Features{"price": price()}}, {Features: ballast.Features{"price": price()}}}
			d, err := bandit.Decide(context, actions) // refuses probabilities that do not sum to 1
			if err != nil {
				t.Fatalf("seed %d, event %d: %v", seed, i, err)
			}
			outcome := d.Outcome(reward())
			outcome.Weight = pick(weights...)
			if err := bandit.Learn(outcome); err != nil {
				t.Fatal(err)
			}
		}
		numbers := estimates(t, bandit, ballast.Features{"x": x()}, "a", "b")
		for _, s := range bandit.Summary() {
			numbers = append(numbers, s.Mean, s.Low, s.High, s.TailShare)
		}
		for _, number := range numbers {
			if math.IsNaN(number) || math.IsInf(number, 0) {
				t.Fatalf("seed %d: %v", seed, numbers)
			}
		}
		var file bytes.Buffer
		if err := bandit.Save(&file); err != nil {
			t.Fatal(err)
		}
		if _, err := ballast.Load(&file); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
