package view

import (
	"fmt"
	"io"

	"github.com/ballast-bandits/ballast/internal/analysis/plan"
	"github.com/ballast-bandits/ballast/internal/report"
)

// Plan shows the size of a test.
type Plan struct {
	*plan.Plan
	Source
}

func (v Plan) answer() []string {
	length := report.Count(v.Rows) + " rows"
	if v.Days > 0 {
		length += ", or " + report.CountOf(v.Days, "day") + ","
	}
	answer := []string{fmt.Sprintf("A test needs about %s to find a lift of %.4g%% four times in five: %s for each of two actions.", length, 100*v.Lift, report.Count(v.Rows/2))}
	for _, row := range v.Decisive {
		answer = append(answer, row.Sentence)
	}
	saving := "Adjusting for the context saves no traffic here."
	if v.TrafficSaved >= 0.005 {
		saving = fmt.Sprintf("Adjusting for the context saves %.0f%% of the traffic, if the test logs the same columns and all are known before deciding.", min(100*v.TrafficSaved, 99))
	}
	return append(answer, saving, "Fix its length first, and judge it once, at the end: "+v.Command)
}

// warnings leaves out those that the answer has.
func (v Plan) warnings() []string { return v.Warnings[len(v.Decisive):] }

func (v Plan) table() report.Table {
	table := report.Table{Header: []string{"way to size it", "rows"}}
	table.Add("evaluate, which adjusts for the context", report.Count(v.Rows))
	table.Add("plain averages, on this log's tail", report.Count(v.PlainRows))
	table.Add("the same, by the formula for normal rewards", report.Count(v.NormalRows))
	return table
}

func (v Plan) basis() string {
	return fmt.Sprintf("rows: %s, mean: %s", report.Count(v.LogRows), report.Number(v.Mean))
}

// WriteText writes the plan for a terminal.
func (v Plan) WriteText(w io.Writer) error {
	return report.WriteText(w, fmt.Sprintf("%s (%s)", v.Name, v.basis()), v.table(), append(v.answer(), v.tailText(v.Tail)), v.warnings())
}

// Page returns the plan as a page.
func (v Plan) Page() report.Page {
	power := report.Lines{
		Title: "The chance of finding the lift", Caption: "From tests simulated on rewards like the log's.",
		X: report.Axis{Label: "rows in all"}, Y: report.Axis{Percent: true},
		Series: []report.Series{{X: v.Sizes, Y: v.Power}}, Marks: []report.Mark{{X: float64(v.Rows)}},
	}
	terms := []report.Term{
		{Name: "Lift", Meaning: fmt.Sprintf("An improvement in the mean of “%s”, as a share of that mean, which is now %s.", v.Reward, report.Number(v.Mean))},
		{Name: "At 5%", Meaning: "If the two actions are equal, the test says that they differ one time in twenty."},
	}
	return report.Page{
		Title: "How long to test, by " + v.shortName(), Answer: v.answer(),
		Sections: []report.Section{
			{Title: "Size", Warnings: v.warnings(), Table: v.table(), Charts: []report.Chart{power}},
			v.tailSection(v.Tail), {Title: "Terms", Terms: terms}, v.method(v.LogRows),
		},
	}
}
