package event

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const (
	maxMetrics    = 32 // of one decision
	maxMetricName = 64 // characters
	// operators join the names in a list of metrics, a ratio or a guardrail.
	operators = ",/<>="
)

// CheckMetrics refuses metrics that could not be summed, or named in an analysis.
func CheckMetrics(metrics map[string]float64) error {
	if len(metrics) == 0 {
		return nil
	}
	if len(metrics) > maxMetrics {
		return fmt.Errorf("there are %d metrics, more than the limit of %d", len(metrics), maxMetrics)
	}
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		switch value := metrics[name]; {
		case name == "" || utf8.RuneCountInString(name) > maxMetricName || !utf8.ValidString(name) || name != strings.TrimSpace(name) ||
			strings.ContainsAny(name, operators) || strings.ContainsFunc(name, unicode.IsControl):
			return fmt.Errorf("%.100q cannot be a metric's name: use 1 to %d characters, with none of %q and no space at either end",
				name, maxMetricName, operators)
		case !(math.Abs(value) <= feature.MaxMagnitude):
			return fmt.Errorf("metric %q is %v: it must be at most %g in size", name, value, feature.MaxMagnitude)
		}
	}
	return nil
}

// AddMetrics returns the sums of two sets of metrics, and changes neither.
func AddMetrics(x, y map[string]float64) map[string]float64 {
	if len(y) == 0 {
		return x
	}
	sums := make(map[string]float64, len(y))
	maps.Copy(sums, x)
	for name, value := range y {
		sums[name] += value
	}
	return sums
}
