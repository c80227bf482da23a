package digest

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/ope"
)

const second = int64(time.Second / time.Microsecond)

// past ends a period with its newest decision.
var past time.Time

// randomLog has a decision each second among a, b and often c, with weights,
// defaults, drops and rewards of both signs.
func randomLog(seed uint64, n int) []Decision {
	dice := rand.New(rand.NewPCG(seed, 0))
	log := make([]Decision, n)
	for i := range log {
		actions := ballast.Actions("a", "b", "c")[:2+min(dice.IntN(4), 1)]
		d := Decision{Sequence: int64(i + 1), Time: int64(i) * second, Actions: actions, Weight: float64(dice.IntN(3))}
		d.Probability = 0.6
		if dice.Float64() >= 0.6 {
			d.Chosen, d.Probability = 1+dice.IntN(len(actions)-1), 0.4/float64(len(actions)-1)
		}
		switch dice.IntN(10) {
		case 0:
		case 1, 2:
			d.Reward = new(0.0)
		case 3:
			d.Reward = new(-math.Exp(dice.NormFloat64()))
		default:
			d.Reward = new(float64(1+d.Chosen) * math.Exp(dice.NormFloat64()))
		}
		log[i] = d
	}
	return log
}

func digestOf(log []Decision) *Digest {
	d := new(Digest)
	for _, decision := range log {
		d.Add(decision)
	}
	return d
}

// revise changes the reward of a decision that was added, and returns it as it stands.
func revise(d *Digest, before Decision, reward float64) Decision {
	after := before
	after.Reward, after.Rewarded = &reward, true
	d.Revise(Correction{Before: before, After: after})
	return after
}

