package view

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/stats"
)

// Evaluation shows evaluate's findings.
type Evaluation struct {
	*analysis.Report
	Source
}

func valueOf(p analysis.Policy) stats.Interval { return interval(p.Value, p.Low, p.High) }
func liftOf(p analysis.Policy) stats.Interval  { return interval(p.Lift, p.LiftLow, p.LiftHigh) }

// table calls each policy by what name makes of it.
func (v Evaluation) table(name func(string) string) report.Table {
	table := report.Table{Header: []string{"policy", measure(v.Basis), "95% interval", "lift", "95% interval", "effective rows", "verdict"}}
	for _, p := range v.Policies {
		figures := report.Estimates(valueOf(p), liftOf(p))
		if p.Name == v.Against {
			figures[2], figures[3] = "", ""
		}
		rows := report.Count(int(math.Round(float64(p.EffectiveRows))))
		table.Add(slices.Concat([]string{name(p.Name)}, figures, []string{rows, verdictCell(p.Verdict, p.Outlook)})...)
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
	err := report.WriteText(w, fmt.Sprintf("%s (%s)", v.Name, heading(v.Basis)), v.table(func(name string) string { return name }),
		[]string{v.Verdict, v.BestAction(), v.Personalisation.Sentence(), v.unlisted(), v.tailText(v.Tail)}, v.Warnings)
	return errors.Join(err, v.writeSlots(w))
}

// label keeps "default" from reading as the control group.
func label(policy string) string {
	if policy == "default" {
		return "default (Ballast's learner)"
	}
	return policy
}

// Page returns the findings as a page.
func (v Evaluation) Page() report.Page {
	answer := []string{v.Verdict, v.BestAction(), v.Personalisation.Sentence()}
	if rest, ok := strings.CutPrefix(v.Verdict, "default "); ok {
		answer[0] = "Ballast's learner, which chooses by the context, " + rest
	}
	answer[0] = strings.Replace(answer[0], "the lead of default ", "the lead of Ballast's learner ", 1)
	var decisive []string
	for _, row := range v.Decisive {
		if row.Sentence != "" {
			decisive = append(decisive, row.Sentence)
		}
	}
	trust := report.Section{
		Title: "How far to trust it", Charts: append(v.decisiveCharts(), v.evidenceChart()),
		Warnings: slices.DeleteFunc(slices.Clone(v.Warnings), func(w string) bool { return slices.Contains(decisive, w) }),
	}
	return report.Page{
		Title: "Policies on " + v.shortName(), Subtitle: v.subtitle(v.Basis), Answer: answer,
		Sections: v.withSlots([]report.Section{
			{Title: "Verdict", Text: v.unlisted(), Warnings: decisive, Table: verdictBesideName(v.table(label)), Charts: v.comparisonCharts()},
			trust, v.tailSection(v.Tail), {Title: "Terms", Terms: v.terms()}, v.method(v.Rows, estimatorTerm(v.Basis)),
		}),
	}
}

func (v Evaluation) terms() (terms []report.Term) {
	for _, p := range v.Policies {
		term := report.Term{Name: p.Name, Meaning: "A bandit algorithm that learns from the log as it goes, scored only on rows that it has not seen."}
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
			term.Meaning = "Ballast's own learner, and not a control group. It chooses by the context, learns from the log as it goes, and is scored only on rows that it has not seen."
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
		Title: "What each policy would have earned", Caption: "With 95% intervals. The dashed line is " + analysis.Title(v.Against) + ".",
		X: report.Axis{Label: measure(v.Basis)},
	}
	var lifts []report.Interval
	for _, p := range v.Policies {
		values.Rows, lifts = append(values.Rows, bar(label(p.Name), valueOf(p), p.Verdict)), append(lifts, bar(label(p.Name), liftOf(p), p.Verdict))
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
		if i := slices.IndexFunc(v.Policies, func(p analysis.Policy) bool { return p.Name == row.Policy }); i >= 0 {
			chart.Rows = append(chart.Rows, bar(label(row.Policy), liftOf(v.Policies[i]), v.Policies[i].Verdict),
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
		chart.Rows = append(chart.Rows, bar(label(p.Name), interval(p.EffectiveRows, 0, p.EffectiveRows), ""))
	}
	return chart
}
