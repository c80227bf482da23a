package form

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Drawer is what a decision is drawn by: a policy, and a bandit's settings.
type Drawer struct {
	// Weigh returns the policy's probabilities. A slate asks once for each slot.
	Weigh func(ballast.Context, []ballast.Action) ([]float64, error)
	// SlotOrder returns the order in which the policy would fill a slate.
	SlotOrder func(slots int) []int
	Uniform   func() float64
	// Limits is nil if there are none.
	Limits *Limits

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

// choose draws a decision's action, or its first, and gives it the chances that
// each action had. The baseline, unless it is -1, gets the holdout.
func (by *Drawer) choose(d *store.Decision, context ballast.Context, actions []ballast.Action, baseline int) (err error) {
	if baseline >= 0 {
		d.Holdout, d.Baseline = by.Holdout, baseline
	}
	if d.Probabilities, err = by.chances(context, actions, d.Holdout); err != nil {
		return err
	}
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
	return nil
}

// chooseNext is choose for a slot after the first, where the holdout gets the
// first action that is left. held is the chance of being held out, given the
// slots so far, and becomes that chance once this slot is known too.
func (by *Drawer) chooseNext(d *store.Decision, context ballast.Context, left []ballast.Action, held *float64) (picked int, chances []float64, err error) {
	if chances, err = by.chances(context, left, d.Holdout); err != nil {
		return 0, nil, err
	}
	usual := slices.IndexFunc(left, by.Limits.allow)
	picked = usual
	if !d.Is(store.HeldOut) {
		picked = draw.Pick(chances, by.Uniform())
	}
	for i := range chances {
		chances[i] *= 1 - *held
	}
	chances[usual] = min(1, chances[usual]+*held)
	if picked == usual {
		*held /= chances[usual]
	} else {
		*held = 0
	}
	return picked, chances, nil
}

// chances are the probabilities outside the holdout.
func (by *Drawer) chances(context ballast.Context, actions []ballast.Action, holdout float64) ([]float64, error) {
	weigh := func(open []ballast.Action) ([]float64, error) { return by.explore(context, open, holdout) }
	if by.Limits == nil {
		return weigh(actions)
	}
	return by.Limits.chances(context, actions, by.MinExploration, weigh)
}

// explore mixes in the uniform play that a policy's probabilities lack. Every
// action gets at least min_exploration ÷ actions, as far as the holdout leaves room.
func (by *Drawer) explore(context ballast.Context, actions []ballast.Action, holdout float64) ([]float64, error) {
	probabilities, err := by.Weigh(context, actions)
	if err != nil || by.MinExploration == 0 {
		return probabilities, err
	}
	has := slices.Min(probabilities) * float64(len(probabilities))
	if needs := min(1, by.MinExploration/(1-holdout)); has < needs {
		draw.MixUniform(probabilities, (needs-has)/(1-has))
	}
	return probabilities, nil
}

// hashBucket is a unit's fixed draw from [0, 1) in one bandit. It must never
// change, or an upgrade would reshuffle every control group.
func hashBucket(bandit, unit string) float64 {
	sum := sha256.Sum256([]byte(bandit + "/" + unit))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
