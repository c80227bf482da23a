package slate

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const (
	memory       = 20_000 // rewards of a slot, after which one counts 1/e
	leastRewards = 30     // before a slot's weight is believed
	reorderZ     = 3      // standard errors by which a slot must outweigh an earlier one
	kept         = 3      // extreme rewards on either side
)

// Positions is what has been learned of a slate's slots. Its zero value knows
// nothing.
//
// A slot's weight is the ratio of what actions earned there to what they were
// expected to earn in the leading slot. Slots that get poorer actions thus do
// not seem poorer themselves.
type Positions struct {
	slots       []sums
	leader      int
	highs, lows extremes // the second of negated rewards
}

// sums are those of the ratio estimator Σ sign(x)·r / Σ|x|, for rewards r and
// expectations x. The sign makes it hold for rewards on both sides of 0.
type sums struct {
	count, earned, expected, squares float64
}

func (s sums) known() bool     { return s.count >= leastRewards && s.expected > 0 }
func (s sums) weight() float64 { return s.earned / s.expected }

// outweighs takes the rewards' squares for their variances, which errs on the
// side of leaving a slate in its order.
func (s sums) outweighs(t sums) bool {
	return s.known() && t.known() &&
		s.weight()-t.weight() > reorderZ*math.Hypot(math.Sqrt(s.squares)/s.expected, math.Sqrt(t.squares)/t.expected)
}

// Leader is the slot that is filled first.
func (p *Positions) Leader() int { return p.leader }

// Observe takes in a slot's reward, and what its action was expected to earn
// in the leading slot. It returns the reward to learn.
//
// That differs only for a slate's reward, which comes once for each slot. A
// learner believes an extreme reward that it has seen several times, so all
// but the first copy of one are cut to the third most extreme.
func (p *Positions) Observe(slot int, reward, expected float64) float64 {
	highCopy, lowCopy := p.highs.observe(slot, reward), p.lows.observe(slot, -reward)
	bounded := p.bound(reward)
	p.slots = append(p.slots, make([]sums, max(0, slot+1-len(p.slots)))...)
	const keep = 1 - 1.0/memory
	s, expected := &p.slots[slot], p.bound(expected)
	*s = sums{keep*s.count + 1, keep*s.earned + math.Copysign(1, expected)*bounded, keep*s.expected + math.Abs(expected), keep*keep*s.squares + bounded*bounded}
	if s.outweighs(p.slots[p.leader]) {
		p.leader = slot
	}
	if highCopy || lowCopy {
		return bounded
	}
	return reward
}

// bound cuts a value to lie between the third lowest and third highest rewards.
func (p *Positions) bound(value float64) float64 {
	high, low := p.highs[len(p.highs)-1].reward, -p.lows[len(p.lows)-1].reward
	return min(max(value, min(low, high)), max(low, high))
}

// Order returns the first so many slots, with those that clearly matter more
// moved ahead.
func (p *Positions) Order(slots int) []int {
	order := make([]int, 0, slots)
	for slot := range slots {
		at := -1
		if slot < len(p.slots) {
			at = slices.IndexFunc(order, func(earlier int) bool { return p.slots[slot].outweighs(p.slots[earlier]) })
		}
		if at < 0 {
			at = slot
		}
		order = slices.Insert(order, at, slot)
	}
	return order
}

// Weights returns each slot's weight as a share of the largest. A slot with
// too few rewards to tell has 1.
func (p *Positions) Weights() []float64 {
	largest := 0.0
	for _, s := range p.slots {
		if s.known() {
			largest = max(largest, s.weight())
		}
	}
	weights := make([]float64, len(p.slots))
	for i, s := range p.slots {
		weights[i] = 1
		if s.known() && largest > 0 {
			weights[i] = max(s.weight(), 0) / largest
		}
	}
	return weights
}

// Code writes or reads the state.
func (p *Positions) Code(c *modelfile.Codec) {
	modelfile.Slice(c, &p.slots, func(s *sums) { c.Float(&s.count, &s.earned, &s.expected, &s.squares) })
	c.Int(&p.leader)
	c.Require(len(p.slots) <= MaxSlots && p.leader >= 0 && p.leader < max(len(p.slots), 1), "slots")
	for _, side := range []*extremes{&p.highs, &p.lows} {
		modelfile.Slice(c, (*[]extreme)(side), func(x *extreme) {
			c.Float(&x.reward)
			for i := range x.slots {
				c.Uint64(&x.slots[i])
			}
		})
	}
	c.Require(max(len(p.highs), len(p.lows)) <= kept, "extreme rewards of slots")
}

// extremes are the highest rewards so far, from the highest down.
type extremes []extreme

type extreme struct {
	reward float64
	slots  slotSet // in which it has come
}

type slotSet [(MaxSlots + 63) / 64]uint64

// insert reports whether the slot is new to the set.
func (s *slotSet) insert(slot int) bool {
	old := s[slot/64]
	s[slot/64] |= 1 << (slot % 64)
	return s[slot/64] != old
}

// observe takes in a reward, and reports whether it is a copy: one that is
// held already, but has not yet come in this slot.
func (e *extremes) observe(slot int, reward float64) (isCopy bool) {
	at := 0
	for ; at < len(*e) && reward <= (*e)[at].reward; at++ {
		if x := &(*e)[at]; x.reward == reward && x.slots.insert(slot) {
			return true
		}
	}
	fresh := extreme{reward: reward}
	fresh.slots.insert(slot)
	*e = slices.Insert(*e, at, fresh)
	*e = (*e)[:min(len(*e), kept)]
	return false
}
