package digest

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/stats"
)

const (
	// Units fall into 2^groupBits groups by their hashes. All the decisions of a
	// unit are in one group, so groups are independent where decisions are not.
	groupBits = 8
	// sketchSize is how many units a group counts exactly.
	sketchSize = 128
	// groupSalt keeps the groups unrelated to who is held out.
	groupSalt = 0x6469676573743a31
)

// trial compares the decisions that were held out with those that could have
// been. It covers one setting of the holdout: pooling two would compare the
// groups at different times.
type trial struct {
	since, until int64 // when the holdout was set and ended, or 0
	baseline     string
	byUnit       bool
	nonZero      int
	groups       []group // empty while there is no decision
}

// group holds the treated units and then the held out ones.
type group [2]struct {
	units  distinct
	reward float64
}

// locate returns the group and the arm of a decision, and its unit's hash.
func (t *trial) locate(d *Decision) (g *group, arm int, hash uint64) {
	hash = feature.Mix(feature.Hash(cmp.Or(d.Unit, d.ID)) ^ groupSalt)
	if d.HeldOut {
		arm = 1
	}
	return &t.groups[hash>>(64-groupBits)], arm, hash
}

func (t *trial) covers(d *Decision) bool { return d.Trial && d.Time >= t.since }

func (t *trial) add(d *Decision) {
	if !t.covers(d) {
		return
	}
	if len(t.groups) == 0 {
		t.groups = make([]group, 1<<groupBits)
	}
	g, arm, hash := t.locate(d)
	if d.ByUnit {
		t.byUnit = true
		g[arm].units.add(uint32(hash))
	} else {
		g[arm].units.count++
	}
	if d.HeldOut {
		t.baseline = clip(d.Actions[d.Chosen].ID)
	}
	t.nonZero += nonZero(*d.Reward)
	g[arm].reward += *d.Reward
}

func (t *trial) revise(d *Decision, before float64) {
	if t.covers(d) && len(t.groups) > 0 {
		g, arm, _ := t.locate(d)
		g[arm].reward += *d.Reward - before
		t.nonZero += nonZero(*d.Reward) - nonZero(before)
	}
}

// remove takes out a decision whose reward is 0. Its unit stays, since that may
// have other decisions.
func (t *trial) remove(d *Decision) {
	if t.covers(d) && len(t.groups) > 0 && !d.ByUnit {
		g, arm, _ := t.locate(d)
		g[arm].units.count--
	}
}

func nonZero(reward float64) int {
	if reward == 0 {
		return 0
	}
	return 1
}

// distinct counts different hashes by keeping the least of them. Each that gets
// in adds the inverse of its chance to, which is Cohen's unbiased "historic
// inverse probability" count.
type distinct struct {
	count float64
	least []uint32 // in order
}

func (s *distinct) add(hash uint32) {
	i, known := slices.BinarySearch(s.least, hash)
	if known || i == sketchSize {
		return
	}
	chance := 1.0
	if len(s.least) == sketchSize {
		chance, s.least = float64(s.least[sketchSize-1])/(1<<32), s.least[:sketchSize-1]
	}
	s.count, s.least = s.count+1/chance, slices.Insert(s.least, i, hash)
}

// Holdout is the lift over the holdout, since that was last changed.
type Holdout struct {
	Baseline     string    // empty until a decision is held out
	Since, Until time.Time // zero if not known, or not ended
	// ByUnit says that means are for each unit, and not for each decision.
	ByUnit bool
	// Exact says that the counts are not estimates.
	Exact            bool
	Treated, HeldOut Arm
	// Lift is unbounded while either arm is too small.
	Lift    stats.Interval
	Verdict stats.Verdict
}

// Arm is one side of a [Holdout].
type Arm struct {
	Count int
	Mean  float64
}

// Holdout returns nil if no decision that could have been held out has finished.
func (d *Digest) Holdout(minimize bool) *Holdout {
	t := &d.trial
	if len(t.groups) == 0 {
		return nil
	}
	h := &Holdout{Baseline: t.baseline, Since: timeIfAny(t.since), Until: timeIfAny(t.until), ByUnit: t.byUnit, Exact: true}
	var arms [2]sum
	for _, g := range t.groups {
		for arm, side := range g {
			arms[arm].merge(sum{side.units.count, side.reward})
			h.Exact = h.Exact && len(side.units.least) < sketchSize
		}
	}
	treated, held := arms[0], arms[1]
	h.Treated, h.HeldOut = Arm{int(math.Round(treated.weight)), treated.mean()}, Arm{int(math.Round(held.weight)), held.mean()}
	h.Lift, h.Verdict = stats.Unbounded(treated.mean()-held.mean()), stats.Unknown
	units := treated.weight + held.weight
	if units < stats.MinRows || min(treated.weight, held.weight) < stats.MinEffectiveRows || t.nonZero < stats.MinNonZero {
		return h
	}
	var parts []stats.Total
	squares := 0.0
	for _, g := range t.groups {
		if weight := g[0].units.count + g[1].units.count; weight > 0 {
			above, below := g[0].reward-treated.mean()*g[0].units.count, g[1].reward-held.mean()*g[1].units.count
			parts, squares = append(parts, stats.Total{Sum: above/treated.weight - below/held.weight, Weight: weight}), squares+above*above+below*below
		}
	}
	// A small holdout that has met no large reward looks steady. So the error is
	// at least what it would be if all units varied alike.
	pooled := squares / units * (1/treated.weight + 1/held.weight)
	h.Lift = stats.Sequence(h.Lift.Mean, parts, units, pooled, stats.Confidence)
	h.Verdict = verdict(h.Lift, held.mean(), minimize)
	return h
}

func timeIfAny(microseconds int64) time.Time {
	if microseconds == 0 {
		return time.Time{}
	}
	return time.UnixMicro(microseconds)
}
