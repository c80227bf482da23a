package linear

import (
	"math"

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
	root := make([]float64, d*d) // H^(−½)
	for k, axis := range axes.Vectors {
		for i, v := range axis {
			linalg.AddScaled(root[i*d:], v/math.Sqrt(axes.Values[k]), axis)
		}
	}
	threshold := math.Sqrt(o.Moment/math.Log(2*float64(o.Horizon)/o.Delta)) / o.Sigma
	theta := make([]float64, d)
	for i := range d {
		row, sum := root[i*d:(i+1)*d], 0.0
		for j := range m.samples {
			s := &m.samples[j]
			// A sample of weight k is k equal terms, kept or dropped together.
			if term := linalg.Dot(s.X, row) * s.Y; math.Abs(term) <= threshold*o.Sigma*o.Sigma {
				sum += term / (s.Sigma * s.Sigma)
			}
		}
		linalg.AddScaled(theta, sum, row)
	}
	return theta, nil
}

// truncatedRadius is TOFU's radius for a finite second moment, without the
// ridge term.
func (m *Model) truncatedRadius() float64 {
	d, o := m.dimension(), &m.options
	return 4 * math.Sqrt(d*o.Moment*math.Log(2*d*float64(o.Horizon)/o.Delta)) / o.Sigma
}
