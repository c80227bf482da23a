package report

import (
	"cmp"
	"fmt"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a chart of curves. A point that its axes cannot show, such as NaN,
// is left out.
type Lines struct {
	Title   string
	Caption string
	X, Y    Axis
	Series  []Series
	Marks   []Mark
	// SeeThrough is for curves that may coincide. Each after the first has dashes of
	// its own and wider rings for its points, so that those beneath it show.
	SeeThrough bool
}

// Series is one curve.
type Series struct {
	Name      string // in the legend, unless empty
	X, Y      []float64
	Low, High []float64 // a band round the curve; optional
	Points    bool      // marks each point
	NoLine    bool      // marks each point and does not join them
	Reference bool      // grey and dashed, for a bound or a slope to compare with
}

func (c Lines) figure(size size) (Figure, error) {
	f, p := Figure{Title: c.Title, Caption: c.Caption}, newPlot()
	var curves []plot.Plotter // drawn over every band
	hues := 0
	for _, s := range c.Series {
		if len(s.Y) != len(s.X) || len(s.Low) != len(s.High) || len(s.Low) != 0 && len(s.Low) != len(s.X) {
			return f, fmt.Errorf("series %q has slices of different lengths", s.Name)
		}
		shade := ink
		if !s.Reference {
			shade = hue(strokes, hues)
			hues++
		}
		if s.Name != "" {
			f.Legend = append(f.Legend, LegendEntry{s.Name, hex(shade), s.Reference})
		}
		if lower, upper := c.points(s.X, s.Low), c.points(s.X, s.High); len(lower) > 0 && len(upper) > 0 {
			wash := shade
			wash.A = 0x28
			p.Add(area(lower, upper, wash))
		}
		points, layer := c.points(s.X, s.Y), vg.Length(0)
		if c.SeeThrough && !s.Reference && !s.NoLine {
			layer = vg.Length(hues - 1)
		}
		if len(points) > 1 && !s.NoLine {
			line := stroke(points, shade, 1.6)
			if s.Reference {
				line.Width, line.Dashes = 1, dashes
			} else if layer > 0 {
				line.Dashes = []vg.Length{max(9-1.5*layer, 2), 3 + 2*layer}
			}
			curves = append(curves, line)
		}
		if s.Points || s.NoLine || len(points) == 1 {
			spots := dots(points, shade, 2.2+0.9*layer)
			if layer > 0 {
				spots.Shape = draw.RingGlyph{}
			}
			curves = append(curves, spots)
		}
	}
	p.Add(curves...)
	c.X.apply(&p.X)
	c.Y.apply(&p.Y)
	p.Y.Max += (p.Y.Max - p.Y.Min) / 30
	p.Add(marks(c.Marks))
	var err error
	f.SVG, err = render(p, size.width, cmp.Or(size.height, chartHeight))
	return f, err
}

func (c Lines) points(xs, ys []float64) (points plotter.XYs) {
	for i := range ys {
		x, showX := c.X.place(xs[i])
		y, showY := c.Y.place(ys[i])
		if showX && showY {
			points = append(points, plotter.XY{X: x, Y: y})
		}
	}
	return points
}

// Shares is a chart of the parts of a whole, stacked from the bottom up.
type Shares struct {
	Title   string
	Caption string
	XLabel  string
	Since   time.Time // as in [Axis]
	X       []float64
	Parts   []Part
	Marks   []Mark
}

// Part is one layer of [Shares].
type Part struct {
	Name   string
	Shares []float64 // from 0 to 1, one for each X
	Rest   bool      // grey, for all that has no layer of its own
}

func (c Shares) figure(size size) (Figure, error) {
	f, p := Figure{Title: c.Title, Caption: c.Caption}, newPlot()
	lower := make(plotter.XYs, len(c.X))
	for i, x := range c.X {
		lower[i].X = x
	}
	for i, part := range c.Parts {
		if len(part.Shares) != len(c.X) {
			return f, fmt.Errorf("part %q has %d shares for %d points", part.Name, len(part.Shares), len(c.X))
		}
		upper := append(plotter.XYs{}, lower...)
		for j, share := range part.Shares {
			upper[j].Y += share
		}
		shade := hue(fills, i)
		if part.Rest {
			shade = rule
		}
		if len(c.X) > 0 {
			p.Add(area(lower, upper, shade))
		}
		f.Legend = append(f.Legend, LegendEntry{Name: part.Name, Color: hex(shade)})
		lower = upper
	}
	p.Y.Min, p.Y.Max = 0, 1
	p.Add(marks(c.Marks))
	Axis{Label: c.XLabel, Since: c.Since}.apply(&p.X)
	Axis{Percent: true}.apply(&p.Y)
	var err error
	f.SVG, err = render(p, size.width, cmp.Or(size.height, 0.75*chartHeight))
	return f, err
}
