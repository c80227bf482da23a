package evaluate

import (
	"fmt"
	"strings"

	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// assumptions are the warnings on what the numbers take for granted.
func (r *replay) assumptions() (warnings []string) {
	if blind := r.survey.blindRows; blind > 0 {
		rows := "The log has"
		if blind < r.survey.rows {
			rows = fmt.Sprintf("%d rows have", blind)
		}
		warnings = append(warnings, rows+" no probabilities, so this assumes a randomised experiment, in which each action's probability was its observed share"+
			r.shares()+". If the choice depended on the context or on time, the estimates are biased.")
	}
	if len(r.fixed) > r.config.Top && r.config.Top > 0 {
		warnings = append(warnings, fmt.Sprintf("Only the best %d of %d fixed actions are shown (--top). Some are among the best by luck, so their verdicts use a stricter test than their intervals.", r.config.Top, len(r.fixed)))
	}
	if r.unscored > 0 {
		warnings = append(warnings, fmt.Sprintf("The %d least played actions were not scored as fixed policies.", r.unscored))
	}
	if names := r.misleading(); len(names) > 0 && r.needsModel() {
		warnings = append(warnings, "As a guard against bias, the reward model was not shown "+quoteAll(names)+". It sees any feature that --context lists.")
	}
	if r.config.Estimator == ope.DM {
		warnings = append(warnings, "The direct method is only as right as its reward model. Its intervals are stretched to hold those of dr, which corrects the model's error.")
	}
	return warnings
}

// shares lists the observed shares, if they are few and the same in each row.
func (r *replay) shares() string {
	tallies := r.survey.impliedTallies
	if len(tallies) == 0 || len(tallies) > 6 {
		return ""
	}
	shares := make([]string, len(tallies))
	for i, t := range tallies {
		shares[i] = fmt.Sprintf("%s %.1f%%", t.name, 100*t.blindImplied/r.survey.blindImplied)
	}
	return " (" + strings.Join(shares, ", ") + ")"
}

// doubts are the warnings on how far the intervals can be trusted.
func (r *replay) doubts(tail stats.Tail, findings []finding) (warnings []string) {
	if r.survey.rows < stats.MinRows {
		return []string{fmt.Sprintf("With fewer than %d rows there is not enough data for a verdict, and the intervals cannot be trusted.", stats.MinRows)}
	}
	if r.units < stats.MinEffectiveRows {
		return []string{fmt.Sprintf("With fewer than %d clusters there is not enough data for a verdict, and the intervals cannot be trusted.", stats.MinEffectiveRows)}
	}
	warn := func(format string, applies func(finding) bool) {
		var names []string
		for _, f := range findings {
			if applies(f) {
				names = append(names, f.name)
			}
		}
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf(format, listFew(names)))
		}
	}
	warn("The log seldom did what these policies would, so they get no verdict: %s.", finding.isSeldomPlayed)
	warn("The importance weights do not average 1, so there is no verdict on %s. Either the logged probabilities are wrong, or the log never tries some of these choices: the estimates may be biased.",
		finding.isLopsided)
	warn(fmt.Sprintf("Fewer than %d non-zero rewards bear on %%s. With so few, an interval covers the truth less often than it claims.", fewNonZero),
		func(f finding) bool { return f.NonZeroRows < fewNonZero })
	if tail.Index < 2 {
		warnings = append(warnings, fmt.Sprintf("The tail index is about %.1f. Below 2 the variance may be infinite: rewards larger than any in the log may make up much of the mean, and no interval can allow for them.", tail.Index))
	}
	return warnings
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.60q", name)
	}
	return listFew(quoted)
}

func listFew(names []string) string {
	if len(names) > 4 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return strings.Join(names, ", ")
}
