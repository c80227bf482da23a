package report

import (
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
)

// Axis is the label and scale of one side of a chart.
type Axis struct {
	Label   string
	Log     bool // leaves out values that are not positive
	Percent bool // shows 0.5 as 50%, and on a linear axis reaches 0
	// Since, unless zero, makes the values seconds after it, shown in its zone.
	Since time.Time
}

// place returns where v lies along the axis, and whether it can be shown.
func (a Axis) place(v float64) (float64, bool) {
	if a.Log {
		v = math.Log10(v)
	}
	return v, math.Abs(v) <= 1e300
}

// apply labels and ticks an axis whose range has been set by the data.
func (a Axis) apply(axis *plot.Axis) {
	nearZero := axis.Min < axis.Max/4 // stopping just short of 0 would mislead and gain little
	if !a.Log && a.Since.IsZero() && (a.Percent || nearZero) {
		axis.Min = min(axis.Min, 0)
	}
	switch span, size := axis.Max-axis.Min, max(math.Abs(axis.Min), math.Abs(axis.Max)); {
	case span < 0 || size < 1e-300: // no data, or only zeros
		axis.Min, axis.Max = 0, 1
	case span <= 1e-9*size:
		axis.Min, axis.Max = axis.Min-size/10, axis.Max+size/10
	}
	axis.Label.Text = a.Label
	axis.Tick.Marker = plot.TickerFunc(a.ticks)
}

func (a Axis) ticks(low, high float64) (ticks []plot.Tick) {
	if !a.Since.IsZero() {
		return clockTicks(a.Since, low, high)
	}
	var values []float64
	switch decades := high - low; {
	case !a.Log:
		values = multiples(low, high, roundStep(high-low))
	case decades >= 2.5:
		for _, exponent := range multiples(low, high, max(1, roundStep(decades))) {
			values = append(values, math.Pow(10, exponent))
		}
	case decades >= 0.8:
		for _, exponent := range multiples(low-1, high, 1) {
			decade := math.Pow(10, exponent)
			values = append(values, decade, 2*decade, 5*decade)
		}
	default:
		from, to := math.Pow(10, low), math.Pow(10, high)
		values = multiples(from, to, roundStep(to-from))
	}
	slack := 1e-9 * (high - low)
	for _, v := range values {
		if at, ok := a.place(v); ok && at >= low-slack && at <= high+slack {
			ticks = append(ticks, plot.Tick{Value: min(max(at, low), high), Label: a.format(v)})
		}
	}
	return ticks
}

func (a Axis) format(v float64) string {
	suffix := ""
	if a.Percent {
		v, suffix = 100*v, "%"
	}
	switch size := math.Abs(v); {
	case size >= 1e9 && size < mostPlain:
		v, suffix = v/1e9, "bn"+suffix
	case size >= 1e6 && size < 1e9:
		v, suffix = v/1e6, "M"+suffix
	}
	if size := math.Abs(v); size >= 1000 && size < 1e6 && math.Abs(v-math.Round(v)) < 1e-6 {
		return Count(int(math.Round(v))) + suffix
	}
	if v == 0 {
		return "0" + suffix
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 11, 64), 64) // sheds 0.30000000000000004's tail
	return strconv.FormatFloat(rounded, 'g', -1, 64) + suffix
}

// roundStep returns 1, 2 or 5 times a power of ten that cuts span into about
// five parts.
func roundStep(span float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(span/6.5)))
	for _, factor := range []float64{1, 2, 5} {
		if span/(factor*power) <= 6.5 {
			return factor * power
		}
	}
	return 10 * power
}

func multiples(low, high, step float64) (values []float64) {
	first := math.Ceil(low/step - 1e-9)
	for i := 0.0; i < 20 && first+i <= high/step+1e-9; i++ {
		values = append(values, (first+i)*step)
	}
	return values
}
