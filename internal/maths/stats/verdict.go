package stats

import "math"

// Verdict is how a policy compares with another.
type Verdict string

// The verdicts.
const (
	Better  Verdict = "better"
	Worse   Verdict = "worse"
	Same    Verdict = "the same"
	Unknown Verdict = "not enough data to tell"
)

// A verdict needs so many rows, effective rows and non-zero rewards. With fewer,
// an interval would rest on a variance that is unknown.
const (
	MinRows          = 100
	MinEffectiveRows = 30
	MinNonZero       = 10
)

// VerdictOn judges a lift, where rewards are of about the given size.
func VerdictOn(lift Interval, size float64, minimize bool) Verdict {
	tolerance := 1e-12 * size // less is rounding, and not a difference
	switch {
	case max(-lift.Low, lift.High) <= tolerance:
		return Same
	case !(lift.Low > tolerance || lift.High < -tolerance):
		return Unknown
	case lift.Low > 0 != minimize:
		return Better
	}
	return Worse
}

// Bonferroni returns the confidence at which so many intervals must each hold,
// for all of them to hold at once with the usual [Confidence].
func Bonferroni(intervals int) float64 { return 1 - (1-Confidence)/float64(max(intervals, 1)) }

// Lopsided reports whether importance weights are further from averaging 1
// than chance explains.
func Lopsided(meanRatio, effectiveRows, rows float64) bool {
	// The weights' relative variance is rows/effective − 1.
	standardError := max(meanRatio, 1) * math.Sqrt(max(0, 1/effectiveRows-1/rows))
	return math.Abs(meanRatio-1) > max(0.1, 4*standardError)
}
