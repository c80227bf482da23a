package sim

import (
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/slate"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// judgedRow is a row with what its choices are measured against.
type judgedRow struct {
	logs.Row
	worth []float64 // the true means if known, or else the rewards
	best  float64   // the best worth, with the sign that makes higher better
}

// problem is what the rows say by themselves.
type problem struct {
	form          Form
	sign          float64
	price         float64 // of the form's cap
	rounds        int
	meansKnown    bool
	uniformRegret float64
	bestTotal     float64          // of each row's best
	actions       []ballast.Action // nil once the ids on offer have changed
	totals        []float64        // of each action's worth
}

// read returns the next few rows. With io.EOF it returns the last of them.
func (p *problem) read(source Source) ([]judgedRow, error) {
	const rows, cells = 128, 4096
	batch := make([]judgedRow, 0, rows)
	for size := 0; len(batch) < rows && size < cells; {
		row, err := source.Next()
		if err != nil {
			return batch, err
		}
		if p.rounds == 0 {
			p.meansKnown, p.actions, p.totals = row.Means != nil, row.Actions, make([]float64, len(row.Actions))
		}
		if p.meansKnown != (row.Means != nil) {
			return nil, RowError{row.Line, errors.New(`only some rows give each action's "mean": give it in all, or none`)}
		}
		if err := slate.Check(len(p.form.attention()), len(row.Actions)); err != nil {
			return nil, RowError{row.Line, err}
		}
		batch = append(batch, p.judge(row))
		size += len(row.Actions)
	}
	return batch, nil
}

func (p *problem) judge(row logs.Row) judgedRow {
	if p.form.Cap > 0 {
		return p.judgeCapped(row)
	}
	judged := judgedRow{Row: row, worth: row.Rewards}
	if p.meansKnown {
		judged.worth = row.Means
	}
	judged.best = p.sign * p.form.Worth(judged.worth, p.form.Best(judged.worth, p.sign))
	attention := floats.Sum(p.form.attention())
	if len(row.Actions) != len(p.actions) || p.form.Attention != nil {
		p.actions = nil
	}
	for i, worth := range judged.worth {
		p.uniformRegret += (judged.best - p.sign*attention*worth) / float64(len(judged.worth))
		if id := row.Actions[i].ID; p.actions != nil && id != "" && id == p.actions[i].ID {
			p.totals[i] += worth
		} else {
			p.actions = nil
		}
	}
	p.rounds, p.bestTotal = p.rounds+1, p.bestTotal+judged.best
	return judged
}
