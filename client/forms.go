package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/slate"
)

// Slot is one place of a slate.
type Slot struct {
	Index       int            `json:"index"`
	Action      ballast.Action `json:"action"`
	Probability float64        `json:"probability"` // given the slots that were filled before
}

// checkSlots checks a request that may be for a slate.
func (r *Request) checkSlots() error {
	switch {
	case r.Slots == 0:
		return nil
	case r.Range != nil:
		return errors.New("the request has both Slots and a Range")
	case !r.StoredActions:
		return slate.Check(r.Slots, len(r.Actions))
	case r.Fallback != "":
		return errors.New("a slate cannot fall back on StoredActions: give the Actions")
	}
	return slate.Check(r.Slots, ballast.MaxActions)
}

// fallbackSlate has the fallback first, and then the request's own order.
func fallbackSlate(slots, fallback int) (filled []Slot) {
	for slot := range slots {
		index := slot
		if slot == 0 {
			index = fallback
		} else if slot <= fallback {
			index--
		}
		filled = append(filled, Slot{Index: index, Probability: 1})
	}
	return filled
}

func (r *requestJSON) fills(d Decision) bool {
	return len(d.Slate) == r.Slots && (d.Amount != nil) == (r.Range != nil) &&
		!slices.ContainsFunc(d.Slate, func(s Slot) bool { return s.Index < 0 || s.Index >= len(d.Probabilities) })
}

// decideAmount is Decide for a request with a Range.
func (c *Client) decideAmount(ctx context.Context, request Request, body requestJSON) (Decision, error) {
	fallback := Decision{ID: fallbackMark + body.ID, Index: -1, Probability: 1, Fallback: true}
	if request.Fallback != "" {
		amount, err := strconv.ParseFloat(request.Fallback, 64)
		if err == nil {
			fallback.Action, err = request.Range.Action(amount)
		}
		if err != nil {
			return Decision{}, fmt.Errorf("the fallback %q is not an amount in the range", request.Fallback)
		}
		fallback.Amount = &amount
	}
	d, err := post(ctx, c, c.decisions, body, body.isAnsweredBy)
	switch {
	case request.Fallback != "" && errors.Is(err, ErrUnavailable):
		fallback.Cause = err
		return fallback, nil
	case err != nil:
		return Decision{}, err
	}
	return d, nil
}
