package digest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/stats"
)

// shop is a stream of visits by customers who come again. A customer's orders
// all have that customer's scale, and a tenth of the customers are held out.
type shop struct {
	dice   *rand.Rand
	scales []float64
	scale  func(*rand.Rand) float64
	buys   float64 // the chance of an order
	lift   float64 // of the treated, as a share
	visits int64
}

var (
	offers   = ballast.Actions("baseline", "other")
	evenOdds = []float64{0.5, 0.5}
)

func (s *shop) visit() Decision {
	s.visits++
	unit := len(s.scales)
	if unit > 0 && s.dice.IntN(3) > 0 {
		unit = s.dice.IntN(unit)
	} else {
		s.scales = append(s.scales, s.scale(s.dice))
	}
	d := Decision{
		Sequence: s.visits, Time: s.visits * second, Unit: strconv.Itoa(unit), Actions: offers, Reward: new(0.0),
		Probability: 0.5, Probabilities: evenOdds, Trial: true, ByUnit: true, HeldOut: unit%10 == 0,
	}
	if s.dice.Float64() < s.buys {
		*d.Reward = s.scales[unit] * (0.5 + s.dice.Float64())
	}
	if !d.HeldOut {
		d.Chosen, *d.Reward = s.dice.IntN(2), *d.Reward*(1+s.lift)
	}
	return d
}

func logNormal(sigma float64) func(*rand.Rand) float64 {
	return func(dice *rand.Rand) float64 { return math.Exp(sigma * dice.NormFloat64()) }
}

func TestLookingOftenFindsNoLiftWhereThereIsNone(t *testing.T) {
	cases := []struct {
		name  string
		buys  float64
		scale func(*rand.Rand) float64
	}{
		{"log-normal orders", 0.2, logNormal(1.5)},
		{"Pareto orders of infinite variance", 0.2, func(dice *rand.Rand) float64 { return math.Exp(dice.ExpFloat64() / 1.5) }},
		{"rare orders", 0.02, logNormal(1)},
		{"latencies", 1, logNormal(0.5)},
	}
	count, between := *runs, 400
	if count == 0 {
		cases, count, between = cases[:1], 200, 60
	}
	for _, c := range cases {
		var headline, anyTile, worse int
		for seed := range uint64(count) {
			s, d := shop{dice: rand.New(rand.NewPCG(seed, 5)), scale: c.scale, buys: c.buys}, new(Digest)
			var headlines, tiles []stats.Verdict
			for look := range 50 {
				for range between {
					d.Add(s.visit())
				}
				h := d.Holdout(false)
				headlines, tiles = append(headlines, h.Verdict), append(tiles, h.Verdict)
				if *runs > 0 || look%10 == 9 { // these take longer
					f := d.Latest(0, past).Findings(false)
					tiles = append(tiles, f.Uniform.Verdict, f.Fixed.Verdict)
				}
			}
			for total, seen := range map[*int]bool{
				&headline: slices.Contains(headlines, stats.Better), &anyTile: slices.Contains(tiles, stats.Better), &worse: slices.Contains(tiles, stats.Worse),
			} {
				if seen {
					*total++
				}
			}
		}
		t.Logf("%s, %d runs: the headline was ever better in %d, any lift in %d, and any was worse in %d", c.name, count, headline, anyTile, worse)
		if anyTile > count/20 || worse > count/20 {
			t.Errorf("%s: too many", c.name)
		}
	}
}

func TestTheHoldoutIsCountedByUnit(t *testing.T) {
	s, d := shop{dice: rand.New(rand.NewPCG(1, 6)), scale: logNormal(0.5), buys: 0.5, lift: 0.3}, new(Digest)
	totals := map[bool]map[string]float64{false: {}, true: {}}
	check := func(visits int, exact bool, tolerance float64) {
		for range visits {
			v := s.visit()
			totals[v.HeldOut][v.Unit] += *v.Reward
			d.Add(v)
		}
		h := d.Holdout(false)
		for held, arm := range map[bool]Arm{false: h.Treated, true: h.HeldOut} {
			sum, units := 0.0, float64(len(totals[held]))
			for _, total := range totals[held] {
				sum += total
			}
			if math.Abs(float64(arm.Count)/units-1) > tolerance || math.Abs(arm.Mean*units/sum-1) > tolerance {
				t.Errorf("an arm is %+v, want %v units with the mean %v", arm, units, sum/units)
			}
		}
		truth := 0.3 * 3 * 0.5 * math.Exp(0.125) // three visits for each unit
		if h.Exact != exact || h.Verdict != stats.Better || d.Holdout(true).Verdict != stats.Worse || h.Lift.Low > truth || h.Lift.High < truth {
			t.Errorf("the holdout is %+v, and the true lift %v", h, truth)
		}
	}
	check(40_000, true, 1e-9)
	check(360_000, false, 0.01)
}

func TestChangingTheHoldoutStartsAfresh(t *testing.T) {
	var d Digest
	decide := func(at int64) {
		d.Add(Decision{Time: at, ID: strconv.Itoa(d.decisions), Actions: offers, Reward: new(1.0), Trial: true})
	}
	treated := func() int {
		if h := d.Holdout(false); h != nil {
			return h.Treated.Count
		}
		return 0
	}
	for i, c := range []struct {
		settings, change string
		kept             bool
	}{
		{`{"holdout":0.1,"baseline":"a","frozen":false}`, "", false},
		{`{"holdout":0.1,"baseline":"a","frozen":true}`, "frozen", true},
		{`{"holdout":0.5,"baseline":"a","frozen":false}`, "unfrozen, holdout from 0.1 to 0.5", false},
		{`{"holdout":0.5,"baseline":"b","frozen":false}`, `baseline from "a" to "b"`, false},
		{`{"baseline":"b","frozen":false}`, "holdout removed", true},
		{`{"holdout":0.5,"baseline":"b","frozen":false}`, "holdout set to 0.5", false},
	} {
		at, before := int64(i+1)*second, treated()
		d.Configure(int64(i+1), at, []byte(c.settings))
		decide(at - 1) // it was pending
		decide(at)
		if want := map[bool]int{false: 1, true: before + 2}[c.kept]; treated() != want {
			t.Errorf("after %s there are %d treated, want %d", c.settings, treated(), want)
		}
		if changes := d.Changes(); len(changes) != i || i > 0 && changes[i-1].Text != c.change {
			t.Errorf("after %s the changes are %v", c.settings, changes)
		}
	}
}
