package judge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

// maxDecisive bounds the rows that are named, and maxEffects what is said of each.
const maxDecisive, maxEffects = 5, 2

// DecisiveRow is a row, or the first of a cluster, without which a policy would
// be judged otherwise.
type DecisiveRow struct {
	Line   int    `json:"line"`
	Policy string `json:"policy"`
	// The policy's lift from all the other rows.
	Lift     stats.Number `json:"lift_without"`
	LiftLow  stats.Number `json:"lift_without_low"`
	LiftHigh stats.Number `json:"lift_without_high"`
	// Sentence says what changes, once for each line. It is among the warnings too.
	Sentence string `json:"-"`

	shift  float64 // how far it moves the plain lift
	effect string
}

// decisive returns the row that weighs most on a finding, if it changes the
// verdict, or makes up most of a lift that is not negligible and most of its variance.
func (j *Judge) decisive(f *Finding) (row DecisiveRow, ok bool) {
	if !f.Enough || f == j.Baseline || f.Verdict == stats.Same {
		return row, false
	}
	rest, line, share := f.measure.Comparison.WithoutExtreme()
	plain, without := f.measure.Comparison.Estimate(stats.DR, stats.Confidence).Lift.Mean, rest.Estimate(f.measure.Estimator, stats.Confidence).Lift
	row = DecisiveRow{
		Line: line, Policy: f.Name, Lift: stats.Number(without.Mean), LiftLow: stats.Number(without.Low), LiftHigh: stats.Number(without.High),
		shift: math.Abs(plain - rest.Estimate(stats.DR, stats.Confidence).Lift.Mean),
	}
	row.effect = fmt.Sprintf("the lift of %s would be %s (%s) and not %s (%s)",
		Title(f.Name), j.Format.Signed(without.Mean), j.Format.Range(without), j.Format.Signed(f.Lift.Mean), j.Format.Range(f.Lift))
	if verdict := j.verdictOn(f, rest.Estimate(f.measure.Estimator, f.confidence).Lift); verdict != f.Verdict {
		row.effect += fmt.Sprintf(", and its verdict %q", verdict)
		return row, true
	}
	return row, share >= 0.5 && row.shift >= math.Abs(plain)/2 && row.shift >= (f.Value.High-f.Value.Low)/20
}

// Decisive returns the rows that change the conclusion of any of some findings.
func (j *Judge) Decisive(findings []*Finding) []DecisiveRow {
	rows := []DecisiveRow{}
	for _, f := range findings {
		if row, ok := j.decisive(f); ok {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b DecisiveRow) int { return cmp.Compare(b.shift, a.shift) })
	effects := map[int][]string{}
	rows = slices.DeleteFunc(rows, func(row DecisiveRow) bool {
		if effects[row.Line] == nil && len(effects) == maxDecisive {
			return true
		}
		effects[row.Line] = append(effects[row.Line], row.effect)
		return false
	})
	for i, row := range rows {
		if own := effects[row.Line]; own != nil {
			rows[i].Sentence = fmt.Sprintf("%s, changes a conclusion. Without it, %s.", j.Subject(row.Line), strings.Join(own[:min(len(own), maxEffects)], "; "))
			delete(effects, row.Line)
		}
	}
	return rows
}

// Subject names the unit that starts on a line, to begin a sentence.
func (e *Evidence) Subject(line int) string {
	switch tail := e.Sums.Tail.Tail(); {
	case e.Sums.Units < e.Sums.Rows:
		return "One cluster, that of " + e.Place(line)
	case line == tail.LargestLine:
		return fmt.Sprintf("One row, %s (reward %s)", e.Place(line), report.Number(float64(tail.Largest)))
	}
	return "One row, " + e.Place(line)
}
