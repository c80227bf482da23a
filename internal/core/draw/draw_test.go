package draw

import (
	"math"
	"slices"
	"testing"
)

func TestPick(t *testing.T) {
	probabilities := []float64{0, 0.25, 0, 0.7499, 0}
	for u, want := range map[float64]int{0: 1, 0.2499: 1, 0.25: 3, 0.99999: 3} {
		if got := Pick(probabilities, u); got != want {
			t.Errorf("%v falls on %d, want %d", u, got, want)
		}
	}
}

func TestGreedyThenUniform(t *testing.T) {
	scores := []float64{2, math.NaN(), 2, -1}
	Greedy(scores)
	MixUniform(scores, 0.5)
	if want := []float64{0.375, 0.125, 0.375, 0.125}; !slices.Equal(scores, want) {
		t.Errorf("got %v, want %v", scores, want)
	}
}
