package report

import (
	"math"
	"testing"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

func TestOneFormatForAQuantity(t *testing.T) {
	for want, estimates := range map[string][]stats.Interval{
		"+0.76: 0.48 to 1.06":       {{Mean: 0.7612, Low: 0.4788, High: 1.057}, {Mean: 1.41, Low: 1.07, High: 1.73}},
		"+48,800: 30,600 to 67,600": {{Mean: 48807, Low: 30644, High: 67647}},
		"0.000: -0.011 to 0.010":    {{Mean: -0.0001, Low: -0.011, High: 0.01}, {Mean: 1000, Low: 999.98, High: 1000.02}},
		"–: –":                      {stats.Unbounded(math.NaN())},
	} {
		format := FormatFor(estimates...)
		if got := format.Signed(estimates[0].Mean) + ": " + format.Range(estimates[0]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
