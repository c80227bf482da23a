package encode

import (
	"testing"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func flat(t *testing.T, values map[string]any) []feature.Item {
	t.Helper()
	var b feature.Builder
	items, err := b.Flatten(mapSource(values))
	if err != nil {
		t.Fatal(err)
	}
	return items
}

type mapSource map[string]any

func (m mapSource) Map() map[string]any { return m }

func TestOnlyNamesThatHaveHeldASentenceAreReadAsWords(t *testing.T) {
	var rules Rules
	plain := Rules{Plain: true}
	for _, c := range []struct {
		note  string
		words int
	}{{"call me", 0}, {"Where is it, where IS my order?", 5}, {"call me", 2}, {"Größe passt", 2}} {
		e := &Event{Context: flat(t, map[string]any{"note": c.note, "city": "New York"})}
		rules.Observe(e)
		plain.Observe(e)
		if got, old := len(new(Deriver).Context(&rules, e.Context)), len(new(Deriver).Context(&plain, e.Context)); got != 2+c.words || old != 2 {
			t.Errorf("%q gives %d features, and %d under plain rules", c.note, got, old)
		}
	}
}

func TestArraysOfOneLengthAreMultiplied(t *testing.T) {
	var d Deriver
	d.Context(new(Rules), flat(t, map[string]any{"taste": []float64{1, 2, 3, 4}, "other": []float64{1, 1, 1, 1, 1}, "x.9": 1}))
	given := flat(t, map[string]any{"item": []float64{1, 0, -1, 10}, "price": 3})
	if got := d.Action(new(Rules), Choice{Features: given}).Features; len(got) != len(given)+1 || got[len(given)].Value != 38 {
		t.Errorf("got %+v", got)
	}
}
