package digest

import (
	"cmp"
	"slices"
)

// fewUnits is the size below which a side's traits tell too much of each unit
// to outlast the erasure of one.
const fewUnits = 5

// The sides of a trial.
const treated, heldOut = 0, 1

// trial compares the decisions that were held out with those that could have
// been. It covers one setting of the holdout: pooling two would compare the
// groups at different times.
type trial struct {
	since, until int64 // when the holdout was set and ended, or 0
	baseline     string
	byUnit       bool
	nonZero      int       // of the rewards
	nonZeros     []float64 // of each metric
	traits       traits
	groups       []group // empty until there is a decision
}

type group struct {
	sides [2]side
	// met holds the units that had a side before they counted in this trial. That
	// side may have shaped their contexts since, so they get no traits.
	met sketch
}

// side holds sums over units. A decision that was drawn alone is a unit too.
type side struct {
	units     sketch
	count     float64
	reward    float64
	metrics   []float64 // missing ones are zero, as are missing traits
	described float64   // the units whose first contexts are in traits
	traits    []float64
}

func (t *trial) covers(d *Decision) bool { return d.Trial && d.Time >= t.since }

func (t *trial) group(key Key) *group {
	if len(t.groups) == 0 {
		t.groups = make([]group, groups)
	}
	return &t.groups[key.group()]
}

func keyOf(d *Decision) Key { return KeyOf(cmp.Or(d.Unit, d.ID)) }

func (g *group) side(d *Decision) *side {
	if d.HeldOut {
		return &g.sides[heldOut]
	}
	return &g.sides[treated]
}

// add takes in a decision, with the values of its metrics and its cost.
func (t *trial) add(d *Decision, metrics []float64, cost float64) {
	if !t.covers(d) {
		t.pass(d)
		return
	}
	key := keyOf(d)
	g := t.group(key)
	s, units := g.side(d), 1.0
	if d.ByUnit {
		t.byUnit, units = true, s.units.add(key.hash())
	}
	s.count += units
	if units > 0 && d.Context != nil && !g.met.mayHold(key.hash()) {
		s.described += units
		s.traits = t.traits.add(s.traits, d.Context, units)
	}
	if d.HeldOut {
		t.baseline = clip(d.Actions[d.Chosen].ID)
	}
	t.credit(s, 1, *d.Reward, metrics)
	s.reward -= cost
}

// pass takes note of a decision that does not count.
func (t *trial) pass(d *Decision) {
	if d.Trial && d.ByUnit {
		key := keyOf(d)
		t.group(key).met.add(key.hash())
	}
}

// revise replaces a decision's reward and the values of its metrics.
func (t *trial) revise(c *Correction, before, after []float64) {
	if t.covers(&c.After) && len(t.groups) > 0 {
		s := t.group(keyOf(&c.After)).side(&c.After)
		t.credit(s, -1, *c.Before.Reward, before)
		t.credit(s, 1, *c.After.Reward, after)
	}
}

// credit adds a reward and metrics to a side, or with a sign of -1 takes them back.
func (t *trial) credit(s *side, sign, reward float64, metrics []float64) {
	s.reward += sign * reward
	if reward != 0 {
		t.nonZero += int(sign)
	}
	s.metrics, t.nonZeros = addScaled(s.metrics, sign, metrics), grown(t.nonZeros, len(metrics))
	for i, value := range metrics {
		if value != 0 {
			t.nonZeros[i] += sign
		}
	}
}

// restarted returns an empty trial that has met all the units of this one.
func (t *trial) restarted(since int64) trial {
	next := trial{since: since, groups: make([]group, len(t.groups))}
	for i := range t.groups {
		next.groups[i].met = t.groups[i].everyone()
	}
	return next
}

func (g *group) everyone() (all sketch) {
	all.merge(&g.met)
	for i := range g.sides {
		all.merge(&g.sides[i].units)
	}
	return all
}

// rolledBack returns the trial with the sums that it had at an earlier point,
// in whose memory it works.
func (t *trial) rolledBack(then trial) trial {
	if then.since != t.since || len(then.groups) != len(t.groups) {
		then = t.restarted(t.since)
	}
	for i := range t.groups {
		then.groups[i].met = t.groups[i].everyone()
	}
	then.until = t.until
	return then
}

// Forget drops a unit's key, and any sums that would tell its features. It still
// counts in the totals, and is a new unit if it comes again.
func (d *Digest) Forget(key Key) {
	if len(d.trial.groups) == 0 {
		return
	}
	g, erased := d.trial.group(key), func(hash uint32) bool { return hash == key.hash() }
	// Both sides lose their traits or neither does, so that no comparison is biased.
	small := slices.ContainsFunc(g.sides[:], func(s side) bool { return s.described > 0 && s.described < fewUnits })
	g.met.drop(erased)
	for i := range g.sides {
		s := &g.sides[i]
		s.units.drop(erased)
		if small {
			s.described, s.traits = 0, nil
		}
	}
}
