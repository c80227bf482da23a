package report

import (
	"fmt"
	"html/template"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A chart is drawn small, so that its text can be read at a phone's width.
const chartWidth, chartHeight vg.Length = 290, 200

var (
	ink   = color.NRGBA{R: 0x4a, G: 0x55, B: 0x65, A: 0xff}
	rule  = color.NRGBA{R: 0xb8, G: 0xc0, B: 0xcc, A: 0xff}
	faint = color.NRGBA{R: 0xe9, G: 0xec, B: 0xf0, A: 0xff}

	// The first six are Okabe and Ito's, which colour-blind readers can tell apart.
	strokes = []uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x6a4c93, 0x8c6d31, 0x99a832, 0x882255}
	// Paler colours suit large areas, and are not taken for the curves'.
	fills = []uint32{0x77aadd, 0xee8866, 0x44bb99, 0xeedd88, 0xb39ddb, 0xffaabb, 0x99ddff, 0xaaaa00}

	dashes = []vg.Length{4, 3}
)

// hue returns a palette's i-th colour, going round if it must.
func hue(palette []uint32, i int) color.NRGBA {
	rgb := palette[i%len(palette)]
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 0xff}
}

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// newPlot returns an empty plot in the page's style.
func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil // the page may be dark
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Padding = 0
		axis.Color, axis.Tick.Color = rule, rule
		axis.Tick.Length = 3
		axis.Label.Padding = 5
		for _, style := range []*draw.TextStyle{&axis.Label.TextStyle, &axis.Tick.Label} {
			style.Font.Variant, style.Font.Size, style.Color = "Sans", 9.5, ink
		}
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = faint, faint
	grid.Horizontal.Width, grid.Vertical.Width = 0.75, 0.75
	p.Add(grid)
	return p
}

func stroke(points plotter.XYs, c color.Color, width vg.Length) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: width}}
}

func dots(points plotter.XYs, c color.Color, radius vg.Length) *plotter.Scatter {
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: c, Radius: radius, Shape: draw.CircleGlyph{}}}
}

// area fills between two curves, both given from left to right.
func area(lower, upper plotter.XYs, c color.Color) *plotter.Polygon {
	outline := append(plotter.XYs{}, lower...)
	for i := range upper {
		outline = append(outline, upper[len(upper)-1-i])
	}
	return &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: c, LineStyle: draw.LineStyle{Color: color.Transparent}}
}

// render returns the plot as an svg element.
func render(p *plot.Plot, width, height vg.Length) (template.HTML, error) {
	canvas := vgsvg.New(width, height)
	p.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -4))
	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(document.String(), "<svg")
	return template.HTML("<svg" + element), nil //nolint:gosec // vgsvg escapes the text that it draws
}
