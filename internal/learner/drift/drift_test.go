package drift

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast/internal/learner/encode"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 1)) }

// identity takes three actions in turn.
func identity(i int) uint64 { return uint64(100 * (1 + i%3)) }

func TestRunsTellOutagesFromBatches(t *testing.T) {
	const events = 6000
	type stream func(i int, usual float64) float64
	zeros := func(from, to int) stream {
		return func(i int, usual float64) float64 {
			if i >= from && i < to {
				return 0
			}
			return usual
		}
	}
	purchasesFirst := func(i int, usual float64) float64 {
		if i%500 < 50 {
			return usual
		}
		return 0
	}
	for name, c := range map[string]struct {
		stream    stream
		order     Order
		low, high int
		last      Order
	}{
		"no runs":          {zeros(0, 0), Natural, events, events, Natural},
		"a feed goes down": {zeros(2000, 3000), Outage, 980, 1000, Natural},
		"it starts down":   {zeros(0, 1000), FalseStart, 1, 1, Natural},
		"sorted days":      {purchasesFirst, Sorted, events - 1100, events, Sorted},
	} {
		random, counts := seeded(), map[Order]int{}
		var r Runs
		var last Order
		for i := range events {
			last = r.Observe(c.stream(i, 1+random.Float64()), identity(i))
			counts[last]++
		}
		if got := counts[c.order]; got < c.low || got > c.high || last != c.last {
			t.Errorf("%s: orders %v, and %d last", name, counts, last)
		}
	}
}

func TestARunIsAnOutageOnlyAcrossActionsAndNotForEver(t *testing.T) {
	for actions, want := range map[int]Order{1: Natural, 3: Lasting} {
		var r Runs
		for i := range 1000 {
			r.Observe(float64(1+i), identity(i))
		}
		var last Order
		for i := range longestOutage + 1 {
			last = r.Observe(0, identity(i%actions))
		}
		if last != want {
			t.Errorf("%d actions: order %d, want %d", actions, last, want)
		}
	}
}

func TestChanceRunsAreNoOutage(t *testing.T) {
	for _, rate := range []float64{0.0005, 0.002, 0.02, 0.3} {
		random := seeded()
		var r Runs
		for i := range 50_000 {
			if order := r.Observe(math.Floor(random.Float64()+rate), identity(i)); order != Natural && order != Sorted {
				t.Fatalf("rate %v: order %d at event %d", rate, order, i)
			}
		}
	}
}

func TestShiftsTellOneActionFromAll(t *testing.T) {
	random := seeded()
	var s Shifts
	for _, c := range []struct {
		name        string
		levels      [3]float64
		own, common float64
	}{
		{"nothing changes", [3]float64{}, 0, 0},
		{"one falls", [3]float64{-8, 0, 0}, -8, 0},
		{"it heals", [3]float64{}, 0, 0},
		{"all rise", [3]float64{20, 20, 20}, 0, 20},
	} {
		for i := range 600 {
			s.Observe(&Surprise{Identity: identity(i), Residual: c.levels[i%3] + random.NormFloat64() - s.Common, Deviation: 1})
		}
		own, other := s.Of(identity(0)), s.Of(identity(1))
		if math.Abs(own.Offset-c.own) > 0.05*math.Abs(c.own) || math.Abs(s.Common-c.common) > 0.1*c.common || other.Offset != 0 || !own.Settled() {
			t.Errorf("%s: %+v, %+v, and %v in common", c.name, own, other, s.Common)
		}
	}
}

func TestOnlyAllActionsTogetherChangeTheUnit(t *testing.T) {
	for _, c := range []struct {
		factors [3]float64
		want    bool
	}{{[3]float64{1, 1, 1}, false}, {[3]float64{100, 1, 1}, false}, {[3]float64{100, 100, 100}, true}, {[3]float64{0.01, 0.01, 0.01}, true}} {
		random, rescaled := seeded(), false
		var s Shifts
		for i := range 1050 {
			x := Surprise{Identity: identity(i), Deviation: 1, Size: 0.5 * random.NormFloat64(), HasSize: true}
			if i >= 1000 {
				x.Size += math.Log(c.factors[i%3])
			}
			rescaled = s.Observe(&x) == Rescaled || rescaled
		}
		if rescaled != c.want {
			t.Errorf("factors %v: rescaled is %v", c.factors, rescaled)
		}
	}
}

func TestRecentLevelsFollowAChangeAndFade(t *testing.T) {
	const bound = 5
	var r Recent
	places := [][]encode.Category{{{Key: 1, Interval: 2}}, {{Key: 2, Interval: 2}}}
	observe := func(action, events int, first float64) {
		for i := range events {
			r.Observe(identity(action), places[i%2], 3+first*float64(1-i%2), bound)
		}
	}
	check := func(when string, kind, place int, want, tolerance float64) {
		t.Helper()
		if got := r.Estimate(kind, identity(0), places[place]).Mean; !(math.Abs(got-want) <= tolerance) {
			t.Errorf("%s: level %d in place %d is %.3f, want %v", when, kind, place, got, want)
		}
	}
	observe(0, 4000, 0)
	check("a steady residual", ByAction, 0, 0, 0.01)
	observe(0, 200, 2)
	check("a change in one place", ByAction, 0, 1, 0.2)
	check("a change in one place", ByCategory, 0, 2, 0.3)
	check("a change in one place", ByCategory, 1, 0, 0.01)
	observe(0, 1, 1e100)
	check("a wild reward", ByAction, 0, 1, 0.5)
	known := r.Estimate(ByAction, identity(0), nil).Variance
	observe(1, 1000, 0)
	check("unplayed", ByAction, 0, 0, 0.01)
	if unknown := r.Estimate(ByAction, identity(0), nil).Variance; unknown < 3*known {
		t.Errorf("the variance went from %v to %v", known, unknown)
	}
}

func TestStalenessNeedsResidualsThatFollowTheMomentum(t *testing.T) {
	for name, c := range map[string]struct {
		linear, blended float64 // how far the residual follows, and the share of it that the blend has
		forgets, all    bool
	}{
		"a still world":                 {0, 1, false, false},
		"drift":                         {0.3, 1, true, true},
		"drift that the blend half has": {0.3, 0.6, true, false},
		"catching up with the blend":    {0.3, 0.1, false, false},
	} {
		random, forgets, all := seeded(), false, false
		var s Staleness
		for i := 0; i < 20_000 && !forgets; i++ {
			momentum, noise := random.NormFloat64(), random.ExpFloat64()-1
			var keep float64
			keep, all = s.Observe(&Innovation{Linear: c.linear*momentum + noise, Blended: c.blended * (c.linear*momentum + noise), Momentum: momentum, Leverage: 0.01})
			forgets = keep < 1
		}
		if forgets != c.forgets || all != c.all || (s.Rate > 0) != c.forgets {
			t.Errorf("%s: forgets is %v, all is %v, and the rate is %v", name, forgets, all, s.Rate)
		}
	}
}
