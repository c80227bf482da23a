package grid

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// probabilityName matches the usual names of the chosen action's probability,
// but not a score such as churn_probability.
var probabilityName = regexp.MustCompile(
	`(?i)^((action|arm|chosen|logged|logging|behaviou?r|assignment|selection|treatment)[_ .-]?)?(prob|proba|probability|propensity([_ .-]?score)?|p[_-]?score)$`)

// usualProbability returns the name of the column that holds the probabilities,
// if no flag has named one.
func usualProbability(h Header, o parse.Options) string {
	const name = "probability"
	if column, err := h.find(name); column >= 0 || err != nil {
		return name
	}
	if i := slices.IndexFunc(h, func(name string) bool { return probabilityName.MatchString(name) && !isSpokenFor(name, o) }); i >= 0 && !o.Rules.Former() {
		return h[i]
	}
	return ""
}

// isSpokenFor reports whether a flag names a column, which then has no role by its name alone.
func isSpokenFor(column string, o parse.Options) bool {
	listed := slices.Concat(o.Context, o.Ignore, o.Categorical, []string{o.Action, o.Reward, o.Probability, o.Variance, o.Cluster, o.Eligible})
	return slices.ContainsFunc(listed, func(name string) bool { return strings.EqualFold(name, column) })
}

// GuessedProbability returns the column that is taken for the probability by
// one of its other usual names, or "".
func (l *Log) GuessedProbability() string { return l.guessed }
