package audit

import (
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Order notices a log that is sorted, from which an online learner would
// get a false idea of the rewards.
type Order struct {
	rows, rises, falls, switches int
	reward                       float64
	action                       string
}

// Add takes in the next event.
func (o *Order) Add(e *parse.Event) {
	if o.rows++; o.rows > 1 {
		if e.Reward > o.reward {
			o.rises++
		} else if e.Reward < o.reward {
			o.falls++
		}
		if e.Action.ID != o.action {
			o.switches++
		}
	}
	o.reward, o.action = e.Reward, e.Action.ID
}

// IsSorted reports whether the events so far came in order of reward or of action.
func (o *Order) IsSorted() bool {
	byReward := min(o.rises, o.falls) == 0 && o.rises+o.falls > 0
	byAction := o.switches > 0 && o.switches <= min(20, o.rows/100)
	return o.rows >= 100 && (byReward || byAction)
}