func named(t *testing.T, f Findings, name string) Action {
	t.Helper()
	i := slices.IndexFunc(f.Actions, func(a Action) bool { return a.Is(name) })
	if i < 0 {
		t.Fatalf("the action %q is not followed", name)
	}
	return f.Actions[i]
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// snips runs package ope over the rows themselves. A negative ratio skips one.
func snips(t *testing.T, log []Decision, ratio func(Decision) float64) ope.Result {
	t.Helper()
	evaluation, _ := ope.New(ope.SNIPS)
	for _, d := range log {
		if d.Reward != nil && ratio(d) >= 0 {
			if err := evaluation.Add(ope.Row{Reward: *d.Reward, Ratio: ratio(d), Weight: d.Weight}); err != nil {
				t.Fatal(err)
			}
		}
	}
	result, err := evaluation.Result(0.95)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestEveryPeriodEqualsAPassOverItsDecisions(t *testing.T) {
	whole := randomLog(1, 50_000)
	d := digestOf(whole)
	for _, seconds := range []int{0, 1500, 3600, 20_000} {
		f := d.Latest(time.Duration(seconds)*time.Second, past).Findings(false)
		if want := cmp.Or(seconds, len(whole)); f.Decisions < want || f.Decisions > want+want/resolution+2*freshBlock {
			t.Errorf("a period of %d seconds has %d decisions", seconds, f.Decisions)
		}
		log := whole[len(whole)-f.Decisions:]
		if f.From.UnixMicro() != log[0].Time || f.To.UnixMicro() != log[len(log)-1].Time {
			t.Errorf("the period claims to run from %v to %v", f.From, f.To)
		}
		near(t, "the mean", f.Mean.Mean, snips(t, log, func(Decision) float64 { return 1 }).Value.Mean)

		uniform := snips(t, log, func(d Decision) float64 { return 1 / float64(len(d.Actions)) / d.Probability })
		near(t, "uniform's value", f.Uniform.Value.Mean, uniform.Value.Mean)
		near(t, "the lift over uniform", f.Uniform.Lift.Mean, -uniform.Lift.Mean)
		if math.Abs(f.Uniform.Effective/uniform.EffectiveRows-1) > 0.05 {
			t.Errorf("uniform has %v effective rows, want about %v", f.Uniform.Effective, uniform.EffectiveRows)
		}
		// A confidence sequence is about 1.75 times as wide as a normal one.
		if ratio := (f.Uniform.Lift.High - f.Uniform.Lift.Low) / (uniform.Lift.High - uniform.Lift.Low); ratio < 1.4 || ratio > 2.2 {
			t.Errorf("the interval from batches is %.2f times as wide as that from rows", ratio)
		}

		c := named(t, f, "c")
		wherePossible := func(chosen, other float64) func(Decision) float64 {
			return func(d Decision) float64 {
				switch {
				case len(d.Actions) < 3:
					return -1
				case d.Chosen == 2:
					return cmp.Or(chosen, 1/d.Probability)
				}
				return other
			}
		}
		near(t, "always c", c.Always.Value.Mean, snips(t, log, wherePossible(0, 0)).Value.Mean)
		near(t, "c when chosen", c.WhenChosen.Mean, snips(t, log, wherePossible(1, -1)).Value.Mean)
		if plays := len(slices.DeleteFunc(slices.Clone(log), func(d Decision) bool { return d.Chosen != 2 })); c.Plays != plays {
			t.Errorf("c has %d plays, want %d", c.Plays, plays)
		}

		var large []Large
		for _, d := range log {
			if d.Reward != nil {
				large = append(large, Large{d.Sequence, d.Time, *d.Reward})
			}
		}
		slices.SortFunc(large, func(a, b Large) int { return cmp.Compare(math.Abs(b.Reward), math.Abs(a.Reward)) })
		if !slices.Equal(f.Largest, large[:shownRewards]) {
			t.Errorf("the largest rewards are %v, want %v", f.Largest, large[:shownRewards])
		}
	}
}

// cycle plays a three times for each play of b. a always pays 1, and b 5.
func cycle(n int) []Decision {
	log := make([]Decision, n)
	for i := range log {
		log[i] = Decision{Sequence: int64(i), Time: int64(i) * second, Actions: ballast.Actions("a", "b"), Probability: 0.75, Reward: new(1.0)}
		if i%4 == 0 {
			log[i].Chosen, log[i].Probability, log[i].Reward = 1, 0.25, new(5.0)
		}
	}
	return log
}

func TestVerdictsFollowTheDirection(t *testing.T) {
	period := digestOf(cycle(4000)).Latest(0, past)
	for _, c := range []struct {
		minimize      bool
		overUniform   stats.Verdict
		best          string
		liftOverFixed float64
	}{{false, stats.Worse, "b", 2 - 5}, {true, stats.Better, "a", 2 - 1}} {
		f := period.Findings(c.minimize)
		near(t, "the lift over uniform", f.Uniform.Lift.Mean, 2-3)
		near(t, "the lift over the best", f.Fixed.Lift.Mean, c.liftOverFixed)
		if f.Uniform.Verdict != c.overUniform || f.Fixed.Leader.Name != c.best || !f.Fixed.Proven || f.Fixed.Verdict != stats.Worse {
			t.Errorf("minimize %t: %s than uniform, and %s than %s", c.minimize, f.Uniform.Verdict, f.Fixed.Verdict, f.Fixed.Leader.Name)
		}
	}
}

func TestNoEstimateWithoutEvidence(t *testing.T) {
	for name, spoil := range map[string]func([]Decision) []Decision{
		"few decisions":    func(log []Decision) []Decision { return log[:60] },
		"no probabilities": each(func(d *Decision) { d.Probability = 0 }),
		"no exploration":   each(func(d *Decision) { d.Probability = 1 }),
		"rare plays that never came": each(func(d *Decision) {
			if d.Sequence%100 <= 1 {
				d.Probabilities = []float64{1e-6, 1e-6}
				d.Probabilities[d.Chosen] = 1 - 1e-6
			}
		}),
		"one reward that is nearly all": each(func(d *Decision) {
			if d.Sequence == 7 {
				d.Reward = new(1e6)
			}
		}),
		"only zeros": each(func(d *Decision) { d.Reward = new(0.0) }),
		"only drops": each(func(d *Decision) { d.Reward = nil }),
	} {
		if f := digestOf(spoil(cycle(4000))).Latest(0, past).Findings(false); f.Uniform.Known() || f.Fixed.Known() || f.Fixed.Proven {
			t.Errorf("with %s, uniform is %+v and the best is %+v", name, f.Uniform, f.Fixed)
		}
	}
}

func each(change func(*Decision)) func([]Decision) []Decision {
	return func(log []Decision) []Decision {
		for i := range log {
			change(&log[i])
		}
		return log
	}
}

func TestCourseShowsAChangeWhenItHappened(t *testing.T) {
	log := cycle(20_000)
	for i := range log[:15_000] {
		log[i].Chosen, log[i].Reward = 0, new(1.0)
	}
	check := func(log []Decision, timed bool, at func(Point) float64) {
		course := digestOf(log).Latest(0, past).Course()
		if course.Timed != timed || len(course.Points) < 16 || len(course.Points) > maxPoints+1 {
			t.Fatalf("the course has %d points, and Timed is %t", len(course.Points), course.Timed)
		}
		for _, p := range course.Points {
			early, late := at(p) < 14_000, at(p) > 16_000
			if early && (p.Mean.Mean != 1 || p.Shares[0] != 1) || late && (math.Abs(p.Mean.Mean-2) > 0.05 || math.Abs(p.Shares[1]-0.25) > 0.01) {
				t.Errorf("at %v the mean is %v and the shares are %v", at(p), p.Mean.Mean, p.Shares)
			}
		}
	}
	check(log, true, func(p Point) float64 { return float64(p.Time.Unix()) })
	check(each(func(d *Decision) { d.Time = second })(log), false, func(p Point) float64 { return p.Ordinal })
}

// churn offers "steady" and an action that is new each time. From the middle on
// it plays "star" in a third of the decisions.
func churn(n int) []Decision {
	log := make([]Decision, n)
	for i := range log {
		actions := ballast.Actions("steady", strconv.Itoa(i))
		log[i] = Decision{Sequence: int64(i), Time: int64(i), Actions: actions, Chosen: min(i%3, 1), Probability: 0.5, Reward: new(float64(n - i))}
		if i > n/2 && i%3 == 2 {
			actions[1].ID = "star"
		}
	}
	return log
}

func TestAPopularNewcomerGetsASlot(t *testing.T) {
	const n = 30_000
	f := digestOf(churn(n)).Latest(0, past).Findings(false)
	if steady := named(t, f, "steady"); steady.Plays != n/3 || steady.Partial {
		t.Errorf("steady is %+v", steady)
	}
	if star := named(t, f, "star"); star.Plays > n/6 || star.Plays < n/6-tidyEvery || !star.Partial {
		t.Errorf("star is %+v", star)
	}
}

func text(t interface{ Fatal(...any) }, d *Digest) []byte {
	saved, err := d.MarshalText()
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

// Falling rewards and endless ids are the worst case for every part.
func TestSizeGrowsWithTheLogarithmOfTheLog(t *testing.T) {
	const n = 300_000
	d := digestOf(churn(n))
	if most := 2*resolution*int(math.Log(n)) + tidyEvery/freshBlock; len(d.blocks) > most {
		t.Errorf("there are %d blocks, want at most %d", len(d.blocks), most)
	}
	if size := len(text(t, d)); size > 4<<20 || len(d.roster.outsiders) > maxOutsiders+tidyEvery {
		t.Errorf("the digest has %d bytes and %d outsiders", size, len(d.roster.outsiders))
	}
}

func TestSavingChangesNothing(t *testing.T) {
	log := slices.Concat(randomLog(2, 3000), churn(9000), newShop(2).visits(3000))
	broken := new(Digest)
	for i, decision := range log {
		broken.Add(decision)
		if i%701 == 0 {
			broken.Latest(time.Hour, past).Findings(false) // nor may reading
			saved := text(t, broken)
			broken = new(Digest)
			if broken.UnmarshalText(saved) != nil {
				t.Fatalf("cannot restore after %d decisions", i)
			}
		}
	}
	if !bytes.Equal(text(t, broken), text(t, digestOf(log))) {
		t.Error("a digest that was saved and restored differs from one that was not")
	}
	if saved := text(t, broken); new(Digest).UnmarshalText(saved[:len(saved)-8]) == nil {
		t.Error("a digest that was cut short was accepted")
	}
}

// A digest that could not be restored would keep its bandit from loading.
func TestAnyLogCanBeShownAndRestored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pool := func(label string, values ...float64) func(int) float64 {
			some := rapid.SliceOfN(rapid.SampledFrom(values), 1, 5).Draw(t, label)
			return func(i int) float64 { return some[i%len(some)] }
		}
		reward := pool("rewards", 0, 1, -1, 1e100, -1e100, 5e-324, 1e-200)
		weight, probability := pool("weights", 0, 1, 1e12, 5e-324, 1e-200), pool("probabilities", 0, 1, 0.5, 5e-324)
		seconds := pool("times", 0, 1, -6e10, 2e9)
		var d Digest
		for i := range rapid.SampledFrom([]int{0, 1, 2, 150, 1100}).Draw(t, "decisions") {
			decision := Decision{
				Trial: true, ByUnit: true, HeldOut: i%5 == 0, Unit: strconv.Itoa(i % 500),
				Sequence: int64(i), Time: int64(seconds(i/100)) * second, Actions: ballast.Actions("", "a", strings.Repeat("é", 300)),
				Chosen: i % 3, Probability: probability(i), Reward: new(reward(i)), Weight: weight(i),
			}
			decision.Context, decision.Metrics = contextOf(ballast.Features{"x": reward(i / 2)}), map[string]float64{"m": reward(i / 3)}
			d.Add(decision)
			if i%7 == 0 {
				revise(&d, decision, reward(i+1))
			}
		}
		if h := d.Holdout(); h != nil {
			h.Metric(metric.Metric{Numerator: "m", Denominator: "m"}).Judge(metric.Guardrail{Relative: true, Bound: 0.1})
			if c := h.Reward(); h.Counts[treated] > 0 && math.IsNaN(c.Lift.Mean+c.Base) {
				t.Fatalf("the lift is %v", c.Lift)
			}
		}
		d.Flow(time.Unix(1, 0), time.Unix(1, 0))
		period := d.Latest(time.Hour, past)
		period.Course()
		if f := period.Findings(false); f.Decisions > 0 && (math.IsNaN(f.Mean.Mean) || math.Abs(f.Mean.Mean) > 1.01e100) {
			t.Fatalf("the mean is %v", f.Mean.Mean)
		}
		if err := new(Digest).UnmarshalText(text(t, &d)); err != nil {
			t.Fatal(err)
		}
	})
}

