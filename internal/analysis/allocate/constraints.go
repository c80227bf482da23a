// Package allocate gives each of any number of rows one action, for the greatest
// total worth within caps on actions and a budget.
//
// It finds a price for each limit, after which every row takes its best action
// at those prices, by itself. A pass over the rows, or over shards of them,
// makes a [Summary] of bounded size, whose linear programme gives a better
// [Plan]. The plan is settled when no row outside the summary can have changed
// its choice. It is then the optimum, and its totals are known exactly.
package allocate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/pace"
)

// MaxCaps is the most actions that can have a share or a count.
const MaxCaps = 100

// Constraints are costs and limits, by the ids of actions.
type Constraints struct {
	Costs  map[string]float64 `json:"costs,omitempty"`
	Shares map[string]float64 `json:"max_share,omitempty"` // of all rows
	Counts map[string]int64   `json:"max_count,omitempty"`
	Budget *float64           `json:"budget,omitempty"` // for the sum of all costs
}

// Limited reports whether one row's choice can depend on the others.
func (c Constraints) Limited() bool { return len(c.Shares)+len(c.Counts) > 0 || c.Budget != nil }

// IDs returns the actions that the constraints name, in order.
func (c Constraints) IDs() []string {
	ids := slices.AppendSeq(c.capped(), maps.Keys(c.Costs))
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (c Constraints) capped() []string {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(c.Shares)), maps.Keys(c.Counts))
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Check reports the first constraint that makes no sense.
func (c Constraints) Check() error {
	capped := c.capped()
	if len(capped) > MaxCaps {
		return fmt.Errorf("%d actions have a limit: the most is %d", len(capped), MaxCaps)
	}
	for _, id := range capped {
		if share := c.Shares[id]; !(share >= 0 && share <= 1) {
			return fmt.Errorf("the share of %.100q is %v: it must be from 0 to 1", id, share)
		}
		if count := c.Counts[id]; count < 0 {
			return fmt.Errorf("the count of %.100q is %d: it must not be negative", id, count)
		}
	}
	if c.Budget != nil && !(*c.Budget >= 0 && *c.Budget <= feature.MaxMagnitude) {
		return fmt.Errorf("the budget is %v: it must be from 0 to %g", *c.Budget, feature.MaxMagnitude)
	}
	return pace.CheckCosts(c.Costs)
}

// layout numbers the limits, and the kinds of action: one kind for each action
// that uses a limit, and kind 0 for all the others.
type layout struct {
	Constraints
	capped []string // the first limits
	limits int      // the last is the budget, if there is one
	unit   float64  // of money: the largest cost
	kindOf map[string]int
	kinds  []kind
}

type kind struct {
	cap  int     // the limit that counts it, or -1
	cost float64 // in the layout's unit; 0 unless there is a budget
}

func newLayout(c Constraints) *layout {
	l := &layout{Constraints: c, capped: c.capped(), kindOf: map[string]int{}, kinds: []kind{{cap: -1}}}
	l.limits = len(l.capped)
	if c.Budget != nil {
		for _, cost := range c.Costs {
			l.unit = max(l.unit, cost)
		}
	}
	if l.unit > 0 {
		l.limits++
	}
	for _, id := range c.IDs() {
		k := kind{cap: slices.Index(l.capped, id)}
		if l.unit > 0 {
			k.cost = c.Costs[id] / l.unit
		}
		if k != l.kinds[0] {
			l.kindOf[id], l.kinds = len(l.kinds), append(l.kinds, k)
		}
	}
	return l
}

// charges returns what each kind pays, given a price for each limit.
func (l *layout) charges(prices []float64) []float64 {
	charges := make([]float64, len(l.kinds))
	for i, k := range l.kinds {
		if k.cap >= 0 {
			charges[i] = prices[k.cap]
		}
		if k.cost > 0 {
			charges[i] += float64(k.cost * prices[l.limits-1]) // never fused, so all processors agree
		}
	}
	return charges
}

// use adds to each limit's total what so many rows of a kind take of it.
func (l *layout) use(totals []float64, kind int, rows float64) {
	k := l.kinds[kind]
	if k.cap >= 0 {
		totals[k.cap] += rows
	}
	if k.cost > 0 {
		totals[l.limits-1] += rows * k.cost
	}
}

// decimalSlack lets three costs of 0.1 fit a budget of 0.3.
const decimalSlack = 1 + 1e-14

// bounds returns the most of each limit that so many rows may use.
func (l *layout) bounds(rows int) []float64 {
	bounds := make([]float64, 0, l.limits)
	for _, id := range l.capped {
		most := float64(rows)
		if share, ok := l.Shares[id]; ok {
			most = math.Floor(share * most * decimalSlack)
		}
		if count, ok := l.Counts[id]; ok {
			most = min(most, float64(count))
		}
		bounds = append(bounds, most)
	}
	if l.unit > 0 {
		bounds = append(bounds, min(*l.Budget/l.unit*decimalSlack, float64(rows)))
	}
	return bounds
}

// fits reports whether so many rows of each kind are within the bounds.
func (l *layout) fits(counts []int, bounds []float64) bool {
	totals := make([]float64, l.limits)
	for kind, count := range counts {
		l.use(totals, kind, float64(count))
	}
	for k, total := range totals {
		if total > bounds[k] {
			return false
		}
	}
	return true
}

// conflict is the error for the limits that have a weight in a proof that no
// allocation meets them all.
func (l *layout) conflict(proof []float64, rows int) error {
	var names []string
	for k, bound := range l.bounds(rows) {
		switch {
		case proof[k] <= tolerance:
		case k < len(l.capped):
			names = append(names, fmt.Sprintf("the limit of %.100q, which is %.0f of the %d rows", l.capped[k], bound, rows))
		default:
			names = append(names, fmt.Sprintf("the budget of %v", *l.Budget))
		}
	}
	return fmt.Errorf("no allocation meets %s: too many rows may get nothing else. Raise a limit, or offer an action that has none", strings.Join(names, ", together with "))
}
