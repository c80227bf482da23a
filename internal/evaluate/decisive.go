package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/stats"
)

// findDecisiveRows reports each row that changes a verdict, or that makes up
// most of a lift that is not negligible, and most of its variance.
func (r *replay) findDecisiveRows(report *Report, findings []finding) {
	shift := func(f finding) float64 { return math.Abs(f.Extreme.PlainLift - f.Extreme.PlainLiftWithout) }
	byShift := slices.SortedStableFunc(slices.Values(findings), func(a, b finding) int { return cmp.Compare(shift(b), shift(a)) })
	var lines []int
	effects := map[int][]string{}
	for _, f := range byShift {
		x := f.Extreme
		effect := fmt.Sprintf("the verdict on %s would be %q and not %q", f.name, f.verdictWithout, f.verdict)
		if f.verdictWithout == f.verdict {
			if !f.enough || f.verdict == stats.Same || x.Share < 0.5 || shift(f) < math.Abs(x.PlainLift)/2 || shift(f) < (f.Value.High-f.Value.Low)/20 {
				continue
			}
			effect = fmt.Sprintf("the lift of %s by a plain average would be %+.4g and not %+.4g", f.name, x.PlainLiftWithout, x.PlainLift)
		}
		if effects[x.ID] == nil {
			lines = append(lines, x.ID)
		}
		effects[x.ID] = append(effects[x.ID], effect)
		rest := x.Without.Lift
		report.Decisive = append(report.Decisive, DecisiveRow{x.ID, f.name, stats.Number(rest.Mean), stats.Number(rest.Low), stats.Number(rest.High)})
	}
	for _, line := range lines {
		subject := "One row, " + r.log.Place(line)
		switch {
		case r.survey.clustered:
			subject = "One cluster, that of " + r.log.Place(line)
		case line == report.Tail.LargestLine:
			subject += fmt.Sprintf(" (reward %v)", report.Tail.Largest)
		}
		effects := effects[line][:min(len(effects[line]), 3)]
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s, changes a conclusion. Without it, %s.", subject, strings.Join(effects, "; ")))
	}
}
