package report

import (
	"math"

	"gonum.org/v1/plot"
)

// Intervals is a chart of named values with their intervals, one to a row.
type Intervals struct {
	Title     string
	Caption   string
	X         Axis
	Rows      []Interval
	Reference *float64 // a dashed vertical line; optional
}

// Interval is one row of [Intervals]. Unless Low and High are finite it is a dot.
type Interval struct {
	Name             string
	Value, Low, High float64
	Tone             Tone
}

// Tone colours a result by what it shows. The zero Tone says nothing.
type Tone string

// The tones.
const (
	Bad    Tone = "bad"
	Good   Tone = "good"
	Unsure Tone = "unsure"
)

// Bars is [Intervals] as a page lays it out: each name is text above its bar, so
// that it can wrap and need not be cut. Places are percentages of the width.
type Bars struct {
	Label     string
	Rows      []Bar
	Ticks     []plot.Tick
	Reference []float64 // none or one
}

// Bar is one row of [Bars].
type Bar struct {
	Name  string
	Tone  Tone
	Value []float64 // none or one
	Ends  []float64 // none or two
}

func (c Intervals) figure(size) (Figure, error) {
	axis := plot.Axis{Min: math.Inf(1), Max: math.Inf(-1)}
	var all [][]float64
	// shown places the values if the axis can show them all.
	shown := func(values ...float64) []float64 {
		for i, v := range values {
			var ok bool
			if values[i], ok = c.X.place(v); !ok {
				return nil
			}
		}
		for _, at := range values {
			axis.Min, axis.Max = min(axis.Min, at), max(axis.Max, at)
		}
		all = append(all, values)
		return values
	}
	bars := &Bars{Label: c.X.Label}
	for _, row := range c.Rows {
		bars.Rows = append(bars.Rows, Bar{printable(row.Name), row.Tone, shown(row.Value), shown(row.Low, row.High)})
	}
	if c.Reference != nil {
		bars.Reference = shown(*c.Reference)
	}
	c.X.apply(&axis)
	const margin = 6 // leaves room for the outer labels
	percent := func(at float64) float64 {
		return math.Round(100*(margin+(100-2*margin)*(at-axis.Min)/(axis.Max-axis.Min))) / 100
	}
	for _, values := range all {
		for i, at := range values {
			values[i] = percent(at)
		}
	}
	for _, tick := range thinned(c.X.ticks(axis.Min, axis.Max)) {
		bars.Ticks = append(bars.Ticks, plot.Tick{Value: percent(tick.Value), Label: tick.Label})
	}
	return Figure{Title: c.Title, Caption: c.Caption, Bars: bars}, nil
}

// thinned keeps every other tick, until their labels fit across a phone.
func thinned(ticks []plot.Tick) []plot.Tick {
	const room = 44 // characters
	longest := 0
	for _, tick := range ticks {
		longest = max(longest, len(tick.Label))
	}
	if len(ticks) <= 2 || len(ticks)*(longest+2) <= room {
		return ticks
	}
	var kept []plot.Tick
	for i := 0; i < len(ticks); i += 2 {
		kept = append(kept, ticks[i])
	}
	return thinned(kept)
}
