package encode

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func TestScalerUsesMedians(t *testing.T) {
	var s scaler
	s.observe(1e100)
	for i := range 100 {
		if value := float64(10 + 2*(i%3-1)); !s.isSettledFor(value) { // 8, 10, 12
			s.observe(value)
		}
	}
	for value, want := range map[float64]float64{10: 0, 12: normalMAD, 6: -2 * normalMAD, 1e100: largestFeature} {
		if got := s.standard(value); math.Abs(got-want) > 1e-12 {
			t.Errorf("%v becomes %v, want %v", value, got, want)
		}
	}
}

func number(value float64) []feature.Item { return []feature.Item{{Key: 100, Value: value}} }

func TestScaleIsMendedOnlyAfterAnOddStart(t *testing.T) {
	for _, first := range []float64{1e-3, 1, 1e3} {
		random, v, mended := rand.New(rand.NewPCG(1, 1)), NewVocabulary(), 0
		for i := range 3000 {
			value := random.NormFloat64()
			if i < 100 {
				value *= first
			}
			v.Observe(number(value))
			if i%50 != 49 {
				continue
			}
			old := v.words.Values[0].scaler
			for _, r := range v.Review(Contexts) {
				now, z := &v.words.Values[0].scaler, (value-old.centre)/old.spread
				mended++
				if math.Abs(r.Gain*z+r.Offset-(value-now.centre)/now.spread) > 1e-9 {
					t.Errorf("%+v does not lead from %+v to %+v", r, old, now)
				}
			}
		}
		if spread := v.words.Values[0].scaler.spread; spread < 1.0/narrowing || spread > narrowing || (mended == 0) != (first == 1) {
			t.Errorf("first values of size %v: a spread of %v after %d changes", first, spread, mended)
		}
	}
}

func TestIdlePlacesAreGivenBack(t *testing.T) {
	v := NewVocabulary()
	stream := func(first uint64, events int) (c Context) {
		var items []feature.Item
		for i := range events {
			items = items[:0]
			for j := range uint64(MaxSlots - 1) {
				items = append(items, feature.Item{Key: first + 10*j, Value: float64(i % 3)})
			}
			v.Observe(items)
			if i%100 == 99 {
				v.Review(Contexts)
			}
		}
		c.Encode(&v, items)
		return c
	}
	if c := stream(1000, 100); len(c.Placed) != MaxSlots || len(c.Sparse) != 0 {
		t.Fatalf("%d dense terms and %d sparse", len(c.Placed), len(c.Sparse))
	}
	if c := stream(5000, 3*recentEvents); len(c.Placed) != MaxSlots || len(v.Slots()) != MaxSlots {
		t.Errorf("the later features have %d of %d places", len(c.Placed), len(v.Slots()))
	}
}

func TestAnActionsNumberGetsASquare(t *testing.T) {
	v := NewVocabulary()
	for i := range 40 {
		v.Observe(number(float64(10 + 2*(i%3))))
	}
	v.Review(Actions)
	var a Action
	a.Encode(&v, &Choice{Features: number(12 + 2*2/normalMAD)}) // two deviations up
	if a.Identity != Anonymous || len(a.Terms) != 2 || math.Abs(a.Traits[1]-2) > 1e-12 || math.Abs(a.Traits[2]-3/math.Sqrt2*squareScale) > 1e-12 {
		t.Errorf("%+v", a)
	}
}

func TestCategoriesShareAColumn(t *testing.T) {
	v := NewVocabulary()
	var values []Value
	for _, country := range []string{"DE", "FR"} {
		items := []feature.Item{{Key: feature.Hash("country=" + country), Value: 1, Name: "country", Category: country}}
		var c Context
		c.EncodeAt(&v, items, v.Observe(items))
		c.Describe()
		values = append(values, c.Values...)
	}
	if len(values) != 2 || values[0].Key != values[1].Key || values[0].Number == values[1].Number ||
		slices.ContainsFunc(values, func(v Value) bool { return !v.Category }) {
		t.Errorf("%+v", values)
	}
}
