package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/report"
)

// Explanation shows explain's rules.
type Explanation struct {
	*analysis.Explanation
	Source
}

func (v Explanation) table() report.Table {
	table := report.Table{Header: []string{"when", "action", "share", measure(v.Basis), "lift", "95% interval", "verdict"}, Names: []string{"action"}}
	for _, rule := range v.Rules {
		table.Add(rule.Who(), rule.Action, report.Percent(float64(rule.Share)), v.Format.Number(float64(rule.Value)),
			v.Format.Signed(float64(rule.Lift)), v.Format.Range(rule.Interval()), verdictCell(rule.Verdict, rule.Outlook))
		table.Tones = append(table.Tones, tones[rule.Verdict])
	}
	return table
}

func (v Explanation) liftNote() string {
	return fmt.Sprintf("A rule's lift and verdict compare its action with %s, among the rows that the rule covers.", judge.Title(v.Against))
}

// WriteText writes the rules for a terminal.
func (v Explanation) WriteText(w io.Writer) error {
	sentences := []string{v.Verdict, v.liftNote(), v.curveNote(), v.Saving()}
	if len(v.Features) > 0 {
		shares := make([]string, len(v.Features))
		for i, f := range v.Features {
			shares[i] = f.Name + " " + report.Percent(f.Importance)
		}
		sentences = append(sentences, "Importance: "+strings.Join(shares, ", ")+".")
	}
	_, warnings := decisive(v.Decisive, v.Warnings)
	tables := slices.Concat([]report.Table{v.table()}, metricTables(v.Basis, v.Metrics, []judge.Policy{v.Overall}), v.curveTables())
	return report.WriteTables(w, fmt.Sprintf("%s (%s)", v.Name, heading(v.Basis)), tables, sentences, warnings)
}

// Page returns the rules as a page.
func (v Explanation) Page() report.Page {
	answer, lifts := []string{v.Answer}, []report.Interval{}
	for _, rule := range v.Rules {
		lifts = append(lifts, bar(rule.Who()+" → "+rule.Action, rule.Interval(), rule.Verdict))
		if len(v.Features) > 0 {
			answer = append(answer, fmt.Sprintf("When %s (%s of rows), give %s.", rule.Who(), report.Percent(float64(rule.Share)), rule.Action))
		}
	}
	charts := []report.Chart{liftChart(v.Basis, lifts)}
	if len(v.Features) > 0 {
		importances := report.Intervals{Title: "The features that matter", Caption: "Each one's share of the evidence that the rules rest on.", X: report.Axis{Percent: true}}
		for _, f := range v.Features {
			importances.Rows = append(importances.Rows, report.Interval{Name: f.Name, Value: f.Importance, High: f.Importance})
		}
		charts = append(charts, importances)
	}
	sections := []report.Section{{Title: "Rules", Text: v.liftNote(), Table: verdictBesideName(v.table()), Charts: charts}}
	sections = append(sections, metricSections(v.Basis, v.Metrics, []judge.Policy{v.Overall})...)
	sections = append(sections, v.curveSections()...)
	_, warnings := decisive(v.Decisive, v.Warnings)
	if len(warnings) > 0 || v.Saving() != "" {
		sections = append(sections, report.Section{Title: "How far to trust it", Text: v.Saving(), Warnings: warnings})
	}
	terms := slices.Concat([]report.Term{
		{Name: "Rule", Meaning: "A condition on what is known before deciding, and the action to give. Each row meets exactly one rule."},
		{Name: "The logged policy", Meaning: "What really happened: the mix of actions in the log."},
		{Name: "always:ACTION", Meaning: "That one action for everyone."},
	}, liftTerms(v.Basis))
	measured := report.Term{Name: "Measured on", Meaning: report.Count(v.MeasuredRows) + " rows"}
	return report.Page{
		Title: "Who should get what, by " + v.shortName(), Subtitle: v.subtitle(v.Basis), Answer: append(answer, strings.TrimSpace(v.Evidence+" "+v.OnCurve)),
		Sections: append(sections, report.Section{Title: "Terms", Terms: terms}, v.method(v.Rows, measured, estimatorTerm(v.Basis))),
	}
}
