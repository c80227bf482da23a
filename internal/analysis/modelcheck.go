package analysis

import (
	"cmp"
	"math"

	"github.com/ballast-bandits/ballast/internal/stats"
)

// modelCheck measures how far the reward model moves a policy's estimate from
// the model-free one. Doubly robust less self-normalised is about
//
//	mean(d) − Σwq / Σw,
//
// which holds no reward. Its mean is 0 whatever the model, however wrong, so
// long as the probabilities are right and the context precedes the action.
type modelCheck struct {
	sample stats.Sample
	open   stats.Sums
}

func (c *modelCheck) add(s *scene, p play) {
	if s.startsUnit && c.open.Count > 0 {
		c.sample.Add(0, c.open)
		c.open = stats.Sums{}
	}
	c.open.Add(cmp.Or(s.Weight, 1), stats.Sums{Term: p.ratio * s.means[s.chosen], Mass: p.ratio, Reward: p.direct, Count: 1})
}

// findModelBias returns the policy whose model-based estimate is furthest from
// its model-free one, if that is more than chance and enough to matter.
func (r *replay) findModelBias() (worst *entry, bias float64) {
	const leastRows = 100
	checks := min(len(r.fixed), pairedActions) + len(r.entries) - len(r.fixed) - 1
	for _, e := range r.entries {
		if e.check == nil {
			continue
		}
		result := resultOf(e.evaluation, stats.Confidence)
		if result.EffectiveRows < leastRows || e.check.sample.Units() < leastRows || isLopsided(result) {
			continue
		}
		slack := (result.Value.High-result.Value.Low)/20 + 1e-9*r.survey.tail.MeanSize()
		if r.survey.isAdaptive() { // the model stands in for the weight that was never seen
			slack += 4 * r.survey.rewards.deviation() * max(0, 1-result.MeanRatio)
		}
		gap := e.check.sample.Plain(1 - falseAlarms/float64(checks)).Lift
		if (gap.Low > slack || gap.High < -slack) && math.Abs(gap.Mean) > math.Abs(bias) {
			worst, bias = e, -gap.Mean
		}
	}
	return worst, bias
}
