package amount

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestGrids(t *testing.T) {
	for _, c := range []struct {
		low, high, step float64
		size            int
		third, last     float64
		first, end      Band
	}{
		{10, 50, 0, 101, 11.2, 50, Band{"10 to 12", 0, 5}, Band{"50", 100, 1}},
		{10, 50, 0.04, 1001, 10.12, 50, Band{"10 to 12", 0, 50}, Band{"50", 1000, 1}},
		{0, 1, 0.1, 11, 0.3, 1, Band{"0", 0, 1}, Band{"1", 10, 1}},
		{-0.3, 0.35, 0.1, 7, 0, 0.3, Band{"-0.3", 0, 1}, Band{"0.3", 6, 1}},
		{9.99, 99.99, 1, 91, 12.99, 99.99, Band{"9.99", 0, 1}, Band{"95 to 100", 86, 5}},
	} {
		g, err := New(c.low, c.high, c.step)
		if err != nil {
			t.Fatal(err)
		}
		if g.Size != c.size || g.Amount(3) != c.third || g.Amount(g.Size-1) != c.last || g.Bands[0] != c.first || g.Bands[len(g.Bands)-1] != c.end {
			t.Errorf("%+v: got %d amounts, %v and %v, in %v", c, g.Size, g.Amount(3), g.Amount(g.Size-1), g.Bands)
		}
	}
}

func TestBandsPartitionAnyRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		span := math.Pow(10, 160*random.Float64()-80)
		low := span * math.Pow(10, 3*random.Float64()) * (random.Float64() - 0.5)
		g, err := New(low, low+span, span/math.Ceil(math.Pow(10, 6*random.Float64())))
		if err != nil {
			t.Fatal(err)
		}
		next, ids := 0, map[string]bool{}
		for i, b := range g.Bands {
			if b.First != next || b.Size < 1 || ids[b.ID] || i > maxWidths {
				t.Fatalf("%+v", g)
			}
			next, ids[b.ID] = next+b.Size, true
			for _, step := range []int{b.Pick(0), b.Pick(math.Nextafter(1, 0))} {
				if found, band, err := g.Locate(g.Amount(step)); found != step || band != i || err != nil {
					t.Fatalf("step %d of band %d is found as %d of %d (%v) in %+v", step, i, found, band, err, g)
				}
			}
		}
		if next != g.Size {
			t.Fatalf("%+v", g)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		low, high, step float64
		want            string
	}{
		{0, 0, 0, "above low"}, {2, 1, 0, "above low"}, {math.NaN(), 1, 0, "finite"}, {0, math.Inf(1), 0, "finite"},
		{0, 1, -1, "above 0"}, {0, 1, 2, "at most high"}, {0, 1, math.NaN(), "above 0"},
		{0, 1, 1e-12, "limit"}, {1e15, 1e15 + 1, 0, "too fine"}, {0, 1e-320, 0, "too fine"},
	} {
		if _, err := New(c.low, c.high, c.step); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
