package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/stats"
)

// maxDecisive bounds the rows that are named.
const maxDecisive = 5

// shift is how far its most extreme row moves a policy's plain lift.
func (f *finding) shift() float64 {
	return math.Abs(f.result.Extreme.PlainLift - f.result.Extreme.PlainLiftWithout)
}

// effectOfExtreme says what changes without the most extreme row, if that
// changes the verdict, or makes up most of a lift that is not negligible and
// most of its variance.
func (f *finding) effectOfExtreme() string {
	x := f.result.Extreme
	switch {
	case f.verdictWithout != f.verdict:
		return fmt.Sprintf("the verdict on %s would be %q and not %q", f.name, f.verdictWithout, f.verdict)
	case !f.enough || f.verdict == stats.Same || x.Share < 0.5 || f.shift() < math.Abs(x.PlainLift)/2 || f.shift() < (f.value.High-f.value.Low)/20:
		return ""
	}
	return fmt.Sprintf("the lift of %s by a plain average would be %s and not %s", f.name, report.Signed(x.PlainLiftWithout), report.Signed(x.PlainLift))
}

// findDecisiveRows reports the rows that change a conclusion.
func (r *replay) findDecisiveRows(to *Report, found findings) {
	var lines []int
	effects := map[int][]string{}
	for _, f := range slices.SortedStableFunc(slices.Values(found.all), func(a, b *finding) int { return cmp.Compare(b.shift(), a.shift()) }) {
		line, effect := f.result.Extreme.ID, f.effectOfExtreme()
		if f == found.baseline || effect == "" || effects[line] == nil && len(lines) == maxDecisive {
			continue
		}
		if effects[line] == nil {
			lines = append(lines, line)
		}
		effects[line] = append(effects[line], effect)
		rest := f.result.Extreme.Without.Lift
		to.Decisive = append(to.Decisive, DecisiveRow{Line: line, Policy: f.name, Lift: stats.Number(rest.Mean), LiftLow: stats.Number(rest.Low), LiftHigh: stats.Number(rest.High)})
	}
	for _, line := range lines {
		subject := "One row, " + r.log.Place(line)
		switch {
		case r.survey.clustered:
			subject = "One cluster, that of " + r.log.Place(line)
		case line == to.Tail.LargestLine:
			subject += fmt.Sprintf(" (reward %v)", to.Tail.Largest)
		}
		sentence := fmt.Sprintf("%s, changes a conclusion. Without it, %s.", subject, strings.Join(effects[line][:min(len(effects[line]), 3)], "; "))
		to.Warnings = append(to.Warnings, sentence)
		to.Decisive[slices.IndexFunc(to.Decisive, func(row DecisiveRow) bool { return row.Line == line })].Sentence = sentence
	}
}
