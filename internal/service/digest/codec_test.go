package digest

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

var writeFixture = flag.Bool("write-fixture", false, "write the fixture of the present version")

func load(t *testing.T, version int) *Digest {
	saved, err := os.ReadFile(fmt.Sprintf("testdata/v%d.digest", version))
	if err != nil {
		t.Fatal(err)
	}
	d := new(Digest)
	if err := d.UnmarshalText(saved); err != nil {
		t.Fatal(err)
	}
	return d
}

// The fixture holds cycle(40).
func TestVersion1StillLoads(t *testing.T) {
	d := load(t, 1)
	if f := d.Latest(9*time.Second, past).Findings(false); f.Decisions != 10 || f.Unfollowed != 0 {
		t.Errorf("its last ten seconds have %d decisions, and %d actions that are not followed", f.Decisions, f.Unfollowed)
	}
	for _, decision := range cycle(400)[40:] {
		decision.Rewarded = true
		d.Add(decision)
	}
	period := d.Latest(0, past)
	f := period.Findings(false)
	near(t, "uniform's value", f.Uniform.Value.Mean, 3)
	if b := named(t, f, "b"); b.Plays != 100 || period.Tail.NonZero != 400 || d.Flow(past, past).Share != (Share{400, 400}) {
		t.Errorf("b is %+v, the tail has %d rewards, and the flow is %+v", b, period.Tail.NonZero, d.Flow(past, past))
	}

	revise(d, cycle(1)[0], 1)
	d.Configure(500, 500*second, []byte(`{"frozen":true}`))
	if err := d.UnmarshalText(text(t, d)); err != nil {
		t.Fatal(err)
	}
	near(t, "the mean after a refund", d.Latest(0, past).Findings(false).Mean.Mean, 2-4.0/400)
	if want := []Change{{Sequence: 500, Time: 500 * second, Text: "settings changed"}}; !slices.Equal(d.Changes(), want) {
		t.Errorf("the changes are %v", d.Changes())
	}
}

func TestVersion2StillLoads(t *testing.T) {
	log := cycle(40)
	for i := range log {
		log[i].Trial, log[i].ByUnit, log[i].HeldOut, log[i].Unit = true, true, i%4 == 1, fmt.Sprint(i%20)
	}
	d := load(t, 2)
	for _, decision := range log { // the same units come again
		d.Add(decision)
	}
	d.Configure(99, second, []byte(`{"baseline":"a","holdout":0.25,"frozen":true}`))
	if h := d.Holdout(); h.Baseline != "a" || h.Counts != [2]int{15, 5} || h.Reward().HeldOut != 4 || h.Reward().Treated != 140.0/15 {
		t.Errorf("the holdout is %+v", h)
	}
	near(t, "the mean", d.Latest(0, past).Findings(false).Mean.Mean, 2)
	if want := []Change{{2, 0, "holdout set to 0.25", 0}, {99, second, "frozen", 0}}; !slices.Equal(d.Changes(), want) {
		t.Errorf("the changes are %v", d.Changes())
	}
}

// Version 2 kept 128 hashes, of which the last was the limit.
func TestAFullSketchOfVersion2GoesOnCounting(t *testing.T) {
	var s sketch
	saved := modelfile.Encode(modelfile.Header{}, func(c *modelfile.Codec) {
		c.Int(new(128))
		for i := range uint64(128) {
			c.Uint64(new((i + 1) << 23))
		}
	})
	file, err := modelfile.Read(bytes.NewReader(saved))
	if err == nil {
		err = file.Decode(s.readVersion2)
	}
	if got := []float64{s.add(1 << 23), s.add(1 << 30), s.add(1 << 31), s.add(5)}; err != nil || !slices.Equal(got, []float64{0, 0, 0, 4}) {
		t.Errorf("new hashes stand for %v units, with the error %v", got, err)
	}
}

// version3Log has 200 units, who spend their first context's x and come twice.
// A quarter are held out, and the others spend 1 more on each visit.
func version3Log() []Decision {
	log := cycle(400)
	for i := range log {
		d, unit := &log[i], i%200
		d.Trial, d.ByUnit, d.HeldOut, d.Unit = true, true, unit%4 == 1, fmt.Sprint(unit)
		d.Context, d.Reward, d.Rewarded = contextOf(ballast.Features{"x": unit % 7, "kind": "any"}), new(float64(unit%7)), true
		d.Metrics = map[string]float64{"orders": 1}
		if !d.HeldOut {
			*d.Reward++
		}
	}
	return log
}

func TestVersion3StillLoads(t *testing.T) {
	log := version3Log()
	begin := func(decisions int) *Digest {
		d := new(Digest)
		d.Configure(1, 0, []byte(`{"baseline":"a","holdout":0.25,"costs":{"b":0.5}}`))
		for _, decision := range log[:decisions] {
			d.Add(decision)
		}
		return d
	}
	if *writeFixture {
		d := begin(150)
		d.RollBack(begin(140))
		d.Mark(Change{151, 150 * second, "rolled back", 140 * second})
		if err := os.WriteFile("testdata/v3.digest", text(t, d), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	d := load(t, 3)
	for _, decision := range log[140:] {
		d.Add(decision)
	}
	h := d.Holdout()
	if c := h.Reward(); h.Counts != [2]int{150, 50} || !c.Adjusted || c.Lift.Low > 5.0/3 || c.Lift.High < 5.0/3 || c.Lift.Low < 0.5 {
		t.Errorf("of %v units the lift is %v, and the true one 5/3", h.Counts, c.Lift)
	}
	near(t, "the mean cost", d.Latest(0, past).Findings(false).Cost, 0.5/4)
	near(t, "a unit's orders", h.Metric(metric.Metric{Numerator: "orders"}).HeldOut, 2)
	if flow := d.Flow(past, past); d.Undone() != 10 || flow.Share != (Share{400, 400}) || flow.Joined != 410 || d.Changes()[0].To != 140*second {
		t.Errorf("%d are undone, the flow is %+v, and the changes are %v", d.Undone(), flow, d.Changes())
	}
}
