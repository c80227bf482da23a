package cli

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/evaluate"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/stats"
)

var verdictTones = map[stats.Verdict]report.Tone{
	stats.Better: report.Good, stats.Worse: report.Bad, stats.Unknown: report.Unsure,
}

func (v evaluationView) page() report.Page {
	return report.Page{
		Title: "Policies on " + v.log.Name(), Subtitle: v.heading(),
		Sections: []report.Section{
			{Title: "Verdict", Text: v.Verdict, Table: v.table(), Charts: []report.Chart{v.valueChart(), v.liftChart()}},
			{Title: "How far to trust it", Warnings: v.Warnings, Charts: append(v.decisiveCharts(), v.evidenceChart())},
			{Title: "The rewards' tail", Text: v.tailText(), Charts: v.tailCharts()},
		},
	}
}

func chartRow(name string, value, low, high stats.Number, verdict stats.Verdict) report.Interval {
	return report.Interval{Name: name, Value: finite(value), Low: finite(low), High: finite(high), Tone: verdictTones[verdict]}
}

func liftRow(p evaluate.Policy) report.Interval {
	return chartRow(p.Name, p.Lift, p.LiftLow, p.LiftHigh, p.Verdict)
}

func (v evaluationView) valueChart() report.Chart {
	chart := report.Intervals{
		Title: "What each policy would have earned", Caption: "With 95% intervals. The dashed line is the logged policy.",
		X: report.Axis{Label: v.measure()}, Reference: new(finite(v.Policies[0].Value)),
	}
	for _, p := range v.Policies {
		chart.Rows = append(chart.Rows, chartRow(p.Name, p.Value, p.Low, p.High, p.Verdict))
	}
	return chart
}

func (v evaluationView) liftChart() report.Chart {
	chart := report.Intervals{
		Title: "Lift over the logged policy", Caption: "With paired 95% intervals. Green is better, orange is worse, and grey is not enough data.",
		X: report.Axis{Label: "difference in " + v.measure()}, Reference: new(0.0),
	}
	for _, p := range v.Policies {
		chart.Rows = append(chart.Rows, liftRow(p))
	}
	return chart
}

func (v evaluationView) decisiveCharts() []report.Chart {
	if len(v.Decisive) == 0 {
		return nil
	}
	chart := report.Intervals{
		Title: "What rests on one row", Caption: "Each lift from the whole log, and below it from all but the row that weighs most.",
		X: report.Axis{Label: "difference in " + v.measure()}, Reference: new(0.0),
	}
	for _, row := range v.Decisive {
		i := slices.IndexFunc(v.Policies, func(p evaluate.Policy) bool { return p.Name == row.Policy })
		chart.Rows = append(chart.Rows, liftRow(v.Policies[i]), chartRow("without "+v.log.Place(row.Line), row.Lift, row.LiftLow, row.LiftHigh, ""))
	}
	return []report.Chart{chart}
}

func (v evaluationView) evidenceChart() report.Chart {
	chart := report.Intervals{
		Title: "Effective sample size", Caption: "How many rows of the policy's own play would tell as much as this log.",
		X: report.Axis{Label: "rows"},
	}
	for _, p := range v.Policies {
		chart.Rows = append(chart.Rows, chartRow(p.Name, p.EffectiveRows, 0, p.EffectiveRows, ""))
	}
	return chart
}

func (v evaluationView) tailCharts() []report.Chart {
	t := v.Tail
	if len(t.Sizes) < 2 { // as with clicks
		return nil
	}
	sizes := []report.Series{{X: t.Sizes, Y: t.RowShares, NoLine: true}}
	if index := finite(t.Index); !math.IsNaN(index) {
		rarest := t.RowShares[0]
		sizes = append(sizes, report.Series{
			Name: fmt.Sprintf("a power law of index %.1f", index), Reference: true,
			X: []float64{t.FitSize, t.FitSize * math.Pow(t.FitShare/rarest, 1/index)}, Y: []float64{t.FitShare, rarest},
		})
	}
	shareOfRows := report.Axis{Label: "share of rows", Log: true, Percent: true}
	return []report.Chart{
		report.Lines{
			Title: "How often a reward is at least this large", Caption: "A point far to the right of the rest is a reward that the others did not foretell.",
			X: report.Axis{Label: "size of reward", Log: true}, Y: shareOfRows, Series: sizes,
		},
		report.Lines{
			Title: "Where the total comes from", Caption: "The rows are taken from the largest down.",
			X: shareOfRows, Y: report.Axis{Label: "share of the total", Percent: true},
			Series: []report.Series{{X: t.RowShares, Y: t.TotalShares, Points: len(t.RowShares) < 10}},
		},
	}
}
