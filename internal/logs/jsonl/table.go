package jsonl

import (
	"errors"
	"fmt"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// TableRow reads a line that has the reward of every action.
func (j *Reader) TableRow() (parse.Row, error) {
	if err := j.nextLine(); err != nil {
		return parse.Row{}, err
	}
	row := parse.Row{Line: j.lines.Last(), Rewards: make([]float64, 0, len(j.offer.Last))}
	j.Fields(func(key []byte) {
		switch string(key) {
		case "context":
			j.context()
		case "actions":
			j.Array(func() { j.tableAction(&row) })
		default:
			j.Skip()
		}
	})
	err := j.End()
	if err == nil {
		row.Actions, err = j.offer.List()
	}
	if err == nil && row.Means != nil && len(row.Means) != len(row.Actions) {
		err = errors.New(`only some actions have a "mean": give it for all, or none`)
	}
	if err != nil {
		return parse.Row{}, parse.BadLine(row.Line, err)
	}
	row.Context = j.selection.Context(&j.builder)
	return row, nil
}

func (j *Reader) tableAction(row *parse.Row) {
	index, means := len(row.Rewards), len(row.Means)
	j.action(func(key []byte) {
		switch string(key) {
		case "reward":
			row.Rewards = append(row.Rewards[:index], j.Checked(parse.CheckReward))
		case "mean":
			row.Means = append(row.Means[:means], j.Checked(parse.CheckReward))
		case "variance":
			row.SetVariance(index, new(j.Checked(parse.CheckVariance)))
		default:
			j.Skip()
		}
	})
	if len(row.Rewards) == index {
		j.Fail(fmt.Errorf(`action %d has no "reward": a table has one for every action, and a log goes to "ballast evaluate"`, index))
	}
}
