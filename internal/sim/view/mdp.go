package view

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
	"github.com/ballast-bandits/ballast/internal/sim/episodic"
)

// MDP shows a contest on an MDP as JSON, text or a page.
type MDP struct {
	Name               string              `json:"name"`
	States             int                 `json:"states"`
	Dimension          int                 `json:"dimension"`
	Steps              int                 `json:"steps"`
	Noise              string              `json:"noise"`
	FiniteFourthMoment bool                `json:"finite_fourth_moment"`
	Episodes           int                 `json:"episodes"`
	Seed               uint64              `json:"seed"`
	Seeds              int                 `json:"seeds"`
	Policies           []episodic.Standing `json:"policies"`
}

func (v MDP) setting() string {
	seeds := fmt.Sprint("seed ", v.Seed)
	if v.Seeds > 1 {
		seeds = fmt.Sprintf("seeds %d to %d", v.Seed, v.Seed+uint64(v.Seeds-1))
	}
	return fmt.Sprintf("%s, %s, %s of %s, %s noise, %s", report.CountOf(v.States, "state"), report.CountOf(v.Dimension, "feature"),
		report.CountOf(v.Episodes, "episode"), report.CountOf(v.Steps, "step"), v.Noise, seeds)
}

func (v MDP) table() report.Table {
	table := report.Table{Header: []string{
		"policy", "regret", "95% interval", "minus " + v.Policies[0].Name + "'s", "of uniform's", "in last tenth", "G*", "switches",
	}}
	for i, p := range v.Policies {
		extra := ""
		if i > 0 {
			extra = report.Range(p.ExtraRegret.Bounds())
		}
		regret := report.Estimates(interval(p.Regret))
		table.Add(p.Name, regret[0], regret[1], extra, report.Percent(p.RegretShare.Value),
			report.Percent(p.LateShare.Value), report.Number(p.Variance.Value), report.Count(int(p.Switches.Value+0.5)))
	}
	return table
}

func (v MDP) winner() string {
	names, regrets := make([]string, len(v.Policies)), make([][]float64, len(v.Policies))
	for i, p := range v.Policies {
		names[i], regrets[i] = p.Name, p.RegretBySeed
	}
	return winner(sim.Rank(names, regrets))
}

func (v MDP) notes() []string {
	notes := []string{
		"Regret is exact: each episode's policy is evaluated against the optimal one.",
		"Differences are 95% intervals, paired by seed. G* is the variance in VARA's regret bound.",
	}
	if !v.FiniteFourthMoment {
		notes = append(notes, "This noise has no fourth moment, which puts it outside VARA's theorem.")
	}
	return notes
}

// WriteText writes the result for a terminal.
func (v MDP) WriteText(w io.Writer) error {
	return report.WriteText(w, v.Name+": "+v.setting(), v.table(), append([]string{v.winner()}, v.notes()...), nil)
}

// Page returns the result as a page.
func (v MDP) Page() report.Page {
	chart := report.Lines{Title: "Regret so far", X: report.Axis{Label: "episodes"}, Y: report.Axis{Label: "regret"}}
	for _, p := range v.Policies {
		series := report.Series{Name: p.Name}
		series.X, series.Y, series.Low, series.High = p.Curve()
		chart.Series = append(chart.Series, series)
	}
	section := report.Section{Title: "Regret", Text: strings.Join(v.notes(), " "), Table: v.table(), Charts: []report.Chart{chart}}
	return report.Page{Title: filepath.Base(v.Name), Subtitle: v.setting(), Answer: slices.DeleteFunc([]string{v.winner()}, isEmpty), Sections: []report.Section{section}}
}
