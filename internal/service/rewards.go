package service

import (
	"context"
	"errors"
	"slices"
)

// Addressed is a line of a batch: a reward, with its decision or its unit.
type Addressed struct {
	Decision string `json:"decision,omitempty"`
	Unit     string `json:"unit,omitempty"`
	Reward
	Line int `json:"-"` // its number, for the answer
}

// Receipts says what became of a batch of rewards. The counts add up to its lines.
type Receipts struct {
	Accepted     int           `json:"accepted"`
	Duplicate    int           `json:"duplicate"`
	Late         int           `json:"late"`
	Ignored      int           `json:"ignored"`
	Unknown      int           `json:"unknown" doc:"Lines that found no decision."`
	Refused      int           `json:"refused" doc:"Lines that are at odds with what is stored, and were not stored."`
	UnknownLines []int         `json:"unknown_lines" nullable:"false" doc:"Their numbers, from 1."`
	Refusals     []RefusedLine `json:"refusals" nullable:"false"`
}

// RefusedLine says why one reward of a batch was not stored.
type RefusedLine struct {
	Line   int    `json:"line"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
}

// rewardsPart is the most rewards that one transaction takes, since other writes wait for it.
const rewardsPart = 1000

// Rewards stores a batch in order, as if each had been sent alone. It checks all
// of them before it stores any.
func (s *Service) Rewards(ctx context.Context, name string, batch []Addressed) (Receipts, error) {
	claims, err := claimsOf(batch, s.now())
	if err != nil {
		return Receipts{}, err
	}
	left := claims
	err = s.withBandit(ctx, name, func(b *bandit) error {
		if i := slices.IndexFunc(batch, func(a Addressed) bool { return a.Variance == nil }); i >= 0 {
			if err := b.checkNoVariance(ctx); err != nil {
				return atLine(batch[i].Line, err)
			}
		}
		for len(left) > 0 {
			if err := s.settle(ctx, b, left[:min(len(left), rewardsPart)]); err != nil {
				return err
			}
			for len(left) > 0 && (left[0].status != "" || left[0].refusal != nil) {
				left = left[1:]
			}
		}
		return nil
	})
	if err != nil {
		return Receipts{}, err
	}
	receipts := Receipts{UnknownLines: []int{}, Refusals: []RefusedLine{}}
	for i, c := range claims {
		if err := receipts.add(batch[i].Line, c); err != nil {
			return Receipts{}, err
		}
	}
	return receipts, nil
}

func claimsOf(batch []Addressed, now int64) (claims []*claim, err error) {
	if len(batch) == 0 {
		return nil, Refuse(Invalid, "the batch is empty: send JSON Lines, with one reward a line")
	}
	claims = make([]*claim, len(batch))
	for i, a := range batch {
		if (a.Decision == "") == (a.Unit == "") {
			return nil, Refuse(Invalid, `line %d: give either "decision" or "unit"`, a.Line)
		}
		if claims[i], err = newClaim(a.Decision, a.Unit, a.Reward, now); err != nil {
			return nil, atLine(a.Line, err)
		}
	}
	return claims, nil
}

func (r *Receipts) add(line int, c *claim) error {
	refusal, refused := errors.AsType[*Refusal](c.refusal)
	switch {
	case refused && refusal.Code == UnknownDecision:
		r.Unknown, r.UnknownLines = r.Unknown+1, append(r.UnknownLines, line)
	case refused:
		r.Refused, r.Refusals = r.Refused+1, append(r.Refusals, RefusedLine{line, refusal.Code, refusal.Message})
	case c.refusal != nil:
		return c.refusal
	case c.status == Accepted:
		r.Accepted++
	case c.status == Duplicate:
		r.Duplicate++
	case c.status == Late:
		r.Late++
	default:
		r.Ignored++
	}
	return nil
}
