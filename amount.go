package ballast

import "github.com/ballast-bandits/ballast/internal/core/amount"

// Range is the amounts Low, Low+Step, and so on up to High: prices, discounts,
// bids or timeouts. A Step of 0 stands for a hundredth of the range.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Step float64 `json:"step,omitempty"`
}

// Bands returns the actions among which an amount is chosen: at most 21 runs
// of neighbouring amounts, with ids such as "10 to 12.5". Pass them to
// Estimate to see how the reward depends on the amount.
func (r Range) Bands() ([]Action, error) {
	grid, err := amount.New(r.Low, r.High, r.Step)
	if err != nil {
		return nil, err
	}
	return bandsOf(grid), nil
}

// Action returns the action that stands for an amount of the range, for
// learning from one that was chosen elsewhere.
func (r Range) Action(value float64) (Action, error) {
	grid, err := amount.New(r.Low, r.High, r.Step)
	if err != nil {
		return Action{}, err
	}
	_, band, err := grid.Locate(value)
	if err != nil {
		return Action{}, err
	}
	return amountAction(grid.Bands[band], value), nil
}

func bandsOf(grid *amount.Grid) []Action {
	actions := make([]Action, len(grid.Bands))
	for i, band := range grid.Bands {
		actions[i] = amountAction(band, grid.Middle(band))
	}
	return actions
}

// amountAction has the band's id, by which a model learns any shape, and the
// amount as a number, by which bands learn from their neighbours.
func amountAction(band amount.Band, value float64) Action {
	return Action{ID: band.ID, Features: Features{amount.Feature: value}}
}

// AmountDecision is a chosen amount. It survives JSON.
type AmountDecision struct {
	Amount      float64 `json:"amount"`
	Probability float64 `json:"probability"` // of this very amount
	// Band is the choice among the range's [Range.Bands]. Its action carries
	// the amount.
	Band Decision `json:"band"`
}

// Outcome returns what a policy needs to learn that d earned reward.
func (d AmountDecision) Outcome(reward float64) Outcome { return d.Band.Outcome(reward) }

// DecideAmount draws an amount from the range: first a band, and then one of
// its amounts, each as likely as the next. Its cost, and how much must be
// explored, do not depend on the step.
func (b *Bandit) DecideAmount(context Context, from Range) (AmountDecision, error) {
	grid, err := amount.New(from.Low, from.High, from.Step)
	if err != nil {
		return AmountDecision{}, err
	}
	d, err := b.Decide(context, bandsOf(grid))
	if err != nil {
		return AmountDecision{}, err
	}
	band := grid.Bands[d.Index]
	chosen := grid.Amount(band.Pick(b.stream.Float64()))
	d.Action = amountAction(band, chosen)
	return AmountDecision{chosen, d.Probability / float64(band.Size), d}, nil
}
