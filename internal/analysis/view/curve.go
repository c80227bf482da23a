package view

import (
	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/report"
)

// hasSpend reports whether the curve climbs through money, and not only through shares.
func (v Explanation) hasSpend() bool { return v.Curve[len(v.Curve)-1].Spend > 0 }

// curveTables shows every other point, and the best. It is empty if there is no curve.
func (v Explanation) curveTables() []report.Table {
	if len(v.Curve) == 0 {
		return nil
	}
	table, format := report.Table{Header: []string{"share of rows", "spend", "gain in all", "95% interval"}}, report.FormatFor(v.Curve[len(v.Curve)-1].Interval())
	for i, p := range v.Curve[1:] {
		if i%2 == 1 || v.Peak != nil && p == v.Peak.Best {
			table.Add(report.Percent(float64(p.Share)), report.Number(float64(p.Spend)), format.Signed(float64(p.Gain)), format.Range(p.Interval()))
		}
	}
	return []report.Table{table}
}

func (v Explanation) curveNote() string {
	if len(v.Curve) == 0 {
		return ""
	}
	return "Each budget goes to the rows that a model expects to gain most, and is measured on rows that it has not seen. Gains are net of costs, over the whole log. " + v.OnCurve
}

func (v Explanation) curveSections() []report.Section {
	if len(v.Curve) == 0 {
		return nil
	}
	chart := report.Lines{Title: "Gain against budget", Caption: "The band is each point's 95% interval.", X: report.Axis{Label: "spend"}, Y: report.Axis{Label: "gain, net of costs"}}
	place := func(p analysis.Point) float64 { return float64(p.Spend) }
	if !v.hasSpend() {
		chart.X, place = report.Axis{Label: "share of rows", Percent: true}, func(p analysis.Point) float64 { return float64(p.Share) }
	}
	var gain report.Series
	for _, p := range v.Curve {
		gain.X, gain.Y = append(gain.X, place(p)), append(gain.Y, float64(p.Gain))
		gain.Low, gain.High = append(gain.Low, float64(p.Low)), append(gain.High, float64(p.High))
	}
	chart.Series = []report.Series{gain, {X: gain.X, Y: make([]float64, len(gain.X)), Reference: true}}
	if v.Peak != nil {
		chart.Marks = []report.Mark{{X: place(v.Peak.Best), Label: "greatest gain"}}
	}
	return []report.Section{{Title: "How much to spend", Text: v.curveNote(), Table: v.curveTables()[0], Charts: []report.Chart{chart}}}
}
