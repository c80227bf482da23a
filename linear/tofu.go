package linear

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/kernel"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// fitTruncated is TOFU's estimate (Shao, Yu, King and Lyu, 2018). Ridge
// regression is θ = H^(−½) Σ H^(−½)φy; this drops from each coordinate of the
// sum the terms above a threshold. Rewards and features are in units of σ.
func (m *Model) fitTruncated() ([]float64, error) {
	d, o := len(m.theta), &m.options
	axes, err := m.axes()
	if err != nil {
		return nil, err
	}
	n := kernel.Pad(d)
	root := make([]float64, n*n) // H^(−½)
	for k, axis := range axes.Vectors {
		for i, v := range axis {
			linalg.AddScaled(root[i*n:], v/math.Sqrt(axes.Values[k]), axis)
		}
	}
	// A sample of weight k is k equal terms, kept or dropped together.
	limit := math.Sqrt(o.Moment/math.Log(2*float64(o.Horizon)/o.Delta)) * o.Sigma
	x, column, sums := make([]float64, n), make([]float64, n), make([]float64, n)
	for j := range m.samples {
		s := &m.samples[j]
		clear(x[copy(x, s.X):])
		kernel.MulVec(column, root, x)
		weight := 1 / (s.Sigma * s.Sigma)
		for i, v := range column[:d] {
			if term := v * s.Y; math.Abs(term) <= limit {
				sums[i] += term * weight
			}
		}
	}
	kernel.MulVec(column, root, sums)
	return column[:d], nil
}

// truncatedRadius is TOFU's radius for a finite second moment, without the
// ridge term.
func (m *Model) truncatedRadius() float64 {
	d, o := m.dimension(), &m.options
	return 4 * math.Sqrt(d*o.Moment*math.Log(2*d*float64(o.Horizon)/o.Delta)) / o.Sigma
}
