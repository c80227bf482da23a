package feature

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type values map[string]any

func (v values) Map() map[string]any { return v }

func labelled(t rapid.TB, source Source) map[string]float64 {
	t.Helper()
	set, err := Freeze(source)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, item := range set.Items() {
		got[item.Label()] = item.Value
		if item.Key != Hash(item.Label()) {
			t.Fatalf("the key of %q is not its hash", item.Label())
		}
	}
	if len(got) != len(set.Items()) {
		t.Fatalf("repeats in %v", set.Items())
	}
	return got
}

// These rules are part of the model format.
func TestRules(t *testing.T) {
	type country string
	for _, c := range []struct {
		in   values
		want map[string]float64
	}{
		{values{"a": 3, "b": float32(0.5), "c": uint8(7), "d": json.Number("1e3"), "e": 0}, map[string]float64{"a": 3, "b": 0.5, "c": 7, "d": 1000, "e": 0}},
		{values{"zip": 94107}, map[string]float64{"zip": 94107}},
		{values{"zip": "94107"}, map[string]float64{"zip=94107": 1}},
		{values{"from": country("DE"), "to=FR": 1}, map[string]float64{"from=DE": 1, "to=FR": 1}},
		{values{"yes": true, "no": false, "null": nil, "empty": "", "none": []string{}}, map[string]float64{"yes": 1}},
		{values{"a": values{"b": 1, "c": map[string]string{"d": "x"}}}, map[string]float64{"a.b": 1, "a.c.d=x": 1}},
		{values{"a": values{"b": 1}, "a.b": 2}, map[string]float64{"a.b": 3}},
		{values{"v": []float64{0.5, 2}, "w": [][]int{{1}, {2}}}, map[string]float64{"v.0": 0.5, "v.1": 2, "w.0.0": 1, "w.1.0": 2}},
		{values{"tags": []string{"x", "y", "x"}}, map[string]float64{"tags=x": 2, "tags=y": 1}},
		{values{"mix": []any{values{"k": 1}, "s", 4, true}}, map[string]float64{"mix.k": 1, "mix=s": 1, "mix.2": 4, "mix.3": 1}},
	} {
		if got := labelled(t, c.in); !maps.Equal(got, c.want) {
			t.Errorf("%v gives %v, want %v", c.in, got, c.want)
		}
	}
}

func TestHashIsFixed(t *testing.T) {
	// FNV-1a of "a", and SplitMix64's first output from seed 0, as published.
	if got := extend(fnvOffset, "a"); got != 0xaf63dc4c8601ec8c {
		t.Errorf("FNV-1a gives %#x", got)
	}
	if got := Mix(0x9e3779b97f4a7c15); got != 0xe220a8397b1dcdaf {
		t.Errorf("Mix gives %#x", got)
	}
}

func TestRefusals(t *testing.T) {
	nest := func(depth int) values {
		v := values{"x": 1}
		for range depth - 1 {
			v = values{"x": v}
		}
		return v
	}
	if err := Check(nest(MaxDepth)); err != nil {
		t.Error(err)
	}
	list := []any{nil}
	list[0] = list
	for want, in := range map[string]values{
		`"v.1" is NaN`:        {"v": []float64{0, math.NaN()}},
		"at most 1e+100":      {"x": 1e101},
		"more than 16 deep":   nest(MaxDepth + 1),
		`"list.0.0`:           {"list": list},
		"slice of bytes":      {"x": []byte("a")},
		"has type complex128": {"x": 1i},
	} {
		if err := Check(in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func drawValue(t *rapid.T, depth int) any {
	text := rapid.StringMatching(`[ab.=0]{0,3}`)
	switch kind := rapid.IntRange(0, min(3+depth, 5)).Draw(t, "kind"); kind {
	case 0:
		return rapid.IntRange(-2, 2).Draw(t, "number")
	case 1:
		return text.Draw(t, "text")
	case 2:
		return rapid.Bool().Draw(t, "flag")
	case 3:
		return rapid.SliceOfN(text, 0, 3).Draw(t, "tags")
	case 4:
		return []any{drawValue(t, depth-1), drawValue(t, depth-1)}
	}
	return drawValues(t, depth-1)
}

func drawValues(t *rapid.T, depth int) values {
	v := values{}
	for _, name := range rapid.SliceOfN(rapid.StringMatching(`[ab.=0]{1,3}`), 0, 6).Draw(t, "names") {
		v[name] = drawValue(t, depth)
	}
	return v
}

func TestCopiesGiveTheSameFeatures(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawValues(t, 3)
		set, _ := Freeze(in)
		var decoded values
		if data, err := json.Marshal(in); err != nil || json.Unmarshal(data, &decoded) != nil {
			t.Fatal(err)
		}
		want := labelled(t, in)
		for name, copied := range map[string]values{"Map": set.Map(), "Clone": Clone(in), "JSON": decoded} {
			if got := labelled(t, copied); !maps.Equal(got, want) {
				t.Fatalf("%s gives %v, want %v", name, got, want)
			}
		}
	})
}

func TestAFeatureThatIsWrittenInTwoWaysKeepsOneName(t *testing.T) {
	var first, second Builder
	_ = first.Number("b=c", 1)
	first.Category("b", "c")
	second.Category("b", "c")
	_ = second.Number("b=c", 1)
	if !slices.Equal(first.Items(), second.Items()) {
		t.Errorf("got %v and %v", first.Items(), second.Items())
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b Builder
		build := func(numbers []int) []Item {
			b.Reset()
			for _, n := range numbers {
				if err := b.Number(strconv.Itoa(n%40), 1/float64(n+1)); err != nil {
					t.Fatal(err)
				}
			}
			return b.Set().Items()
		}
		numbers := rapid.SliceOfN(rapid.IntRange(0, 200), 0, 300).Draw(t, "numbers")
		want := build(numbers)
		if got := build(rapid.Permutation(numbers).Draw(t, "order")); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
