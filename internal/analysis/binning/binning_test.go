package binning

import (
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func sampleScheme(t *testing.T) *Scheme {
	t.Helper()
	var sample []*feature.Set
	for i := range 1200 {
		features := ballast.Features{
			"age": 18 + i%60, "new": i % 2, "spend": float64(i) * 1.0137, "constant": 7, "secret": i % 5, "member": i%5 < 2,
			"device": []string{"phone", "tablet", "desktop"}[i%3], "likes": []string{"cats", "dogs"}[:i%3],
		}
		if i%4 > 0 {
			features["score"], features["plan"] = i%7, []string{"free", "paid"}[i%2]
		}
		sample = append(sample, freeze(t, features))
	}
	return Fit(sample, []string{"secret"})
}

func freeze(t *testing.T, features ballast.Features) *feature.Set {
	t.Helper()
	set, err := feature.Freeze(features)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestBinsInWords(t *testing.T) {
	scheme := sampleScheme(t)
	for _, c := range []struct {
		name           string
		value          ballast.Features
		upTo, theOther string
	}{
		{"age", ballast.Features{"age": 41}, "age <= 41", "age > 41"},
		{"new", ballast.Features{"new": 0}, "new = 0", "new = 1"},
		{"spend", ballast.Features{"spend": 499}, "spend <= 500", "spend > 500"},
		{"score", ballast.Features{"score": 2}, "score <= 2", "(score > 2 or missing)"},
		{"score", nil, "score is missing", "score is given"},
		{"member", nil, "member is not set", "member is set"},
		{"device", ballast.Features{"device": "phone"}, "device = phone", "device != phone"},
		{"plan", ballast.Features{"plan": "paid"}, "plan = paid", "plan != paid"},
		{"likes", ballast.Features{"likes": []string{"cats"}}, "likes has cats", "likes lacks cats"},
	} {
		i := slices.IndexFunc(scheme.Columns, func(column Column) bool { return column.Name == c.name })
		column, bin := &scheme.Columns[i], int(scheme.Encode(freeze(t, c.value))[i])
		set := Set{}.With(bin)
		for lower := 1; lower < bin && column.Ordered(); lower++ {
			set = set.With(lower)
		}
		if got, other := column.Describe(set), column.Describe(set.Not()); got != c.upTo || other != c.theOther {
			t.Errorf("%v: %q and %q", c.value, got, other)
		}
	}
}

func TestConstantAndHiddenFeaturesHaveNoColumn(t *testing.T) {
	for _, column := range sampleScheme(t).Columns {
		if column.Name == "constant" || column.Name == "secret" {
			t.Errorf("%s has a column", column.Name)
		}
	}
}

func TestConditionsAsWords(t *testing.T) {
	const march2 = 1772409600
	age, city := Column{Name: "age", cuts: []float64{20, 41}}, Column{Name: "city", categories: []string{"Bonn", "Kiel", "Ulm"}}
	joined := Column{Name: "joined", cuts: []float64{march2}}
	for want, got := range map[string]string{
		"age is over 20 and at most 41": age.Words(Set{}.With(2)),
		"city is not Ulm":               city.Words(Set{}.With(1).With(2)),
		"joined is after 2026-03-02":    joined.Words(Set{}.With(2)),
		"age > 20 and age <= 41":        age.Describe(Set{}.With(2)),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
