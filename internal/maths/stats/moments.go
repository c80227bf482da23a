package stats

import "math"

// Moments are the count and mean of some values, and the sums of the squares
// and cubes of their deviations from that mean. They keep their precision far
// from 0, and merge exactly (Pébay's formulas). The zero value has no values.
type Moments struct{ Count, Mean, Squares, Cubes float64 }

// Add takes in a value.
func (m *Moments) Add(value float64) { m.Merge(Moments{Count: 1, Mean: value}) }

// Merge takes in the values of other.
func (m *Moments) Merge(other Moments) {
	if other.Count == 0 {
		return
	}
	count := m.Count + other.Count
	step := other.Mean - m.Mean
	each := step / count
	between := m.Count * other.Count * each * step
	m.Cubes += other.Cubes + between*each*(m.Count-other.Count) + 3*each*(m.Count*other.Squares-other.Count*m.Squares)
	m.Squares += other.Squares + between
	m.Mean += other.Count * each
	m.Count = count
}

// Variance estimates that of the values' source. It is 0 for fewer than two.
func (m Moments) Variance() float64 { return m.Squares / max(m.Count-1, 1) }

// Deviation is the root of the variance.
func (m Moments) Deviation() float64 { return math.Sqrt(m.Variance()) }

// Skew is the values' skewness, or 0 if that cannot be told.
func (m Moments) Skew() float64 {
	skew := m.Cubes / m.Squares / math.Sqrt(m.Squares/m.Count)
	if math.IsNaN(skew) || math.IsInf(skew, 0) {
		return 0
	}
	return skew
}
