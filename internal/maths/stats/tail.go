package stats

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"maps"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// MinTailRewards is how many rewards must differ from 0 for an index to mean much.
const MinTailRewards = 50

// Tail describes the sizes of the logged rewards, whatever their sign.
type Tail struct {
	// Index is Hill's estimate of α, where P(size > x) falls like x^−α. Below 2
	// the variance is infinite, and below 1 the mean.
	Index Number `json:"index"`
	// TopShare is the part of the total that is in the largest 1% of the rows.
	TopShare    Number `json:"top_1_percent_share"`
	NonZero     int    `json:"non_zero"`
	Largest     Number `json:"largest"`
	LargestLine int    `json:"largest_line"`

	// The rows' shares that reach each of Sizes, and their shares of the total.
	Sizes, RowShares, TotalShares []float64 `json:"-"`
	// Index is fitted to the sizes above FitSize, which FitShare of the rows have.
	FitSize, FitShare float64 `json:"-"`
}

// TailSketch is a histogram of sizes, with 128 bins to each power of two.
type TailSketch struct {
	bins          map[uint32]*bin
	rows, nonZero int
	total         float64
	largest       float64
	largestLine   int
}

type bin struct{ count, sum float64 }

// Add takes in a reward, and the line by which it is known.
func (s *TailSketch) Add(reward float64, line int) {
	size := math.Abs(reward)
	if s.isLargest(reward, line) {
		s.largest, s.largestLine = reward, line
	}
	s.rows++
	if size == 0 {
		return
	}
	if s.bins == nil {
		s.bins = map[uint32]*bin{}
	}
	key := binOf(size)
	b := s.bins[key]
	if b == nil {
		b = new(bin)
		s.bins[key] = b
	}
	b.count, b.sum = b.count+1, b.sum+size
	s.nonZero, s.total = s.nonZero+1, s.total+size
}

func binOf(size float64) uint32 { return uint32(math.Float64bits(size) >> (52 - 7)) }

// Remove takes out a reward that was added. If it was the largest, the mean size
// in the highest bin that is left stands for that.
func (s *TailSketch) Remove(reward float64) {
	size := math.Abs(reward)
	b := s.bins[binOf(size)]
	if size != 0 && b == nil {
		return
	}
	s.rows--
	if size == 0 {
		return
	}
	s.nonZero, s.total = s.nonZero-1, s.total-size
	b.count, b.sum = b.count-1, b.sum-size
	if b.count == 0 {
		delete(s.bins, binOf(size))
	}
	if binOf(size) != binOf(math.Abs(s.largest)) || b.count > 0 && reward != s.largest {
		return
	}
	s.largest, s.largestLine, s.total = 0, 0, 0 // the total may have been lost in rounding
	for _, key := range slices.Sorted(maps.Keys(s.bins)) {
		s.largest, s.total = s.bins[key].sum/s.bins[key].count, s.total+s.bins[key].sum
	}
}

// NonZero counts the rewards that are not 0.
func (s *TailSketch) NonZero() int { return s.nonZero }

// MeanSize is the mean of the rewards without their signs.
func (s *TailSketch) MeanSize() float64 { return s.total / float64(s.rows) }

// Code writes the sketch, or reads it into an empty one.
func (s *TailSketch) Code(c *modelfile.Codec) {
	c.Int(&s.rows)
	c.Int(&s.nonZero)
	c.Int(&s.largestLine)
	c.Float(&s.total, &s.largest)
	if s.bins == nil && c.Reading() {
		s.bins = map[uint32]*bin{}
	}
	keys := slices.Sorted(maps.Keys(s.bins))
	modelfile.Slice(c, &keys, func(key *uint32) {
		word := uint64(*key)
		c.Uint64(&word)
		if c.Reading() {
			s.bins[uint32(word)] = new(bin)
		}
		b := s.bins[uint32(word)]
		c.Float(&b.count, &b.sum)
	})
}

// Tail describes the rewards so far.
func (s *TailSketch) Tail() Tail {
	t := Tail{Index: Number(math.NaN()), NonZero: s.nonZero, Largest: Number(s.largest), LargestLine: s.largestLine}
	rows := float64(s.rows)
	topRows, hillRows := math.Ceil(rows/100), 2*math.Sqrt(float64(s.nonZero))
	var count, sum, top, logSum float64
	hillDone := s.nonZero < MinTailRewards
	for i, key := range slices.Backward(slices.Sorted(maps.Keys(s.bins))) {
		b := s.bins[key]
		size := b.sum / b.count
		top += size * min(b.count, max(0, topRows-count))
		if !hillDone && count >= hillRows {
			// Rewards with few distinct values, such as ratings, have no tail to fit.
			hillDone = true
			if len(s.bins)-i > 5 {
				t.Index, t.FitSize, t.FitShare = Number(1/(logSum/count-math.Log(size))), size, count/rows
			}
		}
		count, sum, logSum = count+b.count, sum+b.sum, logSum+b.count*math.Log(size)
		if n := len(t.RowShares); n == 0 || i == 0 || count/rows > 1.05*t.RowShares[n-1] {
			t.Sizes, t.RowShares, t.TotalShares = append(t.Sizes, size), append(t.RowShares, count/rows), append(t.TotalShares, sum/s.total)
		}
	}
	t.TopShare = Number(top / s.total)
	return t
}

// Merge takes in the rewards of other.
func (s *TailSketch) Merge(other *TailSketch) {
	if other.rows > 0 && s.isLargest(other.largest, other.largestLine) {
		s.largest, s.largestLine = other.largest, other.largestLine
	}
	if s.bins == nil {
		s.bins = map[uint32]*bin{}
	}
	for key, theirs := range other.bins {
		own := cmp.Or(s.bins[key], new(bin))
		own.count, own.sum = own.count+theirs.count, own.sum+theirs.sum
		s.bins[key] = own
	}
	s.rows, s.nonZero, s.total = s.rows+other.rows, s.nonZero+other.nonZero, s.total+other.total
}

// isLargest gives a tie to the earlier line.
func (s *TailSketch) isLargest(reward float64, line int) bool {
	return s.rows == 0 || math.Abs(reward) > math.Abs(s.largest) || math.Abs(reward) == math.Abs(s.largest) && line < s.largestLine
}

// sentSketch is a TailSketch with its fields exported.
type sentSketch struct {
	Bins                       map[uint32][2]float64
	Rows, NonZero, LargestLine int
	Total, Largest             float64
}

// GobEncode implements gob.GobEncoder.
func (s *TailSketch) GobEncode() ([]byte, error) {
	sent := sentSketch{map[uint32][2]float64{}, s.rows, s.nonZero, s.largestLine, s.total, s.largest}
	for key, b := range s.bins {
		sent.Bins[key] = [2]float64{b.count, b.sum}
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(sent)
	return data.Bytes(), err
}

// GobDecode implements gob.GobDecoder.
func (s *TailSketch) GobDecode(data []byte) error {
	var sent sentSketch
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&sent)
	*s = TailSketch{map[uint32]*bin{}, sent.Rows, sent.NonZero, sent.Total, sent.Largest, sent.LargestLine}
	for key, b := range sent.Bins {
		s.bins[key] = &bin{b[0], b[1]}
	}
	return err
}
