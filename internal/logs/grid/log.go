package grid

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Log is a log with a row for each event.
type Log struct {
	grid                                           Grid
	action, reward, probability, variance, cluster int // columns, or -1
	eligible                                       int
	guessed                                        string
	offers                                         parse.Cache[[]ballast.Action]
	context                                        contextReader
	aside                                          []asideColumn
	contextsOnly                                   bool
	ids                                            parse.Cache[string]
}

// ExpectedBy returns a test of whether the options expect a column of some name.
func ExpectedBy(o parse.Options) func(name string) bool {
	expected := append([]string{cmp.Or(o.Action, "action"), cmp.Or(o.Reward, "reward"), cmp.Or(o.Probability, "probability")}, slices.Concat(o.Context, o.Aside)...)
	return func(name string) bool {
		return slices.ContainsFunc(expected, func(other string) bool { return strings.EqualFold(other, name) })
	}
}

// NewLog gives each column its role.
func NewLog(g Grid, o parse.Options, selected *parse.Selection) (*Log, error) {
	l, h := &Log{grid: g, contextsOnly: o.ContextsOnly, context: contextReader{grid: g, selection: selected}}, g.Names()
	if !o.ContextsOnly && o.Reward == "" && parse.CountFunc(h, IsRewardColumn) > 1 {
		return nil, errors.New("it has a column reward:NAME for each action, so it is a table for `ballast simulate`, and not a log")
	}
	flags := map[int]string{}
	for _, role := range []struct {
		column             *int
		flag, given, usual string
		needed             bool
	}{
		{&l.action, "--action", o.Action, "action", !o.ContextsOnly},
		{&l.reward, "--reward", o.Reward, "reward", !o.ContextsOnly},
		{&l.probability, "--probability", o.Probability, usualProbability(h, o), false},
		{&l.eligible, "--eligible", o.Eligible, usualEligible(g, o), o.Eligible != ""},
		{&l.variance, "--variance", o.Variance, "", false},
		{&l.cluster, "--cluster", o.Cluster, o.UnitColumn(h), false},
	} {
		var err error
		switch name := cmp.Or(role.given, role.usual); {
		case name == "":
			*role.column = -1
		case role.needed || role.given != "" && !o.ContextsOnly:
			*role.column, err = h.require(name, role.flag)
		default:
			*role.column, err = h.find(name)
		}
		if err != nil {
			return nil, err
		}
		if other := flags[*role.column]; other != "" && *role.column >= 0 {
			return nil, fmt.Errorf("%s and %s both name column %q", other, role.flag, h[*role.column])
		}
		flags[*role.column] = role.flag
	}
	if l.cluster >= 0 {
		selected.Meet(o.Cluster)
	}
	if err := l.setAside(o.Aside, o.Metrics); err != nil {
		return nil, err
	}
	if l.probability >= 0 && o.Probability == "" && !strings.EqualFold(h[l.probability], "probability") {
		l.guessed = h[l.probability]
	}
	if o.Rules.Former() { // such a model took the list for a feature
		delete(flags, l.eligible)
	}
	return l, l.context.choose(o, func(column int) bool { return flags[column] != "" }, l.isAside)
}

// Event reads the next row.
func (l *Log) Event() (event parse.Event, err error) {
	if event.Line, err = l.grid.Next(); err != nil {
		return parse.Event{}, err
	}
	if !l.contextsOnly {
		if err := l.outcome(&event); err != nil {
			return parse.Event{}, err
		}
	}
	if l.eligible >= 0 {
		if err := l.offer(&event); err != nil {
			return parse.Event{}, err
		}
	}
	if event.Aside, err = l.cells(); err != nil {
		return parse.Event{}, err
	}
	err = l.context.read(&event)
	return event, err
}

func (l *Log) outcome(event *parse.Event) (err error) {
	event.Action.ID = parse.Intern(&l.ids, l.grid.Text(l.action))
	if event.Action.ID == "" {
		return l.grid.Fault(l.action, errors.New("it names no action"))
	}
	if event.Reward, err = readNumber(l.grid, l.reward, parse.CheckReward); err != nil {
		return err
	}
	if l.probability >= 0 {
		event.Probability, err = readNumber(l.grid, l.probability, parse.CheckProbability)
		if err != nil && l.guessed != "" {
			return fmt.Errorf("%w. If the column is not the chosen action's probability, name it in --context or --ignore", err)
		} else if err != nil {
			return err
		}
	}
	if l.cluster >= 0 {
		event.Cluster = parse.ClusterNamed(l.grid.Text(l.cluster))
	}
	event.Variance, err = readVariance(l.grid, l.variance)
	return err
}
