package judge

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// splitAlarms is the share of sound experiments that fail the test of the sample ratio.
const splitAlarms = 0.001

// checkSplit tests whether each action was chosen as often as its logged
// probabilities say. It describes the worst mismatch, if there is one, and returns
// the actions that are only too rare: those may not have been open to every row.
func (e *Evidence) checkSplit() (mismatch string, rare map[int]bool) {
	survey, split := e.Design.Survey, e.Sums.Split
	total, isPlain := survey.Split()
	limit := -distuv.UnitNormal.Quantile(splitAlarms / 2 / float64(max(len(split)-1, 1)))
	worst, rare := limit, map[int]bool{}
	for a, w := range split {
		action, expected, variance, slack := survey.FixedAction(a), w.Offered, w.Variance(), 1e-6*w.Offered
		if isPlain {
			expected, variance = w.Offered/total, max(variance, w.Offered*(1/action.Most-1))
			if math.Abs(action.Most*float64(len(survey.Actions))-total) > 1e-9 { // unequal shares are rounded unequally
				slack += w.Offered * math.Abs(total-1) / action.Most
			}
		}
		z := (math.Abs(w.Played-expected) - slack) / math.Sqrt(variance)
		switch {
		case !(z > limit):
		case w.Played < expected && !isPlain:
			rare[a] = z > limit+1 && !survey.IsAdaptive()
		case z > worst && isPlain:
			worst, mismatch = z, fmt.Sprintf("%.60q has %.2f%% of the traffic where its logged probability is %.4g%%, which is %.1f standard errors out",
				action.Name, 100*w.Played/w.Offered*action.Most, 100*action.Most, z)
		case z > worst:
			worst, mismatch = z, fmt.Sprintf("%.60q was chosen %.3f times as often as its logged probabilities say, which is %.1f standard errors out", action.Name, w.Played/w.Offered, z)
		}
	}
	return mismatch, rare
}

// FindBias names a policy whose estimate by the model is further from its
// model-free one than chance explains, and far enough to matter.
func (e *Evidence) FindBias() (policy string) {
	if mismatch, _ := e.checkSplit(); mismatch != "" || e.Screening.Distrusts() {
		return ""
	}
	const leastUnits = 100
	checks := 0
	for i := range e.Sums.Policies {
		checks += len(e.Sums.Policies[i].Checks)
	}
	for i := range e.Sums.Policies {
		sums := &e.Sums.Policies[i]
		if sums.Own.EffectiveRows() < leastUnits || sums.Own.Units < leastUnits || isLopsided(sums.Own) {
			continue
		}
		for o := range sums.Checks {
			gap, slack := sums.Checks[o].Estimate(stats.SNIPS, 1-falseAlarms/float64(checks)).Lift, e.harmless(sums.Own, o)
			if gap.Low > slack || gap.High < -slack {
				return e.Design.Policies[i].Name
			}
		}
	}
	return ""
}

// harmless is a bias in an outcome's mean that is too small to matter.
func (e *Evidence) harmless(support stats.Support, outcome int) float64 {
	model := e.Design.Models[outcome]
	deviation := model.Unit
	if outcome == 0 && e.Sums.Plain > 0 {
		deviation *= math.Sqrt(min(e.Sums.Adjusted/e.Sums.Plain, 1))
	}
	slack := deviation/math.Sqrt(support.EffectiveRows())/4 + 1e-9*math.Abs(model.Mean)
	if e.Design.Survey.IsAdaptive() { // the model stands in for the weight that was never seen
		slack += 4 * model.Unit * max(0, 1-support.MeanRatio())
	}
	return slack
}

// isLopsided reports whether the importance weights are further from averaging 1
// than chance explains, be the actions drawn by row or by unit.
func isLopsided(s stats.Support) bool {
	const errors = 4
	return s.EffectiveRows() >= stats.MinEffectiveRows && stats.Lopsided(s.MeanRatio(), s.EffectiveRows(), float64(s.Rows)) &&
		math.Abs(s.Ratios-s.Weight) > errors*math.Sqrt(s.Surpluses)
}

// playsAsLogged reports whether the importance weights are all near 1. More
// rows would then settle only a lift that is too small to matter.
func playsAsLogged(s stats.Support) bool {
	return math.Abs(s.MeanRatio()-1) < 0.01 && s.EffectiveRows() > 0.99*float64(s.Rows)
}

// isCandidate reports whether a policy is one that a user might choose. The mix
// of a plain experiment is not, and a live policy is.
func (e *Evidence) isCandidate(p accumulate.Policy) bool {
	if p.Kind == accumulate.Logged {
		_, isPlain := e.Design.Survey.Split()
		return !isPlain && e.Sums.BlindRows == 0 && !e.Design.IsLimited()
	}
	return p.Kind != accumulate.Uniform
}
