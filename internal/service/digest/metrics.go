package digest

import (
	"maps"
	"slices"
)

// MaxMetrics is how many metrics have sums.
const MaxMetrics = 32

// metricNames gives the first metrics that it meets their places in lists of sums.
type metricNames []string

// values lists a decision's metrics by their places. Missing ones are zero.
func (n *metricNames) values(metrics map[string]float64) (values []float64) {
	if len(metrics) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		if len(*n) < MaxMetrics && !slices.Contains(*n, name) {
			*n = append(*n, name)
		}
	}
	for _, name := range *n {
		values = append(values, metrics[name])
	}
	return values
}

// addScaled returns sums with a multiple of some values added.
func addScaled(sums []float64, scale float64, values []float64) []float64 {
	sums = grown(sums, len(values))
	for i, value := range values {
		sums[i] += scale * value
	}
	return sums
}

// grown pads sums with zeros to at least a length.
func grown(sums []float64, length int) []float64 {
	if length > len(sums) {
		return append(sums, make([]float64, length-len(sums))...)
	}
	return sums
}

// at is zero past the end of sums.
func at(sums []float64, i int) float64 {
	if i < len(sums) {
		return sums[i]
	}
	return 0
}
