package sim

import (
	"context"
	"fmt"

	"github.com/ballast-bandits/ballast"
)

// player is one policy with one seed.
type player struct {
	Contender
	form        Form
	seed        uint64
	sign        float64
	delay       int
	keepChoices bool

	record  *record
	choices []uint16 // slot by slot; wide enough for ballast.MaxActions
}

// waiting is a round's outcomes, which have been held back.
type waiting struct {
	outcomes []ballast.Outcome
	line     int
}

func (p *player) play(ctx context.Context, feed <-chan []judgedRow, progress func(int)) error {
	policy, err := p.New(p.seed)
	if err != nil {
		return err
	}
	makeMove, err := p.form.mover(policy, p.seed)
	if err != nil {
		return err
	}
	var queue []waiting // a ring, once it holds delay+1 rounds
	for batch := range feed {
		for i := range batch {
			if err := ctx.Err(); err != nil {
				return err
			}
			row := &batch[i]
			made, err := makeMove(&row.Row)
			if err != nil {
				return p.failure(row.Line, err)
			}
			if next := (waiting{made.outcomes, row.Line}); len(queue) <= p.delay {
				queue = append(queue, next)
			} else {
				queue[p.record.rounds%len(queue)] = next
			}
			p.record.add(row.Actions[made.chosen[0]].ID, made.reward, row.best-p.sign*p.form.Worth(row.worth, made.chosen))
			if p.keepChoices {
				for _, index := range made.chosen {
					p.choices = append(p.choices, uint16(index))
				}
			}
			if len(queue) > p.delay {
				due := queue[p.record.rounds%len(queue)]
				for _, outcome := range due.outcomes {
					if err := policy.Learn(outcome); err != nil {
						return p.failure(due.line, err)
					}
				}
			}
		}
		if progress != nil {
			progress(len(batch))
		}
	}
	return nil
}

func (p *player) failure(line int, err error) error {
	return RowError{line, fmt.Errorf("policy %s: %w", p.Name, err)}
}

// RowError is a row that was read but could not be played.
type RowError struct {
	line  int
	cause error
}

func (e RowError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }
func (e RowError) Unwrap() error { return e.cause }
