package analysis

import (
	"fmt"
	"strings"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// alarms are the warnings on checks that the log has failed.
func (r *replay) alarms() (warnings []string) {
	const recorded = "If a column was recorded after the decision, or computed from the action or the reward, list it in --ignore."
	unbalanced, outcomes := quoteAll(r.balance.unbalanced), r.balance.likelyOutcomes(r.hidden())
	switch {
	case r.isConfounded():
		warnings = append(warnings, "The action can be predicted from "+unbalanced+", which in a randomised experiment it cannot. The figures may be biased, so every verdict is withheld. "+
			recorded+" If it steered the choice, give each row's probability with --probability, or name it in --strata if the choice was random among rows that share its value.")
	case len(r.balance.unbalanced) > 0:
		warnings = append(warnings, "The action can be predicted from "+unbalanced+" better than the logged probabilities allow. "+
			recorded+" Otherwise the probabilities are wrong, and so may every figure be; or one visitor has many rows, which calls for --cluster.")
	case r.biased != "":
		warnings = append(warnings, fmt.Sprintf("The reward model moves the estimate of %s by %s from the model-free one, which is more than chance explains. %s", r.biased, report.Signed(r.bias), recorded))
	default:
		return nil
	}
	if len(outcomes) > 0 {
		warnings[0] += " Suspect what goes closely with the reward: " + quoteAll(outcomes) + "."
	}
	safeguard := "Nothing that is learned from the context gets a verdict."
	if r.estimator != r.config.Estimator {
		safeguard = fmt.Sprintf("The estimates are by %s, which uses no reward model, and not by %s. %s", r.estimator, r.config.Estimator, safeguard)
	}
	return append(warnings, safeguard)
}

// assumptions are the warnings on what the numbers take for granted.
func (r *replay) assumptions() (warnings []string) {
	if blind := r.survey.blindRows; blind > 0 && !r.isConfounded() {
		rows := "The log has"
		if blind < r.survey.rows {
			rows = fmt.Sprintf("%d rows have", blind)
		}
		warnings = append(warnings, rows+" no probabilities, so this assumes a randomised experiment, in which each action's probability was its observed share"+
			r.shares()+". If the choice depended on time, or on anything else that the context lacks, the estimates are biased.")
	}
	if len(r.balance.sortedBy) > 0 {
		warnings = append(warnings, "The file is sorted by action, and "+quoteAll(r.balance.sortedBy)+" follows that order. If the actions ran one after another, and not side by side, the estimates are biased.")
	}
	for _, t := range r.targets {
		warnings = append(warnings, t.warnings()...)
	}
	if names := r.misleading(); len(names) > 0 && usesModel(r.estimator) {
		warnings = append(warnings, "As a guard against bias, the reward model was not shown "+quoteAll(names)+". It sees any feature that --context lists.")
	}
	if r.estimator == ope.DM {
		warnings = append(warnings, "The direct method is only as right as its reward model. Its intervals are stretched to hold those of dr, which corrects the model's error.")
	}
	return warnings
}

// caveats are the warnings on how to read the table of policies.
func (r *replay) caveats(found findings) (warnings []string) {
	if found.robustLogged {
		warnings = append(warnings, fmt.Sprintf("The plain mean of the logged rewards is %s, but it leans on a very few of them. Every value here, the logged one too, limits their influence. With --estimator dr they count in full.",
			report.Number(resultOf(r.plain, stats.Confidence).Value.Mean)))
	}
	if len(r.fixed) > manyActions {
		warnings = append(warnings, fmt.Sprintf("Of %d fixed actions, some are among the best by luck, so their verdicts use a stricter test than their intervals.", len(r.fixed)))
	}
	if r.unscored > 0 {
		warnings = append(warnings, fmt.Sprintf("The %d least played actions were not scored as fixed policies.", r.unscored))
	}
	return warnings
}

// shares lists the observed shares, if they are few and the same in each row.
func (r *replay) shares() string {
	tallies := r.survey.impliedTallies
	if len(r.config.Strata) > 0 {
		return " among the rows with the same " + quoteAll(r.config.Strata)
	}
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
func (r *replay) doubts(findings []*finding) (warnings []string) {
	if r.survey.rows < stats.MinRows {
		return []string{fmt.Sprintf("With fewer than %d rows there is not enough data for a verdict, and the intervals cannot be trusted.", stats.MinRows)}
	}
	if r.units < stats.MinEffectiveRows {
		return []string{fmt.Sprintf("With fewer than %d clusters there is not enough data for a verdict, and the intervals cannot be trusted.", stats.MinEffectiveRows)}
	}
	warn := func(format string, applies func(*finding) bool) {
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
	warn("The log seldom did what these policies would, so they get no verdict: %s.", (*finding).isSeldomPlayed)
	warn("The importance weights do not average 1, so there is no verdict on %s. Either the logged probabilities are wrong, or the log never tries some of these choices: the estimates may be biased.",
		func(f *finding) bool { return isLopsided(f.result) })
	warn(fmt.Sprintf("Fewer than %d non-zero rewards bear on %%s. With so few, an interval covers the truth less often than it claims.", fewNonZero),
		func(f *finding) bool { return f.result.NonZeroRows < fewNonZero })
	if index := r.survey.tail.Tail().Index; index < 2 {
		warnings = append(warnings, fmt.Sprintf("The tail index is about %.1f. Below 2 the variance may be infinite: rewards larger than any in the log may make up much of the mean, and no interval can allow for them.", index))
	}
	return warnings
}

func quoteAll(names []string) string {
	const most = 10
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%.60q", name)
	}
	return list(quoted, most)
}

func listFew(names []string) string { return list(names, 4) }

func list(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
