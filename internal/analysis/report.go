package analysis

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

// Basis is what a report or an explanation rests on.
type Basis struct {
	Rows    int `json:"rows"`
	Skipped int `json:"skipped"`
	// Estimator is the one that was used, which is SNIPS if the reward model
	// could not be trusted.
	Estimator ope.Estimator `json:"estimator"`
	Minimize  bool          `json:"minimize"`
	// Against names the policy that lifts are measured from.
	Against string `json:"against"`
}

// Report is the findings, in the shape of `ballast evaluate --json`.
type Report struct {
	Basis
	Policies        []Policy         `json:"policies"` // the logged one first
	Verdict         string           `json:"verdict"`
	BestTwo         *BestTwo         `json:"best_two"`
	Personalisation *Personalisation `json:"personalisation"`
	Tail            stats.Tail       `json:"tail"`
	// Decisive lists the rows that change a conclusion.
	Decisive []DecisiveRow `json:"decisive_rows"`
	Warnings []string      `json:"warnings"`
	// Unlisted counts the fixed actions that Config.Top leaves out of Policies.
	Unlisted int `json:"unlisted_actions"`
	// Unmeasured names the fixed actions that the log says too little about to rank.
	Unmeasured []string `json:"unmeasured_actions"`
	// Slots has each slot's own findings, if the rows are slots of pages.
	Slots []Slot `json:"slots,omitempty"`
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
	Outlook
}

// Outlook says what it would take to get a verdict where there is none.
type Outlook struct {
	// MoreRows would settle it, if the lift is as large as its estimate.
	MoreRows stats.Number `json:"more_rows"`
	// Withheld says that no number of such rows would.
	Withheld bool `json:"withheld"`
}

// Difference is one policy's lift over another, with its 95% interval.
type Difference struct {
	Lift    stats.Number  `json:"lift"`
	Low     stats.Number  `json:"low"`
	High    stats.Number  `json:"high"`
	Verdict stats.Verdict `json:"verdict"`
	Outlook
}

// Interval returns the lift and its ends.
func (d Difference) Interval() stats.Interval {
	return stats.Interval{Mean: float64(d.Lift), Low: float64(d.Low), High: float64(d.High)}
}

func (f *finding) difference() Difference {
	return Difference{
		stats.Number(f.lift.Mean), stats.Number(f.lift.Low), stats.Number(f.lift.High), f.verdict,
		Outlook{stats.Number(f.moreRows()), f.withheld},
	}
}

// settled is a difference that needed no measuring: there is none, or it cannot be told.
func settled(withheld bool) Difference {
	if withheld {
		return (&finding{lift: stats.Unbounded(math.NaN()), verdict: stats.Unknown, withheld: true}).difference()
	}
	return (&finding{verdict: stats.Same}).difference()
}

// BestTwo compares the best of the measured fixed actions with the next.
type BestTwo struct {
	First  string `json:"first"`
	Second string `json:"second"`
	Difference
	rows int
}

// bestTwo returns nil if there are fewer.
func (r *replay) bestTwo(found findings) *BestTwo {
	if len(found.fixed) < 2 || !found.fixed[1].isMeasured() {
		return nil
	}
	first, second := found.fixed[0], found.fixed[1]
	return &BestTwo{first.name, second.name, r.compare(first, second), r.survey.rows}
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
	// Sentence says what changes. It is among the warnings too.
	Sentence string `json:"-"`
}

func (r *replay) basis() Basis {
	return Basis{r.survey.rows, r.log.Skipped(), r.estimator, r.config.Minimize, r.baseline.name}
}

func (r *replay) report(folds *crossFit) *Report {
	found := r.judgeAll()
	report := &Report{Basis: r.basis(), Verdict: r.headline(found), Tail: r.survey.tail.Tail(), Decisive: []DecisiveRow{}, Warnings: []string{}}
	if len(found.fixed) > 0 {
		report.Personalisation = folds.conclude(found)
	}
	report.BestTwo, report.Unmeasured = r.bestTwo(found), found.unmeasured()
	for _, f := range found.all {
		if slices.Index(found.fixed, f) >= r.config.Top && f != found.baseline {
			report.Unlisted++
			continue
		}
		lift := f.difference()
		report.Policies = append(report.Policies, Policy{
			f.name, stats.Number(f.value.Mean), stats.Number(f.value.Low), stats.Number(f.value.High),
			lift.Lift, lift.Low, lift.High, stats.Number(f.result.EffectiveRows), f.verdict, lift.Outlook,
		})
	}
	r.findDecisiveRows(report, found)
	report.Warnings = slices.Concat(r.alarms(), report.Warnings, r.log.Warnings(), r.assumptions(), r.caveats(found), r.doubts(found.all))
	if report.Warnings == nil {
		report.Warnings = []string{}
	}
	return report
}
