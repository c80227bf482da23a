package service

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/amount"
	"github.com/ballast-bandits/ballast/internal/store"
)

// storedAmount is what a decision keeps in the place of its list of actions, if
// it chose an amount. The rest of its row describes the choice among the bands.
type storedAmount struct {
	ballast.Range
	Amount      *float64 `json:"amount,omitempty"` // nil until it is drawn
	Probability float64  `json:"probability,omitempty"`
}

// amountOf returns nil for a list of actions.
func amountOf(actions []byte) *storedAmount {
	if !bytes.HasPrefix(actions, []byte("{")) {
		return nil
	}
	stored := new(storedAmount)
	if json.Unmarshal(actions, stored) != nil {
		return nil // which is then refused as a list
	}
	return stored
}

func (a *storedAmount) encode() []byte {
	encoded, _ := json.Marshal(a) // its numbers came from JSON, or lie between them
	return encoded
}

func (a *storedAmount) grid() (*amount.Grid, error) { return amount.New(a.Low, a.High, a.Step) }

// storedActions returns the actions of a stored decision. Those of a range are
// its bands, and the chosen one carries the amount.
func storedActions(actions []byte) ([]ballast.Action, error) {
	stored := amountOf(actions)
	if stored == nil {
		return actionLists.parse(actions)
	}
	bands, err := stored.Bands()
	if err != nil || stored.Amount == nil {
		return bands, err
	}
	chosen, err := stored.Action(*stored.Amount)
	if err != nil {
		return nil, err
	}
	bands[slices.IndexFunc(bands, func(band ballast.Action) bool { return band.ID == chosen.ID })] = chosen
	return bands, nil
}

// askAmount makes a request's range its actions.
func (r *Request) askAmount() ([]ballast.Action, error) {
	switch {
	case !listsNone(r.Actions):
		return nil, errors.New("give either actions or a range, not both")
	case r.Slots != nil:
		return nil, errors.New("slots are filled from a list of actions, not from a range")
	}
	r.Actions = (&storedAmount{Range: *r.Range}).encode()
	return r.Range.Bands()
}

// chooseAmount is choose for a range. The baseline is an amount in it, as text.
func (s *Service) chooseAmount(b *bandit, settings Settings, d *store.Decision, bands []ballast.Action, asked *storedAmount) error {
	grid, err := asked.grid()
	if err != nil {
		return err
	}
	usual, err := strconv.ParseFloat(settings.Baseline, 64)
	_, usualBand, outside := grid.Locate(usual)
	if settings.Baseline = bands[usualBand].ID; err != nil || outside != nil {
		settings.Holdout = 0
	}
	s.choose(b, &settings, d, bands)
	band := grid.Bands[d.Chosen]
	chosen, held := grid.Amount(band.Pick(s.random.Float64())), 0.0
	if d.Is(store.HeldOut) {
		chosen = usual
	}
	if d.Chosen == usualBand {
		held = d.Holdout
	}
	if grid.Holds(chosen) {
		asked.Probability = max(d.Probability-held, 0) / float64(band.Size)
	}
	if chosen == usual {
		asked.Probability += held
	}
	asked.Amount = &chosen
	d.Actions = asked.encode()
	bands[d.Chosen], err = asked.Action(chosen)
	return err
}

// keepsAmount reports whether a sticky amount is on offer in a new request.
func keepsAmount(held, asked *storedAmount) bool {
	if held == nil || asked == nil {
		return held == asked
	}
	grid, err := asked.grid()
	return err == nil && (held.Range == asked.Range || grid.Holds(*held.Amount))
}

// importAmount turns a line with a range into one that chose among its bands.
func (line *outcomeLine) importAmount() error {
	switch {
	case line.Range == nil && line.Amount == nil && amountOf(line.Actions) == nil:
		return nil
	case line.Range == nil && line.Amount == nil:
		return errNoActions
	case line.Range == nil || line.Amount == nil || !listsNone(line.Actions) || line.Slots != nil:
		return errors.New("range and amount go together, in the place of actions, chosen and slate")
	}
	stored := &storedAmount{*line.Range, line.Amount, line.Probability}
	grid, err := stored.grid()
	if err != nil {
		return err
	}
	_, band, err := grid.Locate(*line.Amount)
	if err != nil {
		return err
	}
	if line.Actions, line.Chosen = stored.encode(), &band; band < len(line.Probabilities) && line.Probability >= 0 && line.Probability <= 1 {
		line.Probability = line.Probabilities[band]
		return nil
	}
	line.Probability, err = grid.Bands[band].Probability(line.Probability)
	return err
}
