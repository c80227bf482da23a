package evaluate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// fewNonZero is where intervals begin to cover less often than they claim.
const fewNonZero = 100

// finding is an entry's result.
type finding struct {
	entry
	ope.Result
	enough                  bool // data for a verdict
	verdict, verdictWithout stats.Verdict
}

// judge finds an entry's result. An entry that is one of several rivals for a
// place in the report must pass a stricter test, by Bonferroni's rule.
func (r *replay) judge(e entry, rivals int) (finding, error) {
	result, err := e.evaluation.Result(stats.Confidence)
	test := result
	if err == nil && rivals > 1 {
		test, err = e.evaluation.Result(stats.Bonferroni(rivals))
	}
	// An action that never pays is no mystery if others would have paid by now.
	expectedNonZero := result.EffectiveRows * float64(r.survey.tail.NonZero()) / float64(r.survey.rows)
	f := finding{entry: e, Result: result, verdict: stats.Unknown, verdictWithout: stats.Unknown}
	f.enough = result.Rows >= stats.MinRows && r.units >= stats.MinEffectiveRows &&
		max(float64(result.NonZeroRows), expectedNonZero) >= stats.MinNonZero &&
		!f.isSeldomPlayed() && !f.isLopsided()
	if f.enough {
		f.verdict, f.verdictWithout = r.verdictOn(f, test.Lift), r.verdictOn(f, test.Extreme.Without.Lift)
	}
	return f, err
}

func (f finding) isSeldomPlayed() bool {
	return f.EffectiveRows < stats.MinEffectiveRows || f.action != nil && f.action.played < stats.MinEffectiveRows
}

func (f finding) isLopsided() bool {
	return f.EffectiveRows >= stats.MinEffectiveRows && stats.Lopsided(f.MeanRatio, f.EffectiveRows, float64(f.Rows))
}

// playsAsLogged reports whether the importance weights are all near 1. More
// rows would then settle only a lift that is too small to matter.
func (f finding) playsAsLogged() bool {
	return math.Abs(f.MeanRatio-1) < 0.01 && f.EffectiveRows > 0.99*float64(f.Rows)
}

func (r *replay) verdictOn(f finding, lift ope.Interval) stats.Verdict {
	verdict := stats.VerdictOn(stats.Interval(lift), r.survey.tail.MeanSize(), r.config.Minimize)
	if verdict == stats.Unknown && f.playsAsLogged() {
		return stats.Same
	}
	return verdict
}

// byMerit orders findings: those with enough data first, and the best first.
func (r *replay) byMerit(a, b finding) int {
	switch {
	case a.enough && !b.enough:
		return -1
	case b.enough && !a.enough:
		return 1
	case r.config.Minimize:
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(b.Value.Mean, a.Value.Mean), cmp.Compare(a.name, b.name))
}

func (r *replay) judgeAll() ([]finding, error) {
	var findings []finding
	for _, e := range slices.Concat([]entry{r.logged, r.uniform}, r.fixed, r.contenderRows) {
		rivals := 1
		if e.action != nil && len(r.fixed) > r.config.Top {
			rivals = len(r.fixed)
		}
		f, err := r.judge(e, rivals)
		if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	const start = 2
	end := start + len(r.fixed)
	slices.SortFunc(findings[start:end], r.byMerit)
	return slices.Delete(findings, min(start+r.config.Top, end), end), nil
}

// conclude gives the verdict on the whole comparison.
func (r *replay) conclude(findings []finding) string {
	better := slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return f.verdict != stats.Better })
	if len(better) > 0 {
		best := slices.MinFunc(better, r.byMerit)
		verdict := fmt.Sprintf("%s would have done better than the logged policy: a lift of %+.4g for each decision (95%% interval %+.4g to %+.4g).",
			best.name, best.Lift.Mean, best.Lift.Low, best.Lift.High)
		if best.learns && len(r.suspects.Leaks) > 0 {
			verdict += " That holds only if " + quoteAll(r.suspects.Leaks) + " can be known before deciding."
		}
		return verdict
	}
	if !slices.ContainsFunc(findings, func(f finding) bool { return f.verdict == stats.Unknown }) {
		return "None of these policies would have done better than the logged one."
	}
	return "There is not enough data to tell whether any policy would have done better than the logged one."
}
