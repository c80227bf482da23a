package view

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

// Evaluation shows evaluate's findings.
type Evaluation struct {
	*judge.Report
	Source
}

func valueOf(p judge.Policy) stats.Interval { return interval(p.Value, p.Low, p.High) }

func (v Evaluation) table() report.Table {
	table := report.Table{Header: []string{"policy", measure(v.Basis), "95% interval", "lift", "95% interval", "relative", "effective rows", "verdict"}}
	for _, p := range v.Policies {
		rows := report.Count(int(math.Round(float64(p.EffectiveRows))))
		table.Add(slices.Concat(
			[]string{judge.Label(p.Name), v.Format.Number(float64(p.Value)), v.Format.Range(valueOf(p))},
			liftCells(v.Format, p.Lifts, p.Name == v.Against), []string{rows, verdictCell(p.Verdict, p.Outlook)})...)
		table.Tones = append(table.Tones, tones[p.Verdict])
	}
	return table
}

func (v Evaluation) unlisted() string {
	if v.Unlisted == 0 {
		return ""
	}
	return fmt.Sprintf("Fixed actions that are judged but not listed (--top): %d.", v.Unlisted)
}

// WriteText writes the findings for a terminal.
func (v Evaluation) WriteText(w io.Writer) error {
	tables := append([]report.Table{v.table()}, metricTables(v.Basis, v.Metrics, v.Policies)...)
	err := report.WriteTables(w, fmt.Sprintf("%s (%s)", v.Name, heading(v.Basis)), tables,
		[]string{v.Verdict, v.BestAction(), v.Personalising(), v.Saving(), v.unlisted(), v.tailText(v.Tail)}, v.Warnings)
	return errors.Join(err, v.writeSlots(w))
}

// Page returns the findings as a page.
func (v Evaluation) Page() report.Page {
	rows, warnings := decisive(v.Decisive, v.Warnings)
	sections := slices.Concat(
		[]report.Section{{Title: "Verdict", Text: v.unlisted(), Table: verdictBesideName(v.table()), Charts: v.comparisonCharts()}},
		metricSections(v.Basis, v.Metrics, v.Policies), v.slotSections(),
		[]report.Section{
			{Title: "How far to trust it", Text: v.Saving(), Warnings: warnings, Charts: append(v.decisiveCharts(), v.evidenceChart())},
			v.tailSection(v.Tail), {Title: "Terms", Terms: v.terms()}, v.method(v.Rows, estimatorTerm(v.Basis)),
		})
	return report.Page{
		Title: "Policies on " + v.shortName(), Subtitle: v.subtitle(v.Basis),
		Answer: slices.Concat([]string{v.Verdict}, rows, []string{v.BestAction(), v.Personalising()}), Sections: sections,
	}
}

func (v Evaluation) terms() (terms []report.Term) {
	for _, p := range v.Policies {
		term := report.Term{Name: judge.Label(p.Name), Meaning: "A bandit algorithm that learns from the log as it goes, scored only on rows that it has not seen."}
		switch kind, _, _ := strings.Cut(p.Name, ":"); kind {
		case analysis.Logged:
			term.Meaning = "What really happened: the mix of actions in the log."
		case "uniform":
			term.Meaning = "An action picked at random each time."
		case "always":
			term = report.Term{Name: "always:ACTION", Meaning: "That one action for everyone."}
		case "target":
			term.Meaning = "Your own policy, as the log's columns give it."
		case "model":
			term.Meaning = "The saved model, which learns nothing more."
		case "default":
			term.Meaning = "It chooses by the context, learns from the log as it goes, and is scored only on rows that it has not seen."
		}
		if !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return slices.Concat([]report.Term{{Name: "Policy", Meaning: "A way to choose an action for each visitor or request."}}, terms, liftTerms(v.Basis), []report.Term{
		{Name: "Effective rows", Meaning: "How many rows of the policy's own play would tell as much as this log."},
		{Name: "Personalising", Meaning: "Choosing by the context, with a model trained on the log, in place of one action for everyone."},
	})
}

func (v Evaluation) comparisonCharts() []report.Chart {
	values := report.Intervals{
		Title: "What each policy would have earned", Caption: "With 95% intervals. The dashed line is " + judge.Title(v.Against) + ".",
		X: report.Axis{Label: measure(v.Basis)},
	}
	var lifts []report.Interval
	for _, p := range v.Policies {
		values.Rows, lifts = append(values.Rows, bar(judge.Label(p.Name), valueOf(p), p.Verdict)), append(lifts, bar(judge.Label(p.Name), p.Interval(), p.Verdict))
		if p.Name == v.Against {
			values.Reference = new(float64(p.Value))
		}
	}
	return []report.Chart{values, liftChart(v.Basis, lifts)}
}

func (v Evaluation) decisiveCharts() []report.Chart {
	chart := report.Intervals{
		Title: "What rests on one row", Caption: "Each lift from the whole log, and below it from all but the row that weighs most.",
		X: report.Axis{Label: "difference in " + measure(v.Basis)}, Reference: new(0.0),
	}
	for _, row := range v.Decisive {
		if i := slices.IndexFunc(v.Policies, func(p judge.Policy) bool { return p.Name == row.Policy }); i >= 0 {
			chart.Rows = append(chart.Rows, bar(judge.Label(row.Policy), v.Policies[i].Interval(), v.Policies[i].Verdict),
				bar("the same without "+v.Place(row.Line), interval(row.Lift, row.LiftLow, row.LiftHigh), ""))
		}
	}
	if chart.Rows == nil {
		return nil
	}
	return []report.Chart{chart}
}

func (v Evaluation) evidenceChart() report.Chart {
	chart := report.Intervals{Title: "Effective rows", Caption: "The fewer a policy has, the less the log says of it.", X: report.Axis{Label: "rows"}}
	for _, p := range v.Policies {
		chart.Rows = append(chart.Rows, bar(judge.Label(p.Name), interval(p.EffectiveRows, 0, p.EffectiveRows), ""))
	}
	return chart
}
