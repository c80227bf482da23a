package digest

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func TestTheHoldoutIsCountedByUnit(t *testing.T) {
	s := newShop(1)
	s.scale, s.lift = logNormal(0.5), 0.3
	log, units, sums := s.visits(100_000), [2]map[string]bool{{}, {}}, [2]float64{}
	for _, d := range log {
		side := map[bool]int{false: treated, true: heldOut}[d.HeldOut]
		units[side][d.Unit], sums[side] = true, sums[side]+*d.Reward
	}
	h := digestOf(log).Holdout()
	c, truth := h.Reward(), 0.3*3*0.5*math.Exp(0.125) // three visits for each unit
	near(t, "the treated units' mean", c.Treated, sums[treated]/float64(len(units[treated])))
	near(t, "the held out units' mean", c.HeldOut, sums[heldOut]/float64(len(units[heldOut])))
	if h.Counts != [2]int{len(units[treated]), len(units[heldOut])} || !h.Exact ||
		c.Verdict(false) != stats.Better || c.Verdict(true) != stats.Worse || c.Lift.Low > truth || c.Lift.High < truth {
		t.Errorf("of %v units the lift is %v, and the true one %v", h.Counts, c.Lift, truth)
	}
}

func TestASketchCountsOnPastItsSize(t *testing.T) {
	const units, sketches = 10 * sketchSize, 16
	var all sketch
	count := 0.0
	for n := range uint64(sketches) {
		var s sketch
		for i := range uint64(2 * units) { // each comes twice
			count += s.add(uint32(feature.Mix(n*units + i%units)))
		}
		all.merge(&s)
	}
	if math.Abs(count/(sketches*units)-1) > 0.01 || len(all.least) != sketchSize {
		t.Errorf("the count is %v, want %v, and the union keeps %d", count, sketches*units, len(all.least))
	}
	for i := range uint64(sketches * units) {
		if !all.mayHold(uint32(feature.Mix(i))) {
			t.Fatalf("the union lacks unit %d", i)
		}
	}
}

func TestErasureLeavesNoTraceOfAUnit(t *testing.T) {
	const income = 73_219.5
	d := digestOf(newShop(1).visits(300))
	d.Add(Decision{
		Unit: "ann", Context: contextOf(ballast.Features{"income": income}), Actions: offers, Reward: new(7.0), Trial: true, ByUnit: true, HeldOut: true,
	})
	holds := func(value any) bool { // of a fixed size
		saved, _ := base64.StdEncoding.AppendDecode(nil, text(t, d))
		word, _ := binary.Append(nil, binary.LittleEndian, value)
		return bytes.Contains(saved, word)
	}
	before := d.Holdout()
	if holds([]byte("ann")) || holds([]byte("income")) || holds(income) || !holds(coarse(income)) || !holds(KeyOf("ann").hash()) {
		t.Error("the digest should have only a hash and a rounded value")
	}
	d.Forget(KeyOf("ann"))
	if holds(coarse(income)) || holds(KeyOf("ann").hash()) {
		t.Error("they outlast erasure")
	}
	if after := d.Holdout(); after.Counts != before.Counts || after.Reward().HeldOut != before.Reward().HeldOut {
		t.Error("the totals have changed")
	}
}

func TestChangingTheHoldoutStartsAfresh(t *testing.T) {
	var d Digest
	decide := func(at int64) {
		d.Add(Decision{Time: at, ID: strconv.Itoa(d.decisions), Actions: offers, Reward: new(1.0), Trial: true})
	}
	counted := func() int {
		if h := d.Holdout(); h != nil {
			return h.Counts[treated]
		}
		return 0
	}
	for i, c := range []struct {
		settings, change string
		kept             bool
	}{
		{`{"holdout":0.1,"baseline":"a","frozen":false}`, "", false},
		{`{"holdout":0.1,"baseline":"a","frozen":true}`, "frozen", true},
		{`{"holdout":0.5,"baseline":"a","frozen":false}`, "unfrozen, holdout from 10% to 50%", false},
		{`{"holdout":0.5,"baseline":"b","frozen":false}`, `baseline from "a" to "b"`, false},
		{`{"baseline":"b","frozen":false}`, "holdout removed", true},
		{`{"holdout":0.5,"baseline":"b","frozen":false}`, "holdout set to 50%", false},
		{`{"holdout":0.5,"baseline":"b","frozen":false,"holdout_by":"decision"}`, "settings changed", true},
		{`{"holdout":0.5,"baseline":"b","frozen":false,"holdout_by":"unit"}`, `holdout_by from "decision" to "unit"`, false},
	} {
		at, before := int64(i+1)*second, counted()
		d.Configure(int64(i+1), at, []byte(c.settings))
		decide(at - 1) // it was pending
		decide(at)
		if want := map[bool]int{false: 1, true: before + 2}[c.kept]; counted() != want {
			t.Errorf("after %s there are %d treated, want %d", c.settings, counted(), want)
		}
		if changes := d.Changes(); len(changes) != i || i > 0 && changes[i-1].Text != c.change {
			t.Errorf("after %s the changes are %v", c.settings, changes)
		}
	}
}
