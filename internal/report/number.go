package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// missing stands for a number that does not exist.
const missing = "–"

// Numbers are written out in full from the first of these sizes up to the second.
const leastPlain, mostPlain = 1e-6, 1e13

// Number formats v to four significant digits, or as a whole number from 1,000
// on. NaN and infinity are a dash.
func Number(v float64) string {
	return format(v, lastPlace(v, 4), isExtreme(math.Abs(v)))
}

// Signed is [Number] with a plus sign before what is positive.
func Signed(v float64) string {
	if v > 0 && !math.IsInf(v, 0) {
		return "+" + Number(v)
	}
	return Number(v)
}

func isExtreme(size float64) bool { return size >= mostPlain || size < leastPlain }

// lastPlace returns the power of ten of v's last significant digit.
func lastPlace(v float64, digits int) int {
	_, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', digits-1, 64), "e")
	first, _ := strconv.Atoi(exponent) // 0 if v is not finite
	return first - digits + 1
}

// format writes v down to the digit for 10^place.
func format(v float64, place int, scientific bool) string {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return missing
	case v == 0:
		return "0"
	case scientific:
		return fmt.Sprintf("%.*e", min(max(lastPlace(v, 4)+3-place, 1), 15), v)
	}
	whole, fraction, found := strings.Cut(strconv.FormatFloat(v, 'f', max(-place, 0), 64), ".")
	if found {
		return grouped(whole) + "." + fraction
	}
	return grouped(whole)
}

func grouped(digits string) string {
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count formats n with commas between the thousands.
func Count(n int) string { return grouped(strconv.Itoa(n)) }

// Estimates formats the estimates that share a row of a table: for each, its
// mean and then its range. All have one notation, and each has the digits to
// tell its ends apart, and from 0.
func Estimates(estimates ...stats.Interval) (cells []string) {
	largest := 0.0
	for _, e := range estimates {
		largest = max(largest, sizeOf(e))
	}
	for _, e := range estimates {
		place := lastPlace(sizeOf(e), 4)
		if e.Bounded() && e.High > e.Low {
			place = min(place, lastPlace(e.High-e.Low, 2))
			for _, end := range []float64{e.Low, e.High} {
				if end != 0 {
					place = max(min(place, lastPlace(end, 1)), place-3)
				}
			}
		} else if other := estimates[len(estimates)-1].Mean; other != 0 && !math.IsNaN(other) {
			place = min(place, lastPlace(other, 2)) // a constant is shown as finely as its lift
		}
		scientific, span := isExtreme(largest), missing
		if e.Bounded() {
			span = format(e.Low, place, scientific) + " to " + format(e.High, place, scientific)
		}
		cells = append(cells, format(e.Mean, place, scientific), span)
	}
	return cells
}

func sizeOf(e stats.Interval) (size float64) {
	for _, v := range []float64{e.Mean, e.Low, e.High} {
		if math.Abs(v) < math.Inf(1) {
			size = max(size, math.Abs(v))
		}
	}
	return size
}

// Format writes all the figures of one quantity alike, wherever they stand.
type Format struct {
	// Place is the power of ten of the last digit.
	Place      int
	Scientific bool
}

// FormatFor suits a format to some estimates of one quantity. It gives the largest
// three digits at least, and the width of a typical interval two.
func FormatFor(estimates ...stats.Interval) Format {
	var widths []float64
	largest := 0.0
	for _, e := range estimates {
		largest = max(largest, sizeOf(stats.Unbounded(e.Mean)))
		if e.Bounded() && e.High > e.Low {
			widths = append(widths, e.High-e.Low)
		}
	}
	f := Format{lastPlace(largest, 3), largest > 0 && isExtreme(largest)}
	if len(widths) > 0 {
		slices.Sort(widths)
		f.Place = max(min(f.Place, lastPlace(widths[(len(widths)-1)/2], 2)), f.Place-10)
	}
	return f
}

// Number formats v. NaN and infinity are a dash.
func (f Format) Number(v float64) string {
	if unit := math.Pow10(f.Place); f.Place > 0 && !f.Scientific {
		v = math.Round(v/unit) * unit
	}
	text := format(v, f.Place, f.Scientific)
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

// Signed is Number with a plus sign before what is positive.
func (f Format) Signed(v float64) string {
	if v > 0 && !math.IsInf(v, 0) {
		return "+" + f.Number(v)
	}
	return f.Number(v)
}

// Range formats an interval's ends. It is a dash unless both are finite.
func (f Format) Range(i stats.Interval) string {
	if !i.Bounded() {
		return missing
	}
	return f.Number(i.Low) + " to " + f.Number(i.High)
}

// SignedPercent formats a change, such as 0.125, as "+12.5%".
func SignedPercent(share float64) string {
	if !(math.Abs(share) < mostPlain) {
		return missing
	}
	return Format{Place: -1}.Signed(100*share) + "%"
}

// Range formats an interval. It is a dash unless both ends are finite.
func Range(low, high float64) string {
	return Estimates(stats.Interval{Mean: math.NaN(), Low: low, High: high})[1]
}

// Percent formats a share, such as 0.125, as "12.5%". NaN is a dash.
func Percent(share float64) string {
	if math.IsNaN(share) {
		return missing
	}
	return strconv.FormatFloat(100*share, 'f', 1, 64) + "%"
}
