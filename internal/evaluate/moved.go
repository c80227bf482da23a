package evaluate

import (
	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// Names from package stats, by which the digest and the dashboard know them.
type (
	Verdict    = stats.Verdict
	Tail       = stats.Tail
	TailSketch = stats.TailSketch
)

const (
	Better, Worse, Unknown                = stats.Better, stats.Worse, stats.Unknown
	Confidence                            = stats.Confidence
	MinRows, MinEffectiveRows, MinNonZero = stats.MinRows, stats.MinEffectiveRows, stats.MinNonZero
)

var Lopsided = stats.Lopsided

func VerdictOn(lift ope.Interval, size float64, minimize bool) Verdict {
	return stats.VerdictOn(stats.Interval(lift), size, minimize)
}
