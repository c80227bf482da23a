package catoni

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

var (
	randomClasses = flag.Int("classes", 2, "how many random finite classes to play")
	firstClass    = flag.Uint64("first-class", 1000, "the seed of the first of them")
)

// randomClass is 6 to 30 functions that are sine waves in the context, for each of
// 3 to 8 actions. They may be close to each other, and far from 0.
type randomClass struct {
	waves        [][][]float64 // by action and function: the slopes, the phase and the height
	level, noise float64
	freedom      float64 // of the noise's Student's t
}

func newRandomClass(r *rand.Rand) randomClass {
	c := randomClass{level: 3 * float64(r.IntN(2)), noise: 0.3 * math.Pow(10, r.Float64()), freedom: 2.5 + 2.5*r.Float64()}
	functions, dimension, likeness := 6+r.IntN(25), 1+r.IntN(3), float64(r.IntN(2))
	c.waves = make([][][]float64, 3+r.IntN(6))
	for action := range c.waves {
		c.waves[action] = make([][]float64, functions)
		for range dimension + 2 {
			shared := r.NormFloat64()
			for f, wave := range c.waves[action] {
				c.waves[action][f] = append(wave, 2*(likeness*shared+(1-0.8*likeness)*r.NormFloat64()))
			}
		}
	}
	return c
}

func (c randomClass) offer(r *rand.Rand) [][]float64 {
	context := []float64{2*r.Float64() - 1, 2*r.Float64() - 1, 2*r.Float64() - 1}
	offer := make([][]float64, len(c.waves))
	for action, waves := range c.waves {
		for _, wave := range waves {
			dimension := len(wave) - 2
			phase := wave[dimension]
			for i, slope := range wave[:dimension] {
				phase += slope * context[i]
			}
			offer[action] = append(offer[action], c.level+(0.8+0.1*wave[dimension+1])*math.Sin(phase))
		}
	}
	return offer
}

// lateRegret is that of the last quarter of 6,000 rounds, as a share of uniform play's.
func lateRegret(algorithm Algorithm, seed uint64) float64 {
	const rounds = 6000
	r := rand.New(rand.NewPCG(seed, 5))
	class := newRandomClass(r)
	truth, noise := r.IntN(len(class.waves[0])), distuv.StudentsT{Sigma: class.noise, Nu: class.freedom, Src: r}
	policy := must(New(algorithm, pointClass{}, Options{Horizon: rounds, Seed: seed}))
	var late, uniform float64
	for round := range rounds {
		offer := class.offer(r)
		means := make([]float64, len(offer))
		for i, x := range offer {
			means[i] = x[truth]
		}
		d := must(policy.Decide(nil, pointActions(offer)))
		check(policy.Learn(d.Outcome(means[d.Index] + noise.Rand())))
		if round >= rounds*3/4 {
			late, uniform = late+slices.Max(means)-means[d.Index], uniform+slices.Max(means)-stat.Mean(means, nil)
		}
	}
	return late / uniform
}

func TestVACBLearnsRandomFiniteClasses(t *testing.T) {
	for _, algorithm := range []Algorithm{VACB, VACBCandidates} {
		var regrets []float64
		missed := 0
		for i := range *randomClasses {
			regrets = append(regrets, lateRegret(algorithm, *firstClass+uint64(i)))
			if regrets[i] >= 0.15 {
				missed++
			}
		}
		t.Logf("%s: late regret has the mean %.3f and the greatest %.3f; %d of %d reach 0.15",
			algorithm, stat.Mean(regrets, nil), slices.Max(regrets), missed, len(regrets))
		if missed > len(regrets)/10 {
			t.Fail()
		}
	}
}

// The rival is so near the truth that the first level is full before it can tell them apart.
func TestAFullLevelGoesOnLearningOnlyWithRevisit(t *testing.T) {
	for _, revisit := range []float64{0, 1} {
		policy := must(New(VACB, pointClass{}, Options{Horizon: 2000, Seed: 1, Params: map[Param]float64{Revisit: revisit}}))
		r, action := rand.New(rand.NewPCG(1, 1)), pointActions([][]float64{{1, 0.7}})
		for range 2000 {
			check(policy.Learn(must(policy.Decide(nil, action)).Outcome(1 + r.NormFloat64())))
		}
		if first := policy.Levels()[0]; slices.Equal(first.Members, []int{0}) != (revisit == 1) {
			t.Errorf("revisit=%v: the first level is %+v", revisit, first)
		}
	}
}
