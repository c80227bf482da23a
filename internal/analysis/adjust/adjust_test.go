package adjust

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

type features map[string]any

func (f features) Map() map[string]any { return f }

// world gives a context, and each of two actions' mean in it.
type world func(*rand.Rand) (features, [2]float64)

// fitOn returns each row's means, true and predicted out of fold.
func fitOn(t *testing.T, size int, draw world, noise func(r *rand.Rand, row int, mean float64) float64) (truth, predicted [][2]float64) {
	t.Helper()
	random, contexts, rows, values := rand.New(rand.NewPCG(1, 2)), make([]*feature.Set, size), make([]Row, size), make([]float64, size)
	for i := range rows {
		context, means := draw(random)
		var err error
		if contexts[i], err = feature.Freeze(context); err != nil {
			t.Fatal(err)
		}
		rows[i] = Row{Action: random.IntN(2), Fold: random.IntN(Folds)}
		truth, values[i] = append(truth, means), noise(random, i, means[rows[i].Action])
	}
	encoder := NewEncoder(contexts, nil)
	for i := range rows {
		encoder.Encode(contexts[i], &rows[i].Input)
	}
	m, err := Fit(t.Context(), encoder, rows, values, 2)
	if err != nil {
		t.Fatal(err)
	}
	means := make([]float64, 3)
	for i := range rows {
		m.Predict(means, &rows[i].Input, rows[i].Fold)
		predicted = append(predicted, [2]float64(means))
	}
	return truth, predicted
}

func plus(deviation float64) func(*rand.Rand, int, float64) float64 {
	return func(r *rand.Rand, _ int, mean float64) float64 { return mean + deviation*r.NormFloat64() }
}

func times(r *rand.Rand, _ int, mean float64) float64 {
	return mean * math.Exp(0.5*r.NormFloat64()-0.125)
}

func TestEachKindOfSignalIsFound(t *testing.T) {
	both := func(mean float64) [2]float64 { return [2]float64{mean, mean} }
	for name, c := range map[string]struct {
		draw  world
		noise func(*rand.Rand, int, float64) float64
	}{
		"past spend, and a coupon that adds a half": {func(r *rand.Rand) (features, [2]float64) {
			past := math.Exp(r.NormFloat64())
			return features{"past": past, "other": r.Float64()}, [2]float64{past, 1.5 * past}
		}, times},
		"a product": {func(r *rand.Rand) (features, [2]float64) {
			size, site := 1+9*r.Float64(), r.IntN(3)
			return features{"size": size, "site": "abc"[site : site+1]}, both(-size * size * float64(1+site))
		}, times},
		"a step in two features, far from 0": {func(r *rand.Rand) (features, [2]float64) {
			x, y := r.Float64(), r.Float64()
			return features{"x": x, "y": y}, both(1e9 + 5*math.Round(x)*math.Round(y))
		}, plus(1)},
		"an effect that changes sign": {func(r *rand.Rand) (features, [2]float64) {
			age := r.IntN(60)
			return features{"age": age, "other": r.Float64()}, [2]float64{0, float64(2*(age/30) - 1)}
		}, plus(1)},
		"one reward that is a glitch": {func(r *rand.Rand) (features, [2]float64) {
			x := r.NormFloat64()
			return features{"x": x}, both(3 * x)
		}, func(r *rand.Rand, row int, mean float64) float64 {
			return mean + r.NormFloat64() + 1e80*float64(max(1-row, 0))
		}},
	} {
		truth, predicted := fitOn(t, 3000, c.draw, c.noise)
		var missed, signal float64
		for i, means := range truth {
			for a, mean := range means {
				miss, other := predicted[i][a]-mean, truth[(i+1)%len(truth)][1-a]-mean
				missed, signal = missed+miss*miss, signal+other*other/2
			}
		}
		if missed > 0.08*signal {
			t.Errorf("%s: %.3f of the signal is missed", name, missed/signal)
		}
	}
}

// Noise in a difference between actions would be multiplied by their weights.
func TestNoiseGivesNoEffectByContext(t *testing.T) {
	_, predicted := fitOn(t, 3000, func(r *rand.Rand) (features, [2]float64) {
		return features{"x": r.Float64(), "y": r.Float64(), "z": r.IntN(5)}, [2]float64{1, 1}
	}, func(r *rand.Rand, _ int, _ float64) float64 { return math.Exp(1.5*r.NormFloat64() - 1.125) })
	for _, means := range predicted {
		if math.Abs(means[1]-means[0]) > 0.3 { // three standard errors of the plain difference
			t.Fatalf("a row's means are %v", means)
		}
	}
}
