package dashboard

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// shownActions is how many rows of the table show without being asked for.
const shownActions = 10

type actionTable struct {
	Rows, More []actionRow
	// Others counts the plays of actions that have no row.
	Others      int
	OthersShare float64
	Partial     bool    // whether any row is
	MeanAt      float64 // the bandit's own mean, in percent of the bars' scale
}

type actionRow struct {
	digest.Action
	Share float64
	Color string // in the chart of shares, if it has a layer there
	Best  bool
	// Bars are the mean when chosen, and if always chosen.
	Bars [2]*bar
}

// Followed is how many actions may have a row.
func (actionTable) Followed() int { return digest.MaxActions }

// Lack says why there is no estimate for always choosing the action.
func (r actionRow) Lack() string { return lacks[r.Always.Lack].short }

// Offered warns of an estimate that covers only some of the decisions.
func (r actionRow) Offered() string {
	switch {
	case r.Retired:
		return "(retired)"
	case r.Limited:
		return "(limited)"
	case partly(r.Action) && r.Always.Known():
		return "(on offer in " + report.Percent(r.OnOffer) + ")"
	}
	return ""
}

// bar is an interval and its estimate, in percent of the scale of all bars.
type bar struct{ From, Width, At float64 }

// intervals returns an action's two means. One that is not known is unbounded.
func intervals(a digest.Action) [2]stats.Interval {
	if !a.Always.Known() {
		return [2]stats.Interval{a.WhenChosen, stats.Unbounded(0)}
	}
	return [2]stats.Interval{a.WhenChosen, a.Always.Value}
}

// scale returns the function that places a value along the bars. It holds every
// estimate, and cuts off an interval that is so wide as to flatten the rest.
func scale(f *digest.Findings) func(float64) float64 {
	means, ends, widths := []float64{f.Mean.Mean}, []float64{f.Mean.Mean}, []float64{0}
	for _, a := range f.Actions {
		for _, i := range intervals(a) {
			if i.Bounded() {
				means, ends, widths = append(means, i.Mean), append(ends, i.Low, i.High), append(widths, i.High-i.Low)
			}
		}
	}
	slices.Sort(widths)
	margin := 1.5 * widths[len(widths)/2]
	low, high := max(slices.Min(ends), slices.Min(means)-margin), min(slices.Max(ends), slices.Max(means)+margin)
	return func(v float64) float64 {
		if !(high > low) {
			return 50
		}
		return min(max(100*(v-low)/(high-low), 0), 100)
	}
}

func tabulate(f *digest.Findings, continuous bool) actionTable {
	place := scale(f)
	t := actionTable{Others: f.Decisions, MeanAt: place(f.Mean.Mean)}
	for _, a := range f.Actions {
		row := actionRow{Action: a, Share: float64(a.Plays) / float64(f.Decisions), Best: f.Fixed.Proven && f.Fixed.Leader.Slot == a.Slot}
		for n, i := range intervals(a) {
			if i.Bounded() {
				row.Bars[n] = &bar{place(i.Low), place(i.High) - place(i.Low), place(i.Mean)}
			}
		}
		t.Rows = append(t.Rows, row)
		t.Others -= a.Plays
		t.Partial = t.Partial || a.Partial
	}
	t.OthersShare = float64(t.Others) / float64(f.Decisions)
	if continuous {
		slices.SortStableFunc(t.Rows, byAmount)
	} else if len(t.Rows) > shownActions+2 {
		t.Rows, t.More = t.Rows[:shownActions], t.Rows[shownActions:]
	}
	return t
}
