package catalog_test

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast/catalog"
)

func TestSetTakesWhatGivenReturns(t *testing.T) {
	want := catalog.Config{
		HalfLife: 1e21, MinExploration: 0.1, Horizon: 30_000_000, Constants: "theory", Class: "finite",
		Params: map[string]float64{"beta": 1.0 / 3, "intersect": 0},
	}
	var got catalog.Config
	for name, text := range want.Given() {
		if err := got.Set(name, text); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for name, text := range map[string]string{"horizon": "1.5", "half-life": "long", "beta": "wide"} {
		if err := got.Set(name, text); err == nil || !maps.Equal(got.Given(), want.Given()) {
			t.Errorf("%s=%s gave error %v, and %+v", name, text, err, got)
		}
	}
}

func TestTheTableAgreesWithThePolicies(t *testing.T) {
	choices := map[string][]string{}
	for _, setting := range catalog.Settings() {
		choices[setting.Name] = setting.Choices
	}
	if !slices.Equal(choices["class"], catalog.Classes()) {
		t.Errorf("the table has classes %v, want %v", choices["class"], catalog.Classes())
	}
	for _, info := range catalog.Policies() {
		for _, name := range slices.Concat(info.Settings, info.Params) {
			if _, listed := choices[name]; listed != slices.Contains(info.Settings, name) {
				t.Errorf("%s: is %s in the table? %t", info.Name, name, listed)
			}
		}
	}
}

func TestFixedChange(t *testing.T) {
	for want, next := range map[string]catalog.Config{
		"":          {HalfLife: 5, Constants: "practical", Class: "linear"},
		"minimize":  {Minimize: true},
		"horizon":   {Horizon: 5},
		"constants": {Constants: "theory"},
		"class":     {Class: "kernel"},
		"params":    {Params: map[string]float64{"beta": 1}},
	} {
		if key, _ := (catalog.Config{}).FixedChange(next); key != want {
			t.Errorf("%+v changes %q, want %q", next, key, want)
		}
	}
}
