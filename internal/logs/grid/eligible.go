package grid

import (
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// usualEligible returns "actions" if a column of that name lists them. One of
// numbers is a count, and a flag that names the column gives it another role.
func usualEligible(g Grid, o parse.Options) string {
	const name = "actions"
	if column, _ := g.Names().find(name); column < 0 || g.Kind(column) == Numbers || isSpokenFor(name, o) {
		return ""
	}
	return name
}

// offer gives an event the actions that its row lists.
func (l *Log) offer(e *parse.Event) (err error) {
	text := l.grid.Document(l.eligible)
	e.Actions = l.offers.Parsed[text]
	if e.Actions == nil {
		if e.Actions, err = parse.Eligible(text); err != nil {
			return l.grid.Fault(l.eligible, err)
		}
		l.offers.Put(text, e.Actions)
	}
	if l.contextsOnly {
		return nil
	}
	e.Chosen = slices.IndexFunc(e.Actions, func(a ballast.Action) bool { return a.ID == e.Action.ID })
	if e.Chosen < 0 {
		return l.grid.Fault(l.eligible, fmt.Errorf("it does not list the row's action, %s. If it is no list of the actions on offer, name it in --context or --ignore", parse.Quote(e.Action.ID)))
	}
	e.Action = e.Actions[e.Chosen]
	return nil
}
