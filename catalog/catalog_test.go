package catalog_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

func TestNewNamesWhatItRefuses(t *testing.T) {
	params := func(name string, value float64) catalog.Config {
		return catalog.Config{Params: map[string]float64{name: value}}
	}
	for _, c := range []struct {
		policy string
		config catalog.Config
		want   string
	}{
		{"ucb", catalog.Config{}, `unknown policy "ucb": use `},
		{"linucb", catalog.Config{HalfLife: 10}, "does not take the setting half-life"},
		{"linucb", catalog.Config{Horizon: 10}, "does not take the setting horizon"},
		{"linucb", catalog.Config{Constants: "theory"}, "does not take the setting constants"},
		{"linucb", catalog.Config{Class: "linear"}, "does not take the setting class"},
		{"linucb", catalog.Config{MinExploration: 2}, "least exploration is 2"},
		{"linucb", params("epsilon", 1), `no parameter "epsilon": use alpha, lambda`},
		{"linucb", params("alpha", math.NaN()), "alpha is NaN"},
		{"linucb", params("lambda", 0), "lambda is 0"},
		{"epsilon-greedy", params("epsilon", 1.5), "epsilon is 1.5"},
		{"uniform", params("alpha", 1), `no parameter "alpha"`},
		{"adaoful", catalog.Config{}, "needs a horizon"},
		{"adaoful", catalog.Config{Horizon: 10, Constants: "paper"}, "use practical, theory"},
	} {
		if policy, err := catalog.New(c.policy, c.config); policy != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %+v: got error %v, want %q", c.policy, c.config, err, c.want)
		}
	}
}

func TestLoadNamesAnUnknownPolicy(t *testing.T) {
	file := modelfile.Encode(modelfile.Header{Policy: "future"}, func(*modelfile.Codec) {})
	if _, err := catalog.Load(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), `unknown policy "future"`) {
		t.Errorf("got error %v", err)
	}
}
