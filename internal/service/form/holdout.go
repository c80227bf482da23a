package form

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/store"
)

// Drawer is what a decision is drawn by: a policy, and a bandit's settings.
type Drawer struct {
	// Weigh returns the policy's probabilities. A slate asks once for each slot.
	Weigh func(ballast.Context, []ballast.Action) ([]float64, error)
	// SlotOrder returns the order in which the policy would fill a slate.
	SlotOrder func(slots int) []int
	Uniform   func() float64

	Bandit         string
	Baseline       string
	Holdout        float64
	ByUnit         bool
	MinExploration float64
}

// baselineIn returns the position of the action that the holdout gets, or -1.
func (by *Drawer) baselineIn(actions []ballast.Action) int {
	if by.Holdout == 0 {
		return -1
	}
	return slices.IndexFunc(actions, func(a ballast.Action) bool { return a.ID == by.Baseline })
}

// choose draws a decision's action, given the policy's probabilities in it,
// and leaves there the chances that each action had. The baseline, unless it is
// -1, gets the holdout. Every action has at least min_exploration ÷ actions, as
// far as the holdout leaves room.
func (by *Drawer) choose(d *store.Decision, baseline int) {
	if baseline >= 0 {
		d.Holdout, d.Baseline = by.Holdout, baseline
	}
	by.keepExploring(d.Probabilities, d.Holdout)
	d.Chosen = draw.Pick(d.Probabilities, by.Uniform())
	if baseline >= 0 {
		bucket := by.Uniform()
		if by.ByUnit && d.Unit != "" {
			bucket = hashBucket(by.Bandit, d.Unit)
			d.Flags |= store.ByUnit
		}
		if bucket < d.Holdout {
			d.Chosen = baseline
			d.Flags |= store.HeldOut
		}
		for i := range d.Probabilities {
			d.Probabilities[i] *= 1 - d.Holdout
		}
		d.Probabilities[baseline] = min(1, d.Probabilities[baseline]+d.Holdout)
	}
	d.Probability = d.Probabilities[d.Chosen]
}

// chooseNext is choose for a slot after the first, where the holdout gets the
// first action that is left. held is the chance of being held out, given the
// slots so far. It returns that chance once this slot is known too.
func (by *Drawer) chooseNext(d *store.Decision, chances []float64, held float64) (picked int, stillHeld float64) {
	by.keepExploring(chances, d.Holdout)
	if !d.Is(store.HeldOut) {
		picked = draw.Pick(chances, by.Uniform())
	}
	for i := range chances {
		chances[i] *= 1 - held
	}
	chances[0] = min(1, chances[0]+held)
	if picked != 0 {
		return picked, 0
	}
	return 0, held / chances[0]
}

// keepExploring mixes in the uniform play that a policy's probabilities lack.
func (by *Drawer) keepExploring(probabilities []float64, holdout float64) {
	if by.MinExploration == 0 {
		return
	}
	has := slices.Min(probabilities) * float64(len(probabilities))
	if needs := min(1, by.MinExploration/(1-holdout)); has < needs {
		draw.MixUniform(probabilities, (needs-has)/(1-has))
	}
}

// hashBucket is a unit's fixed draw from [0, 1) in one bandit. It must never
// change, or an upgrade would reshuffle every control group.
func hashBucket(bandit, unit string) float64 {
	sum := sha256.Sum256([]byte(bandit + "/" + unit))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
