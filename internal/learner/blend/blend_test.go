package blend

import (
	"math"
	"math/rand/v2"
	"testing"
)

var plain = Settings{Memory: 10_000, Proof: 8}

// weights are those after a stream of events with normal noise, in which two
// models differ from the main one independently. truth adds to each event.
func weights(s Settings, truth func(i int, o *Observation)) Vector {
	random := rand.New(rand.NewPCG(1, 1))
	var b Blend
	for i := range 4000 {
		o := Observation{Differences: Vector{random.NormFloat64(), random.NormFloat64()}, Body: random.NormFloat64(), Noise: 1, Weight: 1}
		truth(i, &o)
		b.Observe(&s, &o)
	}
	return b.Weights
}

func TestWeightsAreEarned(t *testing.T) {
	for name, c := range map[string]struct {
		truth           func(i int, o *Observation)
		want, tolerance float64
	}{
		"useless":    {func(int, *Observation) {}, 0, 0},
		"harmful":    {func(_ int, o *Observation) { o.Body -= o.Differences[0] }, 0, 0},
		"right":      {func(_ int, o *Observation) { o.Body += o.Differences[0] }, 1, 0.07},
		"half right": {func(_ int, o *Observation) { o.Body += o.Differences[0] / 2 }, 0.5, 0.07},
		"too timid":  {func(_ int, o *Observation) { o.Body += 3 * o.Differences[0] }, 1, 0},
		"lucky once": {func(i int, o *Observation) {
			if i == 3000 {
				o.Differences[0], o.Tail = 3, 1e100
			}
		}, 0, 0},
		"lucky three times, where tails are common": {func(i int, o *Observation) {
			if o.TailNoise = 1e4; i%1000 == 999 && i < 3000 {
				o.Differences[0], o.Tail = 3, 1000
			}
		}, 0, 0},
		"right only about rare rewards": {func(i int, o *Observation) {
			if o.TailNoise = 20; i%20 == 0 {
				o.Tail = 20 * o.Differences[0]
			}
		}, 1, 0.25},
	} {
		if got := weights(plain, c.truth); !(math.Abs(got[0]-c.want) <= c.tolerance) || got[1] != 0 {
			t.Errorf("%s: got %.3f, want %v and then 0", name, got, c.want)
		}
	}
}

func TestTwinsShareOneWeight(t *testing.T) {
	got := weights(plain, func(_ int, o *Observation) { o.Differences[1], o.Body = o.Differences[0], o.Body+o.Differences[0] })
	if math.Abs(got[0]+got[1]-1) > 0.07 {
		t.Error(got)
	}
}

func TestGainRaisesWeightsUpToASumOfOne(t *testing.T) {
	gained := plain
	gained.Gain = 2
	little := func(_ int, o *Observation) { o.Body += 0.3 * o.Differences[0] }
	if got, base := weights(gained, little), weights(plain, little); base[0] == 0 || math.Abs(got[0]-2*base[0]) > 1e-12 {
		t.Errorf("got %v from %v", got, base)
	}
	got := weights(gained, func(_ int, o *Observation) { o.Body += o.Differences[0] + o.Differences[1] })
	if math.Abs(got[0]+got[1]-1) > 1e-12 || math.Abs(got[0]-0.5) > 0.05 {
		t.Error(got)
	}
}

func TestWeightIsLostWhenAModelStopsHelping(t *testing.T) {
	got := weights(Settings{Memory: 300, Proof: 8}, func(i int, o *Observation) {
		if i < 2000 {
			o.Body += o.Differences[0]
		}
	})
	if got != (Vector{}) {
		t.Error(got)
	}
}

func TestRevisionsCountAsTheRewardsWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var b Blend
	for range 4000 {
		o := Observation{Differences: Vector{random.NormFloat64()}, Noise: 1, Weight: 1}
		b.Observe(&plain, &o)
		o.Body, o.Revision = o.Differences[0]/2+random.NormFloat64(), true
		b.Observe(&plain, &o)
	}
	if math.Abs(b.Weights[0]-0.5) > 0.07 {
		t.Error(b.Weights)
	}
}
