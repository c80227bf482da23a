// Package amount lays out the steps of a range, and groups them in bands.
//
// A policy chooses among the bands, of which there are about as many however
// fine the steps are. Their edges are multiples of a round width, so ranges of
// a similar size share bands, and what was learned of them. The bands' ids are
// part of the model format.
package amount

import (
	"errors"
	"fmt"
	"math"
	"sort"
	"strconv"
)

const (
	// Feature is the name under which an action carries its amount.
	Feature = "amount"

	defaultSteps = 100
	maxSteps     = 1e9
	maxWidths    = 20 // in a range, which then touches at most one more band

	// digits of the range's larger end are kept in an amount, so that three
	// steps of 0.1 make 0.3.
	digits = 14
	// slack keeps a quotient that should be whole from being rounded down.
	slack = 1e-6
)

// Band is a run of neighbouring steps.
type Band struct {
	ID          string // such as "10 to 12.5", or the amount if it has only one
	First, Size int
}

// Grid is the amounts from Low up to High, Step apart.
type Grid struct {
	Low, High, Step float64
	Size            int // how many amounts there are
	Bands           []Band

	decimals int
}

// New checks a range. A step of 0 stands for a hundredth of it.
func New(low, high, step float64) (*Grid, error) {
	size, span := max(math.Abs(low), math.Abs(high)), high-low
	switch {
	case !(size <= 1e100):
		return nil, fmt.Errorf("the range is %v to %v: both ends must be finite and at most 1e100 in size", low, high)
	case !(low < high):
		return nil, fmt.Errorf("the range is %v to %v: high must be above low", low, high)
	case step == 0:
		step = span / defaultSteps
	case !(step > 0 && step <= span*(1+slack)):
		return nil, fmt.Errorf("the range's step is %v: it must be above 0, and at most high minus low", step)
	}
	if span/step > maxSteps*(1+slack) {
		return nil, fmt.Errorf("the range has %.3g steps, more than the limit of %.0e", span/step, maxSteps)
	}
	if step < max(size/maxSteps, 1e-100)*(1-slack) {
		return nil, errors.New("the range's step is too fine: it must be at least a billionth of either end, and 1e-100")
	}
	g := &Grid{Low: low, High: high, Step: step, Size: int(span/step+slack) + 1}
	g.decimals = digits - 1 - int(math.Floor(math.Log10(size)))
	g.group(roundWidth(span / maxWidths))
	return g, nil
}

// roundWidth returns the least of 1, 1.5, 2, 2.5, 3, 4, 5 and 7.5 times a
// power of ten that reaches least.
func roundWidth(least float64) float64 {
	unit := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, factor := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 7.5} {
		if factor*unit >= least*(1-slack) {
			return factor * unit
		}
	}
	return 10 * unit
}

func (g *Grid) group(width float64) {
	if g.Step >= width*(1-slack) {
		for step := range g.Size {
			g.Bands = append(g.Bands, Band{text(g.Amount(step)), step, 1})
		}
		return
	}
	for first := 0; first < g.Size; {
		cell := math.Floor((g.Amount(first) + slack*g.Step) / width)
		from, to := g.round(cell*width), g.round((cell+1)*width)
		next := min(max(int(math.Ceil((to-g.Low)/g.Step-slack)), first+1), g.Size)
		id := text(from) + " to " + text(to)
		if next == first+1 {
			id = text(g.Amount(first))
		}
		g.Bands = append(g.Bands, Band{id, first, next - first})
		first = next
	}
}

func text(amount float64) string {
	if size := math.Abs(amount); size >= 1e15 || size < 1e-6 {
		return strconv.FormatFloat(amount, 'g', -1, 64)
	}
	return strconv.FormatFloat(amount, 'f', -1, 64)
}

func (g *Grid) round(amount float64) float64 {
	if g.decimals < 0 {
		unit := math.Pow10(-g.decimals)
		return math.Round(amount/unit)*unit + 0
	}
	scale := math.Pow10(g.decimals)
	return math.Round(amount*scale)/scale + 0 // never a negative zero
}

// Amount returns the amount at a step, from 0.
func (g *Grid) Amount(step int) float64 {
	return min(max(g.round(g.Low+float64(step)*g.Step), g.Low), g.High)
}

// Middle returns the mean of a band's amounts.
func (g *Grid) Middle(b Band) float64 { return (g.Amount(b.First) + g.Amount(b.First+b.Size-1)) / 2 }

// Locate returns the step that is nearest to an amount, and its band's position.
func (g *Grid) Locate(amount float64) (step, band int, err error) {
	if !(amount >= g.Low && amount <= g.High) {
		return 0, 0, fmt.Errorf("amount is %v: it must be in the range, from %v to %v", amount, g.Low, g.High)
	}
	step = min(int(math.Round((amount-g.Low)/g.Step)), g.Size-1)
	return step, sort.Search(len(g.Bands), func(i int) bool { return g.Bands[i].First > step }) - 1, nil
}

// Holds reports whether an amount is one of the steps.
func (g *Grid) Holds(amount float64) bool {
	step, _, err := g.Locate(amount)
	return err == nil && g.Amount(step) == amount
}

// Probability returns the band's, given that of one of its amounts. Where they
// were not equally likely, it still gives the right inverse weight for a policy
// that plays them alike.
func (b Band) Probability(ofOne float64) (float64, error) {
	if p := ofOne * float64(b.Size); p <= 1+slack {
		return min(p, 1), nil
	}
	return 0, fmt.Errorf(`"probability" is too high for one of the %d amounts from %s: give the bands' "probabilities", or a coarser step`, b.Size, b.ID)
}

// Pick returns the step of the band on which u, uniform in [0, 1), falls.
func (b Band) Pick(u float64) int { return b.First + min(int(u*float64(b.Size)), b.Size-1) }
