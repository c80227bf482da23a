package evaluate

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// Report is the findings, in the shape of `ballast evaluate --json`.
type Report struct {
	Rows      int           `json:"rows"`
	Skipped   int           `json:"skipped"`
	Estimator ope.Estimator `json:"estimator"`
	Minimize  bool          `json:"minimize"`
	Policies  []Policy      `json:"policies"` // the logged one first
	Verdict   string        `json:"verdict"`
	Tail      stats.Tail    `json:"tail"`
	// Decisive lists the rows that change a conclusion.
	Decisive []DecisiveRow `json:"decisive_rows"`
	Warnings []string      `json:"warnings"`
}

// Policy is what one policy would have earned, with 95% intervals.
type Policy struct {
	Name          string        `json:"name"`
	Value         stats.Number  `json:"value"`
	Low           stats.Number  `json:"low"`
	High          stats.Number  `json:"high"`
	Lift          stats.Number  `json:"lift"`
	LiftLow       stats.Number  `json:"lift_low"`
	LiftHigh      stats.Number  `json:"lift_high"`
	EffectiveRows stats.Number  `json:"effective_sample_size"`
	Verdict       stats.Verdict `json:"verdict,omitempty"`
}

// DecisiveRow is a row, or the first of a cluster, without which a policy would
// be judged otherwise.
type DecisiveRow struct {
	Line   int    `json:"line"`
	Policy string `json:"policy"`
	// The policy's lift from all the other rows.
	Lift     stats.Number `json:"lift_without"`
	LiftLow  stats.Number `json:"lift_without_low"`
	LiftHigh stats.Number `json:"lift_without_high"`
}

func (r *replay) report() (*Report, error) {
	findings, err := r.judgeAll()
	if err != nil {
		return nil, err
	}
	report := &Report{
		Rows: r.survey.rows, Skipped: r.log.Skipped(), Estimator: r.config.Estimator, Minimize: r.config.Minimize,
		Verdict: r.conclude(findings[1:]), Tail: r.survey.tail.Tail(), Decisive: []DecisiveRow{}, Warnings: []string{},
	}
	findings[0].verdict, findings[0].Lift = "", ope.Interval{}
	for _, f := range findings {
		report.Policies = append(report.Policies, Policy{
			Name: f.name, Value: stats.Number(f.Value.Mean), Low: stats.Number(f.Value.Low), High: stats.Number(f.Value.High),
			Lift: stats.Number(f.Lift.Mean), LiftLow: stats.Number(f.Lift.Low), LiftHigh: stats.Number(f.Lift.High),
			EffectiveRows: stats.Number(f.EffectiveRows), Verdict: f.verdict,
		})
	}
	r.findDecisiveRows(report, findings[1:])
	report.Warnings = append(report.Warnings, slices.Concat(r.log.Warnings(), r.assumptions(), r.doubts(report.Tail, findings))...)
	return report, nil
}
