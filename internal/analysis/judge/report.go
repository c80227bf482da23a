package judge

import (
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

// Basis is what a report or an explanation rests on.
type Basis struct {
	Rows int `json:"rows"`
	// Units counts the clusters, and the rows that stand alone.
	Units   int `json:"units"`
	Skipped int `json:"skipped"`
	// Estimator is the one that was used, which is SNIPS if the reward model
	// could not be trusted.
	Estimator stats.Estimator `json:"estimator"`
	Minimize  bool            `json:"minimize"`
	// Against names the policy that lifts are measured from.
	Against string `json:"against"`
	// TrafficSaved is the share of rows that adjusting for the context has saved.
	TrafficSaved stats.Number `json:"traffic_saved"`
	// Format suits the reward.
	Format report.Format `json:"-"`
	// Net says that rewards are net of the actions' costs.
	Net bool `json:"net_of_costs,omitempty"`
}

// Report is the findings, in the shape of `ballast evaluate --json`.
type Report struct {
	Basis
	Policies []Policy `json:"policies"` // the logged one first
	Verdict  string   `json:"verdict"`
	// Recommended names the best policy that beats the baseline and whose
	// guardrails all hold, and TotalGain is its lift over all the log's decisions.
	Recommended     *string          `json:"recommended"`
	TotalGain       *Total           `json:"total_gain"`
	BestTwo         *BestTwo         `json:"best_two"`
	Personalisation *Personalisation `json:"personalisation"`
	Tail            stats.Tail       `json:"tail"`
	// Decisive lists the rows that change a conclusion.
	Decisive []DecisiveRow `json:"decisive_rows"`
	Warnings []string      `json:"warnings"`
	// Unlisted counts the fixed actions that are left out of Policies.
	Unlisted int `json:"unlisted_actions"`
	// Unmeasured names the fixed actions that the log says too little about to rank.
	Unmeasured []string `json:"unmeasured_actions"`
	// Slots has each slot's own findings, if the rows are slots of slates.
	Slots []Slot `json:"slots,omitempty"`
	// Metrics names the policies' metrics, in the user's order.
	Metrics []string `json:"-"`
}

// Policy is what one policy would have earned, with 95% intervals.
type Policy struct {
	Name  string       `json:"name"`
	Value stats.Number `json:"value"`
	Low   stats.Number `json:"low"`
	High  stats.Number `json:"high"`
	Lifts
	EffectiveRows stats.Number  `json:"effective_sample_size"`
	Verdict       stats.Verdict `json:"verdict,omitempty"`
	Outlook
	Metrics    map[string]Metric `json:"metrics,omitempty"`
	Guardrails []Guardrail       `json:"guardrails,omitempty"`
	// SampleRows is how many rows its figures come from, if not from all.
	SampleRows int `json:"sample_rows,omitempty"`
}

// Lifts are a lift over the baseline, and that as a share of the baseline's size.
type Lifts struct {
	Lift         stats.Number `json:"lift"`
	LiftLow      stats.Number `json:"lift_low"`
	LiftHigh     stats.Number `json:"lift_high"`
	RelativeLift stats.Number `json:"relative_lift"`
	RelativeLow  stats.Number `json:"relative_low"`
	RelativeHigh stats.Number `json:"relative_high"`
}

func liftsOf(lift, relative stats.Interval) Lifts {
	return Lifts{
		stats.Number(lift.Mean), stats.Number(lift.Low), stats.Number(lift.High),
		stats.Number(relative.Mean), stats.Number(relative.Low), stats.Number(relative.High),
	}
}

// Interval returns the lift and its ends.
func (l Lifts) Interval() stats.Interval {
	return stats.Interval{Mean: float64(l.Lift), Low: float64(l.LiftLow), High: float64(l.LiftHigh)}
}

// Metric is what a policy would have done to a further outcome.
type Metric struct {
	Value stats.Number `json:"value"`
	Lifts
	Verdict stats.Verdict `json:"verdict,omitempty"`
}

// Guardrail says whether a policy keeps within a bound on a metric's lift.
type Guardrail struct {
	Metric string        `json:"metric"`
	Rule   string        `json:"rule"`
	Status metric.Status `json:"status"`
}

// Total is a lift summed over the log's decisions, with its 95% interval.
type Total struct {
	Gain stats.Number `json:"gain"`
	Low  stats.Number `json:"low"`
	High stats.Number `json:"high"`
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

// Difference is the finding's lift and verdict.
func (f *Finding) Difference() Difference {
	return Difference{stats.Number(f.Lift.Mean), stats.Number(f.Lift.Low), stats.Number(f.Lift.High), f.Verdict, Outlook{stats.Number(f.moreRows()), f.Withheld}}
}

// BestTwo compares the best of the measured fixed actions with the next.
type BestTwo struct {
	First  string `json:"first"`
	Second string `json:"second"`
	Difference
}

// Personalisation compares a policy that chooses for each context with the best
// single action. Lift is the first's.
type Personalisation struct {
	BestFixed string `json:"best_fixed"`
	Difference
}

// Slot is the findings on one slot of a slate, from its rows alone.
type Slot struct {
	Slot     int      `json:"slot"` // as the log numbers it
	Rows     int      `json:"rows"`
	Policies []Policy `json:"policies"`
	Verdict  string   `json:"verdict"`
	Warnings []string `json:"warnings"` // those that the whole log does not have
}

// Basis says what the findings rest on.
func (j *Judge) Basis() Basis {
	b := Basis{j.Sums.Rows, j.Sums.Units, j.Skipped, j.Design.Estimator, j.Design.Minimize, j.Baseline.Name, 0, j.Format, false}
	b.Net = j.Design.Spending != nil && slices.Max(j.Design.Spending.Costs) > 0
	if j.Design.Estimator.UsesModel() && len(j.Design.Encoder.Columns) > 0 && j.Sums.Plain > 0 {
		b.TrafficSaved = stats.Number(max(1-j.Sums.Adjusted/j.Sums.Plain, 0))
	}
	return b
}

// TotalOf sums a lift over all the log's decisions.
func (j *Judge) TotalOf(lift stats.Interval) *Total {
	all := j.Sums.Weight
	return &Total{stats.Number(all * lift.Mean), stats.Number(all * lift.Low), stats.Number(all * lift.High)}
}

// Report gives the findings, with so many of the best fixed actions. The log
// calls its first slot firstPlace.
func (j *Judge) Report(top, firstPlace int) *Report {
	r := &Report{
		Basis: j.Basis(), Metrics: j.MetricNames(), Tail: j.Sums.Tail.Tail(),
		BestTwo: j.BestTwo(), Personalisation: j.personalisation(), Unmeasured: j.Unmeasured(),
	}
	winners := j.winners()
	best := j.recommended(winners)
	if best != nil {
		r.Recommended, r.TotalGain = &best.Name, j.TotalOf(best.Lift)
	}
	r.Verdict, r.Policies = j.headline(winners, best), j.policies(top, best)
	r.Unlisted = len(j.all) - len(r.Policies)
	r.Decisive = j.Decisive(slices.DeleteFunc(slices.Clone(j.all), func(f *Finding) bool { return !j.isCandidate(f.Policy) }))
	r.Warnings = j.Warnings(r.Decisive, j.caveats(), j.all)
	for _, number := range slices.Sorted(maps.Keys(j.Sums.Slots)) {
		slot := j.slot(j.Sums.Slots[number], top)
		slot.Slot, slot.Warnings = number+firstPlace, slices.DeleteFunc(slot.Warnings, func(w string) bool { return slices.Contains(r.Warnings, w) })
		r.Slots = append(r.Slots, slot)
	}
	return r
}

func (j *Judge) policies(top int, recommended *Finding) (policies []Policy) {
	for _, f := range j.all {
		if f.Kind == accumulate.Fixed && slices.Index(j.Fixed, f) >= top && f != j.Baseline && f != recommended {
			continue
		}
		p := j.PolicyOf(f)
		if rows := f.measure.Own.Rows; rows < j.Sums.Rows {
			p.SampleRows = rows
		}
		policies = append(policies, p)
	}
	return policies
}

// PolicyOf reports a finding of [Judge.WeighPolicy].
func (j *Judge) PolicyOf(f *Finding) Policy {
	return Policy{
		Name: f.Name, Value: stats.Number(f.Value.Mean), Low: stats.Number(f.Value.Low), High: stats.Number(f.Value.High),
		Lifts: liftsOf(f.Lift, f.Relative), EffectiveRows: stats.Number(f.measure.Own.EffectiveRows()), Verdict: f.Verdict,
		Outlook: f.Difference().Outlook, Metrics: j.metricsOf(f), Guardrails: j.guardrailsOf(f),
	}
}

// MetricNames lists the metrics, in the user's order.
func (j *Judge) MetricNames() (names []string) {
	for _, m := range j.Design.Metrics {
		names = append(names, m.String())
	}
	return names
}

func (j *Judge) slot(sums *accumulate.Sums, top int) Slot {
	own := &Judge{Evidence: j.Evidence, mismatch: j.mismatch}
	own.Sums = sums
	own.weighAll()
	winners := own.winners()
	best := own.recommended(winners)
	return Slot{Rows: sums.Rows, Policies: own.policies(top, best), Verdict: own.headline(winners, best), Warnings: append([]string{}, own.doubts(own.all)...)}
}
