package network

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/kernel"
)

// layer is rows of weights, with what training keeps for each.
type layer struct {
	weights []kernel.Row
	average []kernel.Row // of the recent weights; estimates use these
	squares []kernel.Row // of the recent gradients
	steps   []float32    // that each row has taken

	gradient []kernel.Row
	pending  []bool // whether a row has a gradient
	touched  []uint32
}

// add appends a row of uniform random weights with the given deviation.
func (l *layer) add(seed uint64, deviation float32) {
	var row kernel.Row
	for j := range row {
		row[j] = deviation * float32(math.Sqrt(12)*(float64(feature.Cross(seed, uint64(j))>>11)/(1<<53)-0.5))
	}
	l.weights, l.average, l.squares = append(l.weights, row), append(l.average, row), append(l.squares, kernel.Row{})
	l.steps, l.gradient, l.pending = append(l.steps, 0), append(l.gradient, kernel.Row{}), append(l.pending, false)
}

// accumulate adds value·x to the gradient of each entry's row.
func (l *layer) accumulate(entries []kernel.Entry, x *kernel.Row) {
	kernel.Scatter(l.gradient, entries, x)
	for _, e := range entries {
		if !l.pending[e.Row] {
			l.pending[e.Row], l.touched = true, append(l.touched, e.Row)
		}
	}
}

// step moves the rows that have a gradient, each at the rate and with the weight decay that pace gives.
func (l *layer) step(pace func(row uint32) (rate, decay float32)) {
	for _, i := range l.touched {
		l.steps[i]++
		if l.steps[i] == 1<<20 { // it must go on counting
			l.steps[i] /= 2
		}
		rate, decay := pace(i)
		kernel.Step(&l.weights[i], &l.gradient[i], &l.squares[i], &l.average[i], &kernel.Pace{
			Rate: rate, Keep: 1 - rate*decay, Floor: 1e-8,
			Smoothing: max(smoothing, 1/l.steps[i]),
			Averaging: 1 / (1 + min(l.steps[i]*averagedShare, mostAveraged)),
		})
		l.pending[i] = false
		if int(l.steps[i])%256 == 0 {
			flush(&l.weights[i])
			flush(&l.average[i])
		}
	}
	l.touched = l.touched[:0]
}

// flush zeroes the weights that decay would turn into slow subnormal numbers.
func flush(row *kernel.Row) {
	for j, w := range row {
		if w*w < 1e-20 {
			row[j] = 0
		}
	}
}

func (l *layer) code(c *modelfile.Codec) {
	for _, rows := range []*[]kernel.Row{&l.weights, &l.average, &l.squares} {
		modelfile.Slice(c, rows, func(row *kernel.Row) {
			c.Float32s(row[:])
			c.Require(!c.Reading() || slices.Max(row[:]) < 1e30 && slices.Min(row[:]) > -1e6, "weight")
		})
	}
	modelfile.Slice(c, &l.steps, func(steps *float32) {
		count := int(*steps)
		modelfile.Index(c, &count, 1<<20)
		if c.Reading() {
			*steps = float32(count)
		}
	})
	if n := len(l.weights); c.Reading() && c.Require(len(l.average) == n && len(l.squares) == n && len(l.steps) == n, "size of a layer") {
		l.gradient, l.pending = make([]kernel.Row, n), make([]bool, n)
		for i := range n {
			c.Require(slices.Min(l.squares[i][:]) >= 0 && max(slices.Max(l.weights[i][:]), slices.Max(l.average[i][:])) < 1e6, "weight")
		}
	}
}
