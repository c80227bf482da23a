// Package parse holds what the readers of all formats share: the events that
// they give, their options, and the rules for numbers, actions and faults.
package parse

import (
	"fmt"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Event is a logged decision. It stays valid after the next is read. Events
// may share their actions, so nothing must change them.
type Event struct {
	// Line is where it starts; in Parquet, its row. It counts on through the
	// parts of a log.
	Line    int
	Context *feature.Set
	// Actions were on offer, and Chosen is the position of Action among them.
	// They are nil if the format does not say, and then every action of the log was.
	Actions     []ballast.Action
	Chosen      int
	Action      ballast.Action
	Probability float64 // 0 if the log does not say
	Reward      float64
	Variance    *float64
	Weight      float64 // 0 means 1
	Cluster     uint64  // 0 if it stands alone
	Aside       []Cell  // what Options.Aside asked for
}

// Cell returns the text that was set aside under a name, if the row has it.
func (e *Event) Cell(name string) (text string, ok bool) {
	for _, cell := range e.Aside {
		if cell.Name == name {
			return cell.Text, true
		}
	}
	return "", false
}

// Outcome returns what a policy learns from e.
func (e *Event) Outcome() ballast.Outcome {
	return ballast.Outcome{Context: e.Context, Action: e.Action, Reward: e.Reward, Variance: e.Variance, Weight: e.Weight}
}

// Choose sets the event's action from its position, which a log gave as a number.
func (e *Event) Choose(key string, position float64) error {
	if position < 0 || position >= float64(len(e.Actions)) || position != float64(int(position)) {
		return fmt.Errorf("%q is %v: it must be a position from 0 to %d", key, position, len(e.Actions)-1)
	}
	e.Chosen = int(position)
	e.Action = e.Actions[e.Chosen]
	return nil
}