// BenchmarkAdd includes a snapshot at the service's default rate.
func BenchmarkAdd(b *testing.B) {
	for _, actions := range []int{10, 100} {
		b.Run(fmt.Sprint(actions, "actions"), func(b *testing.B) {
			dice := rand.New(rand.NewPCG(1, 0))
			decision := Decision{Probability: 1 / float64(actions), Reward: new(0.0)}
			for i := range actions {
				decision.Actions = append(decision.Actions, ballast.Action{ID: fmt.Sprint("action-", i)})
			}
			decision.Probabilities = slices.Repeat([]float64{decision.Probability}, actions)
			var d Digest
			for b.Loop() {
				decision.Sequence++
				decision.Chosen, *decision.Reward = dice.IntN(actions), math.Exp(dice.NormFloat64())
				d.Add(decision)
				if decision.Sequence%20_000 == 0 {
					text(b, &d)
				}
			}
			b.ReportMetric(float64(len(text(b, &d))), "saved-bytes")
		})
	}
}

// BenchmarkHoldout is the work of one view, with so many numbers in a context.
func BenchmarkHoldout(b *testing.B) {
	for _, numbers := range []int{4, maxNumbers} {
		b.Run(fmt.Sprint(numbers, "numbers"), func(b *testing.B) {
			s := newShop(1)
			s.noise = numbers - 1
			d := digestOf(s.visits(20_000))
			for b.Loop() {
				d.Holdout().Reward()
			}
			b.ReportMetric(float64(len(text(b, d))), "saved-bytes")
		})
	}
}

