package learner

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func purchase(random *rand.Rand, rate float64) float64 { return math.Floor(random.Float64() + rate) }

// afterOutage has learned purchases at the given rate, and then as many zeros.
func afterOutage(random *rand.Rand, rate float64, events int) *Model {
	m := New()
	for i := range 2 * events {
		m.Learn(&Event{Action: offers[i%2], Reward: purchase(random, rate) * float64(1-i/events), Weight: 1}, new(sync.Mutex))
	}
	return m
}

func TestChanceStreaksLongAfterAnOutageCostNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	m := afterOutage(random, 0.3, 5000)
	learned := m.state
	for i := range 30_000 {
		m.Learn(&Event{Action: offers[i%2], Reward: purchase(random, 0.3), Weight: 1}, new(sync.Mutex))
		if m.state != learned {
			t.Fatalf("all was forgotten %d events after the outage", i)
		}
	}
}

func TestBackfillingAnOutageKeepsTheMean(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	m := afterOutage(random, 0.2, 3000)
	for i := range 3000 {
		m.Revise(&Event{Action: offers[i%2], Weight: 1}, purchase(random, 0.2), new(sync.Mutex))
	}
	if got := estimates(m, nil); !(math.Abs((got[0]+got[1])/2-0.2) < 0.04) {
		t.Errorf("got %.3f, want 0.2", got)
	}
}

func TestAScaleMayNarrowByAnyFactor(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 1)), New()
	for i := range 3000 {
		size := 1e-250
		if i < 32 {
			size = 1e99
		}
		m.Learn(&Event{Context: []feature.Item{{Key: 1, Value: size * random.NormFloat64()}}, Action: offers[i%2], Reward: random.NormFloat64(), Weight: 1}, new(sync.Mutex))
	}
	if got := estimates(load(t, save(m)), nil); !(math.Abs(got[0]) < 0.2) {
		t.Errorf("got %v, want 0", got)
	}
}
