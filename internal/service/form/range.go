package form

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/amount"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// ranged is a choice of an amount. It is stored in the place of the list of
// actions, and the rest of the row describes the choice among the bands.
type ranged struct {
	list
	ballast.Range
	Amount      float64 `json:"amount"`
	Probability float64 `json:"probability,omitempty"`
}

// NewRange returns a decision that is still to choose an amount.
func NewRange(row *store.Decision, context *feature.Set, from ballast.Range) (*Decision, error) {
	bands, err := from.Bands()
	row.Form = store.RangeForm
	return &Decision{row, Offer{context, bands}, &ranged{Range: from}}, err
}

func decodeRange(stored []byte) (*ranged, error) {
	r := new(ranged)
	if err := json.Unmarshal(stored, r); err != nil {
		return nil, fmt.Errorf("the stored range: %w", err)
	}
	return r, nil
}

func rangeOf(d *Decision) *ranged {
	r, _ := d.form.(*ranged)
	return r
}

func (r *ranged) encode() []byte {
	encoded, _ := json.Marshal(r) // its numbers came from JSON, or lie between them
	return encoded
}

func (r *ranged) grid() (*amount.Grid, error) { return amount.New(r.Low, r.High, r.Step) }

// offered returns the bands, of which the chosen one carries the amount.
func (r *ranged) offered(*store.Decision) ([]ballast.Action, error) {
	bands, err := r.Bands()
	if err != nil {
		return nil, err
	}
	chosen, err := r.Action(r.Amount)
	if err != nil {
		return nil, err
	}
	bands[slices.IndexFunc(bands, func(band ballast.Action) bool { return band.ID == chosen.ID })] = chosen
	return bands, nil
}

// draw takes the baseline for an amount in the range, as text.
func (r *ranged) draw(d *Decision, by *Drawer) error {
	row := d.Row
	grid, err := r.grid()
	if err != nil {
		return err
	}
	usual, notNumber := strconv.ParseFloat(by.Baseline, 64)
	_, usualBand, outside := grid.Locate(usual)
	if by.Holdout == 0 || notNumber != nil || outside != nil {
		usualBand = -1
	}
	if err := by.choose(row, d.Context, d.Actions, usualBand); err != nil {
		return err
	}
	band, held := grid.Bands[row.Chosen], 0.0
	r.Amount = grid.Amount(band.Pick(by.Uniform()))
	if row.Is(store.HeldOut) {
		r.Amount = usual
	}
	if row.Chosen == usualBand {
		held = row.Holdout
	}
	if grid.Holds(r.Amount) {
		r.Probability = max(row.Probability-held, 0) / float64(band.Size)
	}
	if r.Amount == usual {
		r.Probability += held
	}
	row.Actions = r.encode()
	d.Actions[row.Chosen], err = r.Action(r.Amount)
	return err
}

func (r *ranged) answer(_ *Decision, a *Answer) {
	a.Amount, a.Probability = new(r.Amount), r.Probability
}

// restate keeps an amount that the new range allows. Without a step of the
// caller's, that is any between its ends. The chance of each old band goes to the
// new one that holds its middle.
func (r *ranged) restate(held, asked *Decision) *Answer {
	now, answer := rangeOf(asked), held.Answer()
	if r.Range == now.Range {
		return &answer
	}
	before, errBefore := r.grid()
	grid, errNow := now.grid()
	if cmp.Or(errBefore, errNow) != nil {
		return nil
	}
	_, index, outside := grid.Locate(r.Amount)
	action, err := now.Action(r.Amount)
	if cmp.Or(outside, err) != nil || now.Step != 0 && !grid.Holds(r.Amount) && !held.Row.Is(store.HeldOut) {
		return nil
	}
	chances := make([]float64, len(grid.Bands))
	for i, chance := range answer.Probabilities {
		if i == held.Row.Chosen {
			chances[index] += chance
		} else if _, band, outside := grid.Locate(before.Middle(before.Bands[i])); outside == nil {
			chances[band] += chance
		}
	}
	answer.Index, answer.Action, answer.Probabilities = index, action, chances
	return &answer
}

func (r *ranged) sameQuestion(_, other *Decision) bool { return r.Range == rangeOf(other).Range }

func (r *ranged) sameChoice(_, other *Decision) bool { return r.Amount == rangeOf(other).Amount }

func (r *ranged) export(_ *store.Decision, line *event.Line) error {
	line.Range, line.Amount, line.Probability = &r.Range, &r.Amount, r.Probability
	return nil
}
