package report

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Mark is a vertical line across a chart with a linear horizontal axis, and a
// short label above it. One beyond the chart's edge is drawn on the edge.
type Mark struct {
	X     float64
	Label string
}

// marks are given from left to right.
type marks []Mark

// Plot leaves out a label that would run into the next.
func (m marks) Plot(c draw.Canvas, p *plot.Plot) {
	place, _ := p.Transforms(&c)
	style := p.X.Tick.Label
	style.XAlign, style.YAlign = draw.XCenter, draw.YBottom
	at := func(i int) vg.Length { return min(max(place(m[i].X), c.Min.X), c.Max.X) }
	for i, mark := range m {
		c.StrokeLine2(draw.LineStyle{Color: ink, Width: 0.75, Dashes: []vg.Length{1.5, 2}}, at(i), c.Min.Y, at(i), c.Max.Y)
		if i == len(m)-1 || at(i+1)-at(i) > style.Width(mark.Label)+2 {
			c.FillText(style, vg.Point{X: at(i), Y: c.Max.Y + 2}, printable(mark.Label))
		}
	}
}
