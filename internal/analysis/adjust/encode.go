package adjust

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/binning"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

const (
	// maxSlots bounds a linear model's coefficients. Only the trees see the rest.
	maxSlots = 500
	// treeRanges is about how many ranges of a number the trees tell apart.
	treeRanges = 32
	// furthest bounds a standardised number, so that its square is finite.
	furthest = 1e6
)

// Encoder turns a context into what the models read.
type Encoder struct {
	Scheme  *binning.Scheme
	Columns []column
	Slots   int // of a linear model, of which 0 is the intercept's
}

// column says where a column of the scheme goes.
type column struct {
	// Slot is the first of its slots, or 0 if it has none. A number has one for
	// being missing and one for its value, and any other column one for each bin.
	Slot    int
	Ordered bool
	// Merged is how many neighbouring bins are one to the trees, which see Bins.
	Merged, Bins int
	// Knee is the size below which the logarithm is nearly straight.
	Knee     float64
	Raw, Log standard
}

type standard struct{ Mean, Deviation float64 }

func standardOf(m stats.Moments) standard { return standard{m.Mean, cmp.Or(m.Deviation(), 1)} }

func (s standard) of(v float64) float32 {
	return float32(min(max((v-s.Mean)/s.Deviation, -furthest), furthest))
}

func (c *column) log(v float64) float64 { return math.Copysign(math.Log(1+math.Abs(v)/c.Knee), v) }

// Input is an encoded context. Each column sets one slot, to a value on its own
// scale and on that of its logarithm.
type Input struct {
	bins     []uint8
	slots    []uint16
	raw, log []float32
}

// NewEncoder suits an encoder to a random sample of contexts, less the named features.
func NewEncoder(sample []*feature.Set, without []string) *Encoder {
	e := &Encoder{Scheme: binning.Fit(sample, without), Slots: 1}
	width := len(e.Scheme.Columns)
	numbers, bins, values := make([][]float64, width), make([]uint8, width), make([]float64, width)
	for _, context := range sample {
		e.Scheme.Read(context, bins, values)
		for c, bin := range bins {
			if bin > 0 {
				numbers[c] = append(numbers[c], values[c])
			}
		}
	}
	for i := range e.Scheme.Columns {
		binned := &e.Scheme.Columns[i]
		c, slots := column{Ordered: binned.Ordered(), Merged: 1, Bins: binned.Bins()}, binned.Bins()
		if c.Ordered {
			c.Merged, slots = (c.Bins+treeRanges-2)/treeRanges, 2
			c.Bins = c.merge(c.Bins-1) + 1
			c.standardise(numbers[i])
		}
		if e.Slots+slots <= maxSlots {
			c.Slot, e.Slots = e.Slots, e.Slots+slots
		}
		e.Columns = append(e.Columns, c)
	}
	return e
}

func (c *column) merge(bin int) int { return (bin + c.Merged - 1) / c.Merged }

func (c *column) standardise(numbers []float64) {
	var sizes []float64
	for _, v := range numbers {
		if v != 0 {
			sizes = append(sizes, math.Abs(v))
		}
	}
	slices.Sort(sizes)
	c.Knee = 1
	if len(sizes) > 0 {
		c.Knee = max(sizes[len(sizes)/2]/4, 1e-100)
	}
	var raw, log stats.Moments
	for _, v := range numbers {
		raw.Add(v)
		log.Add(c.log(v))
	}
	c.Raw, c.Log = standardOf(raw), standardOf(log)
}

// Encode overwrites an input, whose zero value is ready.
func (e *Encoder) Encode(context *feature.Set, in *Input) {
	width := len(e.Columns)
	if len(in.bins) != width {
		*in = Input{make([]uint8, width), make([]uint16, width), make([]float32, width), make([]float32, width)}
	}
	var values [binning.MaxColumns]float64
	e.Scheme.Read(context, in.bins, values[:width])
	for i, bin := range in.bins {
		switch c := &e.Columns[i]; {
		case c.Slot == 0:
			in.slots[i], in.raw[i], in.log[i] = 0, 0, 0
		case c.Ordered && bin > 0:
			in.slots[i], in.raw[i], in.log[i] = uint16(c.Slot+1), c.Raw.of(values[i]), c.Log.of(c.log(values[i]))
		default:
			in.slots[i], in.raw[i], in.log[i] = uint16(c.Slot+int(bin)), 1, 1
		}
		in.bins[i] = uint8(e.Columns[i].merge(int(bin)))
	}
}
