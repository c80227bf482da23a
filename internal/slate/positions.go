package slate

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/modelfile"
)

const (
	memory       = 20_000 // rewards of a slot, after which one counts 1/e
	leastRewards = 30     // before a slot's weight is believed
	reorderZ     = 3      // standard errors by which a slot must outweigh an earlier one
	kept         = 3      // extreme rewards on either side
)

// Positions is what has been learned of a page's slots. Its zero value knows
// nothing.
//
// A slot's weight is the ratio of what actions earned there to what they were
// expected to earn in the leading slot. Slots that get poorer actions thus do
// not seem poorer themselves.
type Positions struct {
	slots      []sums
	leader     int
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
// side of leaving a page in its order.
func (s sums) outweighs(t sums) bool {
	return s.known() && t.known() &&
		s.weight()-t.weight() > reorderZ*math.Hypot(math.Sqrt(s.squares)/s.expected, math.Sqrt(t.squares)/t.expected)
}

// Leader is the slot that is filled first.
func (p *Positions) Leader() int { return p.leader }

// Observe takes in a slot's reward, and what its action was expected to earn
// in the leading slot. It returns the reward to learn.
//
// That differs only for a page's reward, which comes once for each slot. A
// learner believes an extreme reward that it has seen several times, so all
// but the first copy of one are cut to the third most extreme.
func (p *Positions) Observe(slot int, reward, expected float64) float64 {
	isCopy := p.highs.holdsCopy(slot, reward) || p.lows.holdsCopy(slot, -reward)
	if !isCopy {
		p.highs.add(slot, reward)
		p.lows.add(slot, -reward)
	}
	bounded := p.bound(reward)
	p.slots = append(p.slots, make([]sums, max(0, slot+1-len(p.slots)))...)
	const keep = 1 - 1.0/memory
	s, expected := &p.slots[slot], p.bound(expected)
	*s = sums{keep*s.count + 1, keep*s.earned + math.Copysign(1, expected)*bounded, keep*s.expected + math.Abs(expected), keep*keep*s.squares + bounded*bounded}
	if s.outweighs(p.slots[p.leader]) {
		p.leader = slot
	}
	if isCopy {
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
		if weights[i] = 1; s.known() && largest > 0 {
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
			c.Int(&x.slot)
			c.Float(&x.reward)
		})
	}
	c.Require(len(p.highs) == len(p.lows) && len(p.lows) <= kept, "extreme rewards of slots")
}

// extremes are the highest rewards so far, from the highest down.
type extremes []extreme

type extreme struct {
	slot   int
	reward float64
}

func (e extremes) holdsCopy(slot int, reward float64) bool {
	first := slices.IndexFunc(e, func(x extreme) bool { return x.reward == reward })
	return first >= 0 && e[first].slot != slot
}

func (e *extremes) add(slot int, reward float64) {
	at := slices.IndexFunc(*e, func(x extreme) bool { return reward > x.reward })
	if at < 0 {
		at = len(*e)
	}
	*e = slices.Insert(*e, at, extreme{slot, reward})
	*e = (*e)[:min(len(*e), kept)]
}
