package view

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// Page returns the result as a page.
func (v Contest) Page() report.Page {
	page := report.Page{Title: "Simulation: " + filepath.Base(v.Name), Subtitle: v.setting() + ".", Answer: v.answer()}
	if v.Summary != "" {
		page.Subtitle = strings.ToUpper(v.Summary[:1]) + v.Summary[1:] + ". " + page.Subtitle
	}
	page.Sections = []report.Section{
		{Title: "Results", Text: strings.Join(v.notes(), " "), Warnings: v.Warnings, Table: v.table(), Charts: v.comparisonCharts()},
		{Title: "Learning", Charts: v.learningCharts()},
	}
	if charts := v.shareCharts(); charts != nil {
		text := fmt.Sprintf("The share of rounds in which each action was chosen, with seed %d.", v.Seed)
		page.Sections = append(page.Sections, report.Section{Title: "Actions over time", Text: text, Charts: charts})
	}
	if charts := v.tailCharts(); charts != nil {
		text := "With both axes logarithmic, a light tail drops like a cliff and a power law falls along a straight line."
		page.Sections = append(page.Sections, report.Section{Title: "The tail", Text: text, Charts: charts})
	}
	page.Sections = append(page.Sections, report.Section{Title: "Terms", Terms: v.terms()})
	return page
}

func (v Contest) terms() []report.Term {
	terms := []report.Term{
		{Name: "Policy", Meaning: "An algorithm that chooses an action in each round, and learns from the " + v.unit() + " of that action alone."},
		{Name: "Regret", Meaning: "What a policy lost, over all the rounds, by not choosing the best action in each. Less is better."},
		{Name: "Of uniform's", Meaning: "Regret as a share of what picking at random loses: 100% has learned nothing, and 0% is perfect."},
		{Name: "Seed", Meaning: "One run, with its own luck. The 95% intervals are over the seeds."},
	}
	if slices.ContainsFunc(v.Policies, func(p sim.Standing) bool { return p.Name == "default" }) {
		terms = append(terms, report.Term{Name: "default", Meaning: "Ballast's own learner, and not a control group."})
	}
	return terms
}

func (v Contest) comparisonCharts() []report.Chart {
	if len(v.Policies) == 1 {
		return nil
	}
	shares := report.Intervals{
		Title: "Regret as a share of uniform play's", Caption: "Further left is better.",
		X: report.Axis{Percent: true}, Reference: new(1.0),
	}
	extra := report.Intervals{
		Title: "Regret beyond that of " + v.Winner, Reference: new(0.0),
		Caption: "Paired by seed. An interval that crosses the dashed line leaves the order open.",
	}
	bar := func(name string, e sim.Estimate) report.Interval {
		low, high := e.Bounds()
		return report.Interval{Name: name, Value: e.Value, Low: low, High: high}
	}
	for _, p := range v.Policies {
		shares.Rows = append(shares.Rows, bar(p.Name, p.RegretShare))
	}
	for _, m := range v.Margins {
		extra.Rows = append(extra.Rows, bar(m.Name, m.Estimate))
	}
	return []report.Chart{shares, extra}
}

// series returns a curve for each policy.
func (v Contest) series(curve func(sim.Standing) sim.Curve) (all []report.Series) {
	for _, p := range v.Policies {
		c := curve(p)
		all = append(all, report.Series{Name: p.Name, X: c.X, Y: c.Y, Low: c.Low, High: c.High})
	}
	return all
}

func (v Contest) learningCharts() []report.Chart {
	rounds := report.Axis{Label: "round"}
	regret := report.Lines{
		Title: "Regret so far", Caption: "Lower is better, and flat is nothing lost.",
		X: rounds, Y: report.Axis{Label: "regret"}, Series: v.series(sim.Standing.RegretCurve),
	}
	if v.Seeds > 1 {
		regret.Caption += " Bands are 95% intervals over the seeds."
	}
	best := report.Lines{
		Title: "Rounds in which the best action was chosen", Caption: "Best by its true mean in that round.",
		X: rounds, Y: report.Axis{Percent: true}, Series: v.series(sim.Standing.BestPlayCurve),
	}
	if !v.MeansKnown {
		best.Caption = "Best by its " + v.unit() + " in that row, luck included."
	}
	return []report.Chart{regret, best}
}

func (v Contest) shareCharts() (charts []report.Chart) {
	ids := v.MostPlayed(8)
	if len(ids) == 0 {
		return nil
	}
	slices.Sort(ids)
	for _, p := range v.Policies {
		chart := report.Shares{Title: p.Name, XLabel: "round", X: p.ShareCurve(ids[0]).X}
		rest := report.Part{Name: "others", Shares: slices.Repeat([]float64{1}, len(chart.X)), Rest: true}
		for _, id := range ids {
			shares := p.ShareCurve(id).Y
			for i, share := range shares {
				rest.Shares[i] -= share
			}
			chart.Parts = append(chart.Parts, report.Part{Name: id, Shares: shares})
		}
		if slices.Max(rest.Shares) > 1e-9 {
			chart.Parts = append(chart.Parts, rest)
		}
		charts = append(charts, chart)
	}
	return charts
}

func (v Contest) tailCharts() (charts []report.Chart) {
	for _, negative := range []bool{false, true} {
		chart := report.Lines{
			Title:  "Positive " + v.unit() + "s received",
			X:      report.Axis{Label: "size", Log: true},
			Y:      report.Axis{Label: "share of rounds with this size or more", Log: true, Percent: true},
			Series: v.series(func(p sim.Standing) sim.Curve { return p.TailCurve(negative) }),
		}
		if negative {
			chart.Title = "Negative " + v.unit() + "s received"
		}
		if slices.ContainsFunc(chart.Series, func(s report.Series) bool { return len(s.X) > 0 }) {
			charts = append(charts, chart)
		}
	}
	if charts == nil {
		return nil
	}
	return append(charts, report.Lines{
		Title:  "How much of the total lies in the largest " + v.unit() + "s",
		X:      report.Axis{Label: "share of rounds, largest first", Log: true, Percent: true},
		Y:      report.Axis{Label: "share of the total size", Percent: true},
		Series: v.series(sim.Standing.ConcentrationCurve),
	})
}
