package dashboard

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// maxLayers is how many actions the chart of shares has colours for.
const maxLayers = 8

// draw sets the view's charts, and the colours of its table.
func (v *banditView) draw(period *digest.Period, r request) (err error) {
	figure := func(chart report.Chart, height int) *report.Figure {
		f, failure := report.Draw(chart, r.width, height)
		err = cmp.Or(err, failure)
		return &f
	}
	height := min(max(r.width*2/5, 190), 230)
	if course := period.Course(); len(course.Points) > 1 {
		axis, xs := horizontal(course, r.clock)
		if !math.IsNaN(v.Found.Mean.Mean) {
			v.MeanChart = figure(v.meanChart(course, axis, xs), height)
		}
		if layers := v.layers(); len(layers) > 0 {
			v.ShareChart = figure(v.shareChart(course, axis, xs, layers), height)
			for i, l := range layers {
				for n := range l.rows {
					l.rows[n].Color = v.ShareChart.Legend[i].Color
				}
			}
		}
	}
	if period.Tail.NonZero > 0 {
		v.TailChart = figure(tailChart(period.Tail, v.Measure), height*6/5)
	}
	return err
}

func horizontal(course digest.Course, c clock) (axis report.Axis, xs []float64) {
	first := course.Points[0].Time
	if course.Timed {
		axis.Since = first.In(c.now.Location())
	} else {
		axis.Label = "decisions, in the order of the log"
	}
	for _, p := range course.Points {
		x := p.Ordinal
		if course.Timed {
			x = float64(p.Time.UnixMicro()-first.UnixMicro()) / 1e6
		}
		xs = append(xs, x)
	}
	return axis, xs
}

func (v *banditView) meanChart(course digest.Course, axis report.Axis, xs []float64) report.Lines {
	mean := report.Series{Name: "this bandit, with a 95% band", X: xs}
	for _, p := range course.Points {
		mean.Y, mean.Low, mean.High = append(mean.Y, p.Mean.Mean), append(mean.Low, p.Mean.Low), append(mean.High, p.Mean.High)
	}
	chart := report.Lines{Title: "Mean " + v.Measure + " over time", X: axis, Series: []report.Series{mean}, Marks: marks(v.Changes, axis)}
	if uniform := v.Found.Uniform; uniform.Known() {
		chart.Series = append(chart.Series, report.Series{
			Name: "uniform play, estimated over the period", Reference: true,
			X: []float64{xs[0], xs[len(xs)-1]}, Y: []float64{uniform.Value.Mean, uniform.Value.Mean},
		})
	}
	return chart
}

// layer is a colour in the chart of shares, and the rows of the table that have it.
type layer struct {
	name string
	rows []actionRow
}

// layers returns the most played actions, in an order that keeps their colours
// from changing as they overtake each other.
func (v *banditView) layers() (layers []layer) {
	rows := v.Actions.Rows
	if v.Continuous && len(rows) > 0 {
		return bandLayers(rows)
	}
	for i := range min(len(rows), maxLayers) {
		layers = append(layers, layer{v.labels.of(rows[i].Name), rows[i : i+1]})
	}
	slices.SortFunc(layers, func(a, b layer) int { return a.rows[0].Slot - b.rows[0].Slot })
	return layers
}

func (v *banditView) shareChart(course digest.Course, axis report.Axis, xs []float64, layers []layer) report.Shares {
	decisions := v.Found.Decisions
	chart := report.Shares{Title: "Share of decisions over time", XLabel: axis.Label, Since: axis.Since, X: xs, Marks: marks(v.Changes, axis)}
	rest := report.Part{Name: "others", Rest: true, Shares: slices.Repeat([]float64{1}, len(xs))}
	for _, l := range layers {
		part := report.Part{Name: l.name, Shares: make([]float64, len(xs))}
		for _, row := range l.rows {
			for i, p := range course.Points {
				part.Shares[i] += p.Shares[row.Slot]
				rest.Shares[i] -= p.Shares[row.Slot]
			}
			decisions -= row.Plays
		}
		chart.Parts = append(chart.Parts, part)
	}
	if decisions > 0 {
		chart.Parts = append(chart.Parts, rest)
	}
	return chart
}

func tailChart(tail stats.Tail, measure string) report.Lines {
	counts := make([]float64, len(tail.RowShares))
	for i, share := range tail.RowShares { // the last is that of all but the zeros
		counts[i] = math.Round(share / tail.RowShares[len(counts)-1] * float64(tail.NonZero))
	}
	// What is left of a refunded sum by rounding would stretch the axis for nothing.
	median, _ := slices.BinarySearch(counts, float64(tail.NonZero)/2)
	shown := len(counts)
	for tail.Sizes[shown-1] < 1e-9*tail.Sizes[median] {
		shown--
	}
	return report.Lines{
		Title: "How many " + measure + "s were at least this large",
		X:     report.Axis{Label: "size of " + measure, Log: true}, Y: report.Axis{Log: true},
		Series: []report.Series{{X: tail.Sizes[:shown], Y: counts[:shown], NoLine: true}},
	}
}
