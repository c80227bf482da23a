package view

import (
	"fmt"
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

func (s Source) tailText(t stats.Tail) string {
	var tail string
	switch index := float64(t.Index); {
	case t.NonZero == 0:
		return "Every reward is 0."
	case t.NonZero < stats.MinTailRewards:
		tail = "Too few rewards differ from 0 for a tail index"
	case !(index < 1000):
		tail = "The largest rewards are much alike, so there is no long tail"
	case index < 2:
		tail = fmt.Sprintf("The tail is very heavy, with index %.1f", index)
	case index < 4:
		tail = fmt.Sprintf("The tail is heavy, with index %.1f", index)
	default:
		tail = fmt.Sprintf("The tail is not heavy, with index %.1f", index)
	}
	return fmt.Sprintf("%s. The top 1%% of rows hold %s of the total; the largest is %s, on %s.",
		tail, report.Percent(float64(t.TopShare)), report.Number(float64(t.Largest)), s.Place(t.LargestLine))
}

func (s Source) tailSection(t stats.Tail) report.Section {
	section := report.Section{Title: "The rewards' tail", Text: s.tailText(t)}
	if len(t.Sizes) < 2 || !(t.Index < 1000) && t.NonZero >= stats.MinTailRewards { // as with clicks
		return section
	}
	sizes := []report.Series{{X: t.Sizes, Y: t.RowShares, NoLine: true}}
	if index := float64(t.Index); !math.IsNaN(index) {
		rarest := t.RowShares[0]
		sizes = append(sizes, report.Series{
			Name: fmt.Sprintf("a power law of index %.1f", index), Reference: true,
			X: []float64{t.FitSize, t.FitSize * math.Pow(t.FitShare/rarest, 1/index)}, Y: []float64{t.FitShare, rarest},
		})
		section.Text += " The lower the index, the more of the mean lies in rare, huge rewards."
	}
	shareOfRows := report.Axis{Label: "share of rows", Log: true, Percent: true}
	section.Charts = []report.Chart{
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
	return section
}
