package digest

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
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
		d.Add(decision)
	}
	period := d.Latest(0, past)
	f := period.Findings(false)
	near(t, "uniform's value", f.Uniform.Value.Mean, 3)
	if b := named(t, f, "b"); b.Plays != 100 || period.Tail.NonZero != 400 || d.Flow(past).Share != (Share{400, 400}) {
		t.Errorf("b is %+v, the tail has %d rewards, and the flow is %+v", b, period.Tail.NonZero, d.Flow(past))
	}

	refunded := cycle(1)[0]
	refunded.Reward = new(1.0)
	d.Revise(refunded, new(5.0))
	d.Configure(500, 500*second, []byte(`{"frozen":true}`))
	if err := d.UnmarshalText(text(t, d)); err != nil {
		t.Fatal(err)
	}
	near(t, "the mean after a refund", d.Latest(0, past).Findings(false).Mean.Mean, 2-4.0/400)
	if want := []Change{{500, 500 * second, "settings changed"}}; !slices.Equal(d.Changes(), want) {
		t.Errorf("the changes are %v", d.Changes())
	}
}

func TestVersion2StillLoads(t *testing.T) {
	log := cycle(40)
	for i := range log {
		log[i].Trial, log[i].ByUnit, log[i].HeldOut, log[i].Unit = true, true, i%4 == 1, fmt.Sprint(i%20)
	}
	if *writeFixture {
		d := new(Digest)
		d.Configure(1, 0, []byte(`{"baseline":"a"}`))
		d.Configure(2, 0, []byte(`{"baseline":"a","holdout":0.25}`))
		for _, decision := range log {
			d.Add(decision)
		}
		if err := os.WriteFile(fmt.Sprintf("testdata/v%d.digest", version), text(t, d), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	d := load(t, 2)
	for _, decision := range log { // the same units come again
		d.Add(decision)
	}
	d.Configure(99, second, []byte(`{"baseline":"a","holdout":0.25,"frozen":true}`))
	if h := d.Holdout(false); h.Baseline != "a" || h.HeldOut != (Arm{5, 4}) || h.Treated != (Arm{15, 140.0 / 15}) {
		t.Errorf("the holdout is %+v", h)
	}
	near(t, "the mean", d.Latest(0, past).Findings(false).Mean.Mean, 2)
	if want := []Change{{2, 0, "holdout set to 0.25"}, {99, second, "frozen"}}; !slices.Equal(d.Changes(), want) {
		t.Errorf("the changes are %v", d.Changes())
	}
}
