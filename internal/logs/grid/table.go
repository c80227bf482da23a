package grid

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// actionOf returns NAME if a column is named "role:NAME", and otherwise "".
func actionOf(column, role string) string {
	if prefix, action, _ := strings.Cut(column, ":"); strings.EqualFold(strings.TrimSpace(prefix), role) {
		return strings.TrimSpace(action)
	}
	return ""
}

// IsRewardColumn reports whether a column holds one action's rewards.
func IsRewardColumn(name string) bool { return actionOf(name, "reward") != "" }

// Table is a table with columns reward:NAME, variance:NAME and mean:NAME.
type Table struct {
	grid                      Grid
	actions                   []ballast.Action
	rewards, variances, means []int // each action's column, or -1
	context                   contextReader
}

// NewTable gives each column its role.
func NewTable(g Grid, options parse.Options, selected *parse.Selection) (*Table, error) {
	t, h := &Table{grid: g, context: contextReader{grid: g, selection: selected}}, g.Names()
	for _, name := range h {
		if id := actionOf(name, "reward"); id != "" {
			t.actions = append(t.actions, ballast.Action{ID: id})
		}
	}
	if len(t.actions) == 0 {
		return nil, fmt.Errorf("no column is named reward:ACTION, as each action's rewards must be; the columns found are %s. "+
			"A log of chosen actions goes to `ballast evaluate`", h)
	}
	if err := ballast.Validate(nil, t.actions); err != nil {
		return nil, err
	}
	hasRole := map[int]bool{}
	columnsOf := func(role string) []int {
		ids, columns := make(Header, len(h)), make([]int, len(t.actions))
		for i, name := range h {
			ids[i] = actionOf(name, role)
		}
		for i, action := range t.actions {
			columns[i], _ = ids.find(action.ID) // a repeated name stays in the context, which refuses it
			hasRole[columns[i]] = true
		}
		return columns
	}
	t.rewards, t.variances, t.means = columnsOf("reward"), columnsOf("variance"), columnsOf("mean")
	if slices.Max(t.means) < 0 {
		t.means = nil
	} else if i := slices.Index(t.means, -1); i >= 0 {
		return nil, fmt.Errorf("no column is named %q: give every action's mean, or none", "mean:"+t.actions[i].ID)
	}
	return t, t.context.choose(options, func(column int) bool { return hasRole[column] }, func(int) bool { return false })
}

// Row reads the next row.
func (t *Table) Row() (parse.Row, error) {
	line, err := t.grid.Next()
	if err != nil {
		return parse.Row{}, err
	}
	row := parse.Row{Line: line, Actions: t.actions}
	if row.Rewards, err = t.numbers(t.rewards); err != nil {
		return parse.Row{}, err
	}
	if row.Means, err = t.numbers(t.means); err != nil {
		return parse.Row{}, err
	}
	for i, column := range t.variances {
		variance, err := readVariance(t.grid, column)
		if err != nil {
			return parse.Row{}, err
		}
		row.SetVariance(i, variance)
	}
	var e parse.Event
	err = t.context.read(&e)
	row.Context = e.Context
	return row, err
}

func (t *Table) numbers(columns []int) ([]float64, error) {
	values := slices.Grow([]float64(nil), len(columns))
	for _, column := range columns {
		value, err := readNumber(t.grid, column, parse.CheckReward)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
