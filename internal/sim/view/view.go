// Package view shows what a simulation has found, as JSON, text or a page.
package view

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// Contest shows the result of bandits on a scenario or a table.
type Contest struct {
	Name string `json:"name"`
	*sim.Result
	// Warnings are those on the table.
	Warnings []string `json:"warnings"`
	// Summary describes a scenario, and is empty for a table.
	Summary string `json:"-"`
	// Settings are those of each policy that was given any.
	Settings []report.Term `json:"-"`
}

// unit is what the numbers are called.
func (v Contest) unit() string {
	if v.Minimize {
		return "cost"
	}
	return "reward"
}

func (v Contest) setting() string {
	text := fmt.Sprintf("%s, seed %d", report.CountOf(v.Rounds, "round"), v.Seed)
	if v.Seeds > 1 {
		text = fmt.Sprintf("%s, %d seeds", report.CountOf(v.Rounds, "round"), v.Seeds)
	}
	if v.Slots > 0 {
		text += ", " + report.CountOf(v.Slots, "slot")
	}
	if v.Delay > 0 {
		text += fmt.Sprintf(", each %s %s late", v.unit(), report.CountOf(v.Delay, "round"))
	}
	return text
}

func interval(e sim.Estimate) stats.Interval {
	if e.Low == nil {
		return stats.Unbounded(e.Value)
	}
	return stats.Interval{Mean: e.Value, Low: *e.Low, High: *e.High}
}

func (v Contest) table() report.Table {
	row := func(name string, figures []string, share string) []string {
		if v.Seeds == 1 {
			figures = []string{figures[0], figures[2]}
		}
		return slices.Concat([]string{name}, figures, []string{share})
	}
	table := report.Table{Header: row("policy", []string{"mean " + v.unit(), "95% interval", "regret", "95% interval"}, "of uniform's")}
	for _, p := range v.Policies {
		table.Add(row(p.Name, report.Estimates(interval(p.Reward), interval(p.Regret)), report.Percent(p.RegretShare.Value))...)
	}
	return table
}

// winner names the policy with the least regret, its margin over the next, and
// those that the seeds cannot tell from it. It is empty for a single policy.
func winner(r sim.Ranking) string {
	if len(r.Margins) == 0 {
		return ""
	}
	next := r.Margins[0]
	figures := report.Estimates(interval(next.Estimate))
	if next.Low == nil {
		return fmt.Sprintf("%s had the least regret, %s less than %s. One seed cannot show whether that is luck.", r.Winner, figures[0], next.Name)
	}
	var unclear []string
	for _, m := range r.Margins {
		if !m.Clear() {
			unclear = append(unclear, m.Name)
		}
	}
	margin := fmt.Sprintf("%s less than %s (95%% interval %s, seed for seed)", figures[0], next.Name, figures[1])
	if unclear == nil {
		return fmt.Sprintf("%s wins: it has the least regret, %s.", r.Winner, margin)
	}
	return fmt.Sprintf("There is no clear winner. %s has the least regret, %s, but cannot be told apart from %s.", r.Winner, margin, strings.Join(unclear, ", "))
}

// fixedVerdict says so if no policy did better than one action throughout.
func (v Contest) fixedVerdict() string {
	if v.FixedMargin == nil {
		return ""
	}
	action, margin := "the best in hindsight", interval(*v.FixedMargin)
	if v.BestFixed != nil {
		action = fmt.Sprintf("%q", v.BestFixed.ID)
	}
	if margin.Mean >= -1e-9*math.Abs(v.Policies[0].Reward.Value)*float64(v.Rounds) {
		return ""
	}
	text := fmt.Sprintf("One fixed action, %s, beats every policy here: always playing it has %s less regret than %s.", action, report.Number(-margin.Mean), v.Winner)
	if margin.Bounded() && margin.High >= 0 {
		return text + " That is within the luck of the seeds."
	}
	return text + " A policy must pay to find that action, and gains only if the context changes which is best."
}

func isEmpty(s string) bool { return s == "" }

func (v Contest) answer() []string {
	answer := slices.DeleteFunc([]string{winner(v.Ranking), v.fixedVerdict()}, isEmpty)
	if p := v.Policies[0]; len(v.Policies) == 1 {
		answer = slices.Insert(answer, 0, fmt.Sprintf("%s had a regret of %s, which is %s of uniform play's.", p.Name, report.Number(p.Regret.Value), report.Percent(p.RegretShare.Value)))
	}
	return answer
}

// notes say how to read the table.
func (v Contest) notes() []string {
	target := "true mean of each round"
	if !v.MeansKnown {
		target = v.unit() + " of each row, luck included"
	} else if v.Cap > 0 {
		target = "policy within the cap"
	}
	notes := []string{"Regret is the total lost against the best " + target + "."}
	if v.Seeds > 1 && v.Summary == "" {
		notes = append(notes, "Intervals cover the policies' random choices on these rows, not other rows.")
	}
	if best := v.BestFixed; best != nil {
		notes = append(notes, fmt.Sprintf("The best single action in hindsight is %q, with a mean %s of %s.",
			best.ID, v.unit(), report.Number(best.Reward)))
	}
	for _, s := range v.Settings {
		notes = append(notes, fmt.Sprintf("Settings of %s: %s.", s.Name, s.Meaning))
	}
	return notes
}

// WriteText writes the result for a terminal, less the warnings.
func (v Contest) WriteText(w io.Writer) error {
	return report.WriteText(w, v.Name+": "+v.setting(), v.table(), append(v.answer(), v.notes()...), nil)
}
