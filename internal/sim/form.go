package sim

import (
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/amount"
	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// Form is what a round's decision consists of. Its zero value is one action.
type Form struct {
	// Attention makes it a slate. It gives each slot's chance of being looked at,
	// without which the slot earns nothing.
	Attention []float64
	// TotalOnly hides which slot earned what.
	TotalOnly bool
	// Range makes it an amount. The rounds' actions are the range's steps.
	Range ballast.Range
	// Cap is the most of the rounds in which the second of two actions may be given.
	Cap float64
}

// WithSlots returns the form with so many slots. Further slots get the
// attention of the last, or all of it if the form had none.
func (f Form) WithSlots(slots int) Form {
	last := 1.0
	if n := len(f.Attention); n > 0 {
		last = f.Attention[n-1]
	}
	f.Attention = slices.Concat(f.Attention, slices.Repeat([]float64{last}, slots))[:slots]
	return f
}

var fullAttention = []float64{1}

func (f Form) attention() []float64 {
	if f.Attention == nil {
		return fullAttention
	}
	return f.Attention
}

// Worth returns what the chosen actions are worth together, given what each
// action is worth when it is looked at.
func (f Form) Worth(worth []float64, chosen []int) (total float64) {
	for slot, attention := range f.attention() {
		total += attention * worth[chosen[slot]]
	}
	return total
}

// Best returns the choice whose worth, times sign, is highest.
func (f Form) Best(worth []float64, sign float64) []int {
	attention := f.attention()
	top := make([]int, 0, len(attention)+1) // from the best down
	for i := range worth {
		at := len(top)
		for at > 0 && sign*worth[i] > sign*worth[top[at-1]] {
			at--
		}
		top = slices.Insert(top, at, i)[:min(len(top)+1, len(attention))]
	}
	best := make([]int, len(attention))
	for slot, mine := range attention {
		rank := 0
		for other, theirs := range attention {
			if theirs > mine || theirs == mine && other < slot {
				rank++
			}
		}
		best[slot] = top[rank]
	}
	return best
}

// move is one round's decision, and what came of it.
type move struct {
	chosen   []int
	reward   float64
	outcomes []ballast.Outcome
}

type mover func(*logs.Row) (move, error)

// mover returns how the policy plays a round of this form.
func (f Form) mover(policy ballast.Policy, seed uint64) (mover, error) {
	var stream draw.Stream
	stream.Seed(feature.Mix(seed))
	switch {
	case f.Attention != nil:
		return func(row *logs.Row) (move, error) { return f.playSlate(policy, row, &stream) }, nil
	case f.Cap > 0:
		return f.cappedMover(policy), nil
	case f.Range != ballast.Range{}:
		return amountMover(policy, f.Range, &stream)
	}
	return func(row *logs.Row) (move, error) {
		d, err := policy.Decide(row.Context, row.Actions)
		return move{[]int{d.Index}, row.Rewards[d.Index], []ballast.Outcome{row.Outcome(d.Index)}}, err
	}, nil
}

func (f Form) playSlate(policy ballast.Policy, row *logs.Row, stream *draw.Stream) (m move, err error) {
	shared, err := feature.Freeze(row.Context)
	if err != nil {
		return m, err
	}
	order := slate.Order(policy, len(f.Attention))
	choices, err := slate.Fill(row.Actions, order, stream.Float64, func(slot int, left []ballast.Action, _ []int) ([]float64, error) {
		return policy.Probabilities(slate.Context(shared, slot), left)
	})
	for slot, choice := range choices {
		outcome := row.Outcome(choice.Index)
		outcome.Context = slate.Context(shared, slot)
		if stream.Float64() >= f.Attention[slot] {
			outcome.Reward = 0
		}
		m = move{append(m.chosen, choice.Index), m.reward + outcome.Reward, append(m.outcomes, outcome)}
	}
	if f.TotalOnly {
		for i := range m.outcomes {
			m.outcomes[i].Reward = m.reward
		}
	}
	return m, err
}

func amountMover(policy ballast.Policy, from ballast.Range, stream *draw.Stream) (mover, error) {
	grid, err := amount.New(from.Low, from.High, from.Step)
	if err != nil {
		return nil, err
	}
	bands, err := from.Bands()
	return func(row *logs.Row) (move, error) {
		d, err := policy.Decide(row.Context, bands)
		if err != nil {
			return move{}, err
		}
		step := grid.Bands[d.Index].Pick(stream.Float64())
		outcome := row.Outcome(step)
		outcome.Action, err = from.Action(grid.Amount(step))
		return move{[]int{step}, outcome.Reward, []ballast.Outcome{outcome}}, err
	}, err
}
