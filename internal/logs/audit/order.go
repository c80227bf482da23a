package audit

import (
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

const (
	minOrderRows = 100
	maxCounted   = 10_000 // actions
	// Rows are in order if they go against it so many times less often than chance has it.
	rarely = 20
)

// Order notices a log that is sorted, as a whole or within each day or part. An
// online learner would take the order for a change in the rewards.
type Order struct {
	rows, zeros                   int
	rises, falls, flips, switches int
	reward                        float64
	action                        string
	actions                       map[string]bool
}

// Add takes in the next event.
func (o *Order) Add(e *parse.Event) {
	if o.rows == 0 {
		o.reward, o.action, o.actions = e.Reward, e.Action.ID, map[string]bool{e.Action.ID: true}
	}
	o.rows++
	o.zeros += count(e.Reward == 0)
	o.rises += count(e.Reward > o.reward)
	o.falls += count(e.Reward < o.reward)
	o.flips += count((e.Reward == 0) != (o.reward == 0))
	if e.Action.ID != o.action {
		o.switches++
		if len(o.actions) < maxCounted {
			o.actions[e.Action.ID] = true
		}
	}
	o.reward, o.action = e.Reward, e.Action.ID
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

// SortedBy returns "reward" or "action" if the events so far came in order of that, or else "".
func (o *Order) SortedBy() string {
	flipsByChance := 2 * float64(o.zeros) * float64(o.rows-o.zeros) / float64(o.rows)
	switch {
	case o.rows < minOrderRows:
		return ""
	case rarely*min(o.rises, o.falls) < o.rises+o.falls, rarely*float64(o.flips+1) < flipsByChance:
		return "reward"
	case o.switches > 0 && (o.switches <= min(20, o.rows/100) || o.switches < len(o.actions) && 5*o.switches < o.rows):
		return "action"
	}
	return ""
}
