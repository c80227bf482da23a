package digest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/analysis/metric"
)

// spaced returns cycle(n) with a gap between decisions, ending at a time.
func spaced(n int, gap time.Duration, end int64) []Decision {
	log := cycle(n)
	for i := range log {
		log[i].Time = end - int64(n-1-i)*gap.Microseconds()
	}
	return log
}

func TestAPeriodHoldsTheDecisionsOfItsTime(t *testing.T) {
	const now, day = 1e9 * second, 24 * time.Hour
	shuffled := spaced(60_000, time.Minute, now)
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	for name, log := range map[string][]Decision{
		"older outcomes imported later": slices.Concat(spaced(500, time.Second, now), spaced(5000, time.Minute, now-30*day.Microseconds())),
		"a quiet bandit":                spaced(3000, 40*time.Minute, now),
		"a busy one that fell quiet":    slices.Concat(spaced(20_000, time.Second, now-2*day.Microseconds()), spaced(50, 50*time.Minute, now)),
		"a burst after a quiet time":    slices.Concat(spaced(100, 30*time.Minute, now-60*second), spaced(40_000, time.Millisecond, now)),
		"a shuffled import":             shuffled,
	} {
		d := digestOf(log)
		for _, span := range []time.Duration{time.Hour, day, 7 * day} {
			within := func(span time.Duration) int {
				return len(slices.DeleteFunc(slices.Clone(log), func(d Decision) bool { return d.Time < now-span.Microseconds() }))
			}
			if got := d.Latest(span, past).Findings(false).Decisions; got < within(span) || got > within(span+span/resolution) {
				t.Errorf("%s: the latest %v has %d decisions, want %d", name, span, got, within(span))
			}
		}
		if len(d.blocks) > 2*tidyEvery {
			t.Errorf("%s: there are %d blocks", name, len(d.blocks))
		}
		if got := d.Latest(time.Hour, time.UnixMicro(now).Add(day)).Findings(false).Decisions; got != 0 {
			t.Errorf("%s: an hour a day later has %d decisions", name, got)
		}
	}
}

func TestRevisedRewardsCountAsIfTheyHadComeInTime(t *testing.T) {
	log, dice := randomLog(3, 20_000), rand.New(rand.NewPCG(3, 1))
	for i := range log {
		log[i].Unit = fmt.Sprint(i % 700)
		log[i].Trial, log[i].ByUnit, log[i].HeldOut = true, true, i%700 < 70
	}
	log[19_000].Reward = new(1e4)
	revised := digestOf(log)
	for i := range log {
		if i == 19_000 || dice.IntN(10) == 0 {
			before := log[i]
			log[i].Reward = new(float64(dice.IntN(3)) * -math.Exp(dice.NormFloat64()))
			log[i].Metrics = map[string]float64{"returned": float64(i % 3)}
			revised.Revise(Correction{Before: before, After: log[i]})
		}
	}
	oracle := digestOf(log)
	for _, span := range []time.Duration{0, time.Hour} {
		period, wanted := revised.Latest(span, past), oracle.Latest(span, past)
		got, want := period.Findings(false), wanted.Findings(false)
		near(t, "the mean", got.Mean.Mean, want.Mean.Mean)
		near(t, "a metric's mean", got.Metrics["returned"], want.Metrics["returned"])
		near(t, "the mean's upper end", got.Mean.High, want.Mean.High)
		near(t, "the lift over uniform", got.Uniform.Lift.Mean, want.Uniform.Lift.Mean)
		near(t, "its lower end", got.Uniform.Lift.Low, want.Uniform.Lift.Low)
		for i, a := range want.Actions {
			near(t, a.Name+" when chosen", got.Actions[i].WhenChosen.Mean, a.WhenChosen.Mean)
			near(t, "the lift over "+a.Name, got.Actions[i].Always.Lift.Mean, a.Always.Lift.Mean)
		}
		near(t, "a point's band", period.Course().Points[3].Mean.High, wanted.Course().Points[3].Mean.High)
		near(t, "the tail index", float64(period.Tail.Index), float64(wanted.Tail.Index))
		near(t, "the largest size", math.Abs(float64(period.Tail.Largest)), math.Abs(float64(wanted.Tail.Largest)))
		if !slices.Equal(got.Largest, want.Largest) {
			t.Errorf("the largest are %v, want %v", got.Largest, want.Largest)
		}
	}
	near(t, "the lift over the holdout", revised.Holdout().Reward().Lift.High, oracle.Holdout().Reward().Lift.High)
	returned := metric.Metric{Numerator: "returned"}
	near(t, "a metric's lift", revised.Holdout().Metric(returned).Lift.High, oracle.Holdout().Metric(returned).Lift.High)
}
