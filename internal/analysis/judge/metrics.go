package judge

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// estimateMetric returns a policy's figures for a metric, and whether they are
// good for a verdict. Catoni's mean has no part in them, nor a model on its own.
func (j *Judge) estimateMetric(f *Finding, m, comparisons int) (e stats.Estimate, enough bool) {
	e = f.sums.Metrics[m].Estimate(stats.DR, stats.Bonferroni(comparisons))
	if f == j.Baseline || max(-e.Lift.Low, e.Lift.High) <= 1e-12*math.Abs(e.Value.Mean) {
		e.Lift, e.Relative = stats.Interval{}, stats.Interval{}
	}
	// A metric needs so many values that are not 0, to be expected in the smaller group.
	share := min(f.measure.Own.EffectiveRows(), f.measure.Baseline.EffectiveRows()) / float64(j.Sums.Rows)
	isScarce := func(outcome int) bool { return share*float64(j.Sums.NonZero[outcome]) < stats.MinNonZero }
	return e, f.Enough && !slices.ContainsFunc(j.Design.Metrics[m].Of, isScarce)
}

// lowerIsBetter goes by a metric's guardrail, or else by the reward.
func (j *Judge) lowerIsBetter(m int) bool {
	for _, g := range j.Guardrails {
		if j.Design.MetricOf(g.Metric) == m {
			return g.AtMost
		}
	}
	return j.Design.Minimize
}

// metricsOf judges a policy's metrics, allowing for their number and its rivals'.
func (j *Judge) metricsOf(f *Finding) map[string]Metric {
	metrics := map[string]Metric{}
	for m, own := range j.Design.Metrics {
		e, _ := j.estimateMetric(f, m, 1)
		found := Metric{Value: stats.Number(e.Value.Mean), Lifts: liftsOf(e.Lift, e.Relative), Verdict: stats.Unknown}
		switch strict, enough := j.estimateMetric(f, m, f.rivals*len(j.Design.Metrics)); {
		case f == j.Baseline:
			found.Verdict = ""
		case enough:
			found.Verdict = stats.VerdictOn(strict.Lift, 0, j.lowerIsBetter(m))
		}
		metrics[own.String()] = found
	}
	return metrics
}

// guardrailsOf judges a policy's guardrails. All must hold for it to be
// recommended, so their number adds no risk to that. It does to calling one broken.
func (j *Judge) guardrailsOf(f *Finding) (guardrails []Guardrail) {
	for _, g := range j.Guardrails {
		m := j.Design.MetricOf(g.Metric)
		judge := func(comparisons int) metric.Status {
			if e, enough := j.estimateMetric(f, m, comparisons); enough {
				return g.Judge(e.Lift, e.Relative)
			}
			return metric.Unknown
		}
		status := judge(f.rivals)
		if status == metric.Broken {
			status = judge(f.rivals * len(j.Guardrails))
		}
		guardrails = append(guardrails, Guardrail{j.Design.Metrics[m].String(), g.String(), status})
	}
	return guardrails
}

// obstacle returns the worst of a policy's guardrails that do not hold, or nil.
func (j *Judge) obstacle(f *Finding) *Guardrail {
	guardrails := j.guardrailsOf(f)
	for _, status := range []metric.Status{metric.Broken, metric.Unknown} {
		if i := slices.IndexFunc(guardrails, func(g Guardrail) bool { return g.Status == status }); i >= 0 {
			return &guardrails[i]
		}
	}
	return nil
}

// winners returns the candidates that beat the baseline, the best first. What
// was learned is harder to run than any other, so it
// comes after one that it does not beat.
func (j *Judge) winners() []*Finding {
	winners := slices.DeleteFunc(slices.Clone(j.all), func(f *Finding) bool { return f.Verdict != stats.Better || !j.isCandidate(f.Policy) })
	slices.SortStableFunc(winners, j.byMerit)
	for i, f := range slices.Backward(winners) {
		if f.Kind != accumulate.Learner {
			continue
		}
		for k := i; k+1 < len(winners) && winners[k+1].Kind != accumulate.Learner && j.compare(f, winners[k+1]).Verdict != stats.Better; k++ {
			winners[k], winners[k+1] = winners[k+1], f
		}
	}
	return winners
}

// recommended returns the first of the winners whose guardrails all hold, or nil.
func (j *Judge) recommended(winners []*Finding) *Finding {
	if i := slices.IndexFunc(winners, func(f *Finding) bool { return j.obstacle(f) == nil }); i >= 0 {
		return winners[i]
	}
	return nil
}
