package analysis

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/slate"
)

// Slot is the findings on one slot of a page, from its rows alone.
type Slot struct {
	Slot     int      `json:"slot"` // as the log numbers it
	Rows     int      `json:"rows"`
	Policies []Policy `json:"policies"`
	Verdict  string   `json:"verdict"`
	Warnings []string `json:"warnings"` // those that the whole log does not have
}

// evaluateSlots adds each slot's findings to those of the whole log.
func (d *dataset) evaluateSlots(ctx context.Context, whole *Report) error {
	for slot, rows := range d.survey.slotRows {
		if rows == 0 {
			continue
		}
		found := Slot{Slot: slot + d.log.FirstPlace(), Rows: rows, Policies: []Policy{}, Warnings: []string{}}
		switch report, err := d.evaluateSlot(ctx, slot); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil: // it may lack the action of --against, say, or rows enough for --strata
			found.Verdict = fmt.Sprintf("It could not be evaluated: %v.", err)
			whole.Warnings = append(whole.Warnings, fmt.Sprintf("Slot %d could not be evaluated: %v.", found.Slot, err))
		default:
			found.Policies, found.Verdict = report.Policies, report.Verdict
			found.Warnings = slices.DeleteFunc(report.Warnings, func(w string) bool { return slices.Contains(whole.Warnings, w) })
		}
		whole.Slots = append(whole.Slots, found)
	}
	return nil
}

func (d *dataset) evaluateSlot(ctx context.Context, slot int) (*Report, error) {
	part := newDataset(d.log, d.config)
	defer part.close()
	err := d.spool.Each(func(e logs.Event) (bool, error) {
		if own, ok := slate.Of(e.Context.Items()); ok && own == slot {
			return ctx.Err() == nil, part.add(&e)
		}
		return true, ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return part.evaluate(ctx)
}
