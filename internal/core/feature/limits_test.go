package feature_test

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func TestWhatExpandsPastALimitIsRefusedEarly(t *testing.T) {
	long := strings.Repeat("k", 100_000)
	for name, c := range map[string]struct {
		context ballast.Features
		words   string
	}{
		"numbers under a long name": {ballast.Features{long: make([]float64, 20_000)}, "16 MiB"},
		"nulls under a long name":   {ballast.Features{long: make([]any, 20_000)}, "16 MiB"},
		"tags under a long name":    {ballast.Features{long: slices.Repeat([]string{"t"}, 20_000)}, "16 MiB"},
		"objects under a long name": {ballast.Features{long: slices.Repeat([]any{map[string]any{"a": 1}}, 20_000)}, "16 MiB"},
		"a long array":              {ballast.Features{"x": make([]int, 2_000_000)}, "200000"},
		"arrays that share memory":  {ballast.Features{"x": slices.Repeat([]any{make([]any, 10_000)}, 10_000)}, "200000"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := feature.Check(c.context)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), c.words) || allocated > 48<<20 {
			t.Errorf("%s: got %.200v after %d MiB", name, err, allocated>>20)
		}
	}
}

func TestWideOffersWorkUpToTheirLimit(t *testing.T) {
	context := ballast.Features{"x": make([]float64, 10_000)}
	for width, fits := range map[int]bool{80: true, 120: false} {
		actions := slices.Repeat([]ballast.Action{{Features: ballast.Features{"v": make([]float64, width)}}}, ballast.MaxActions)
		_, err := ballast.New().Estimate(context, actions)
		for _, err := range []error{err, ballast.Validate(context, actions)} {
			if fits != (err == nil) || !fits && !strings.Contains(err.Error(), "600000") {
				t.Errorf("actions of %d: %v", width, err)
			}
		}
	}
}

func TestJSONIsMeasuredAsItWouldExpand(t *testing.T) {
	for text, objects := range map[string]int{
		`{}`: 1, `{ "a" : [ ] }`: 1, `{"a,[":"\"{,","b":null}`: 1,
		`{"user":{"age":41,"tags":["a","b"]},"m":[[1,2],[3]],"cart":[{"p":1},{}]}`: 4,
		`{"` + strings.Repeat("k", 1000) + `":[1,2,3,4,5,6,7,8,9]}`:                1,
	} {
		var values ballast.Features
		if err := json.Unmarshal([]byte(text), &values); err != nil {
			t.Fatal(err)
		}
		want, err := feature.Measure(values)
		got, counted := feature.MeasureJSON([]byte(text))
		if off := got.NameBytes - want.NameBytes; err != nil || got.Values != want.Values || counted != objects || max(off, -off) > 8*want.Values {
			t.Errorf("%.80s: got %+v and %d objects, want %+v and %d: %v", text, got, counted, want, objects, err)
		}
	}
}