func TestWhatIsComparedIsNetOfCosts(t *testing.T) {
	for minimize, sign := range map[bool]float64{false: 1, true: -1} {
		d, log := new(Digest), cycle(4000)
		d.Configure(1, 0, fmt.Appendf(nil, `{"costs":{"b":4.5},"minimize":%t}`, minimize))
		for _, decision := range log {
			d.Add(decision)
		}
		d.Configure(2, 0, []byte(`{"costs":{"b":100}}`)) // which was not in force
		revise(d, revise(d, log[0], 0), 5)
		period := d.Latest(0, past)
		f := period.Findings(minimize)
		near(t, "the mean", f.Mean.Mean, 2-sign*4.5/4)
		near(t, "always b", named(t, f, "b").Always.Value.Mean, 5-sign*4.5)
		if point := period.Course().Points[3]; f.Fixed.Leader.Name != "a" || f.Largest[0].Reward != 5 || math.Abs(point.Mean.Mean-f.Mean.Mean) > 0.1 {
			t.Errorf("the best is %q, the largest reward %v, and a point %v", f.Fixed.Leader.Name, f.Largest[0], point.Mean)
		}
	}
	var d Digest
	d.Configure(1, 0, []byte(`{"costs":{"a":1,"b":2,"c":4}}`))
	d.Add(Decision{Actions: ballast.Actions("a", "b", "c"), Slots: []int{0, 2}, Reward: new(10.0), Trial: true})
	near(t, "a slate's reward", d.Holdout().Reward().Treated, 5)
}
