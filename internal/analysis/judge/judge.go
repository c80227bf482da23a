// Package judge checks what a log's sums assume, gives the verdicts, and puts
// them into words. docs/methods/inference.md gives the method.
package judge

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

// Evidence is all that verdicts rest on.
type Evidence struct {
	Design    *accumulate.Design
	Sums      *accumulate.Sums
	Screening Screening
	// Asked is the estimator that the user chose, which the design's may not be.
	Asked      stats.Estimator
	Guardrails []metric.Guardrail
	// LearnedRows is how many rows the learners learned from.
	LearnedRows int
	// Skipped counts the log's bad rows. Notes are its reader's warnings, and
	// Advice those on what to leave out of its context.
	Skipped       int
	Notes, Advice []string
	// Place names a line of the log.
	Place func(line int) string
}

// Judge holds the findings on a design's policies.
type Judge struct {
	Evidence
	// Baseline is the finding that lifts are measured from, and Fixed are those on
	// the fixed actions, the best first.
	Baseline *Finding
	Fixed    []*Finding
	// Format suits the reward.
	Format report.Format

	all      []*Finding
	mismatch string
	rare     map[int]bool
	// robustLogged says that the logged value is Catoni's mean, and not the plain one.
	robustLogged bool
}

// New judges the policies. The sums must have some rows.
func New(e Evidence) *Judge {
	j := &Judge{Evidence: e}
	j.mismatch, j.rare = e.checkSplit()
	j.weighAll()
	return j
}

func (j *Judge) weighAll() {
	d, families := j.Design, map[accumulate.Kind][]*Finding{}
	for i, p := range d.Policies {
		sums := &j.Sums.Policies[i]
		if i != d.Baseline && sums.Own.Rows == 0 { // it was not scored on these rows
			continue
		}
		f := j.WeighPolicy(sums, p)
		j.all = append(j.all, f)
		if p.Kind == accumulate.Fixed {
			j.Fixed = append(j.Fixed, f)
		}
		if i == d.Baseline {
			j.Baseline, f.Verdict, f.Lift, f.Relative = f, "", stats.Interval{}, stats.Interval{}
		} else {
			families[p.Kind] = append(families[p.Kind], f)
		}
	}
	for kind, family := range families {
		// Two actions' lifts over a mix of the two are one comparison.
		if kind != accumulate.Fixed || len(j.Fixed) > 2 || j.Baseline.Kind > accumulate.Uniform {
			j.AllowFor(family)
		}
	}
	j.chooseLoggedValue(j.all[0])
	var figures []stats.Interval
	for _, f := range j.all {
		if f != j.Baseline {
			j.reconcile(f)
		}
		if f.Kind > accumulate.Uniform && f.IsMeasured() || f == j.Baseline {
			figures = append(figures, f.Value, f.Lift)
		}
	}
	j.Format = report.FormatFor(figures...)
	slices.SortFunc(j.Fixed, j.byMerit)
	if first := slices.IndexFunc(j.all, func(f *Finding) bool { return f.Kind == accumulate.Fixed }); first >= 0 {
		copy(j.all[first:], j.Fixed)
	}
}

// chooseLoggedValue gives the logged policy its plain mean, unless a few huge
// rewards put that too far from Catoni's for it to stand beside the others.
func (j *Judge) chooseLoggedValue(logged *Finding) {
	plain := logged.measure.Comparison.Estimate(stats.DR, stats.Confidence).Value
	j.robustLogged = math.Abs(plain.Mean-logged.Value.Mean) > (plain.High-plain.Low)/8+1e-12*j.Sums.Tail.MeanSize()
	if !j.robustLogged {
		logged.Value = plain
		j.tidy(logged)
	}
}

// reconcile makes a lift the difference of two values, which Catoni's mean of
// the rows' differences is only roughly. The lift's estimate gives way, unless it
// is known far more closely than the values are.
func (j *Judge) reconcile(f *Finding) {
	baseline := j.Baseline.Value.Mean
	difference := f.Value.Mean - baseline
	switch gap := math.Abs(difference - f.Lift.Mean); {
	case math.IsNaN(gap):
	case gap <= (f.Lift.High-f.Lift.Low)/4 && difference >= f.Lift.Low && difference <= f.Lift.High || !f.Lift.Bounded():
		f.Lift.Mean = difference
	case f.Kind != accumulate.Logged:
		f.Value = f.Value.With(baseline + f.Lift.Mean)
		j.tidy(f)
	}
	if baseline != 0 {
		f.Relative = f.Relative.With(f.Lift.Mean / math.Abs(baseline))
	}
}

// byMerit orders findings: those with enough data first, and the best first.
func (j *Judge) byMerit(a, b *Finding) int {
	switch aKnown, bKnown := a.IsMeasured(), b.IsMeasured(); {
	case aKnown && !bKnown:
		return -1
	case bKnown && !aKnown:
		return 1
	}
	return cmp.Or(cmp.Compare(j.Design.Oriented(b.Value.Mean), j.Design.Oriented(a.Value.Mean)), cmp.Compare(a.Name, b.Name))
}

// Unmeasured names the fixed actions that cannot be ranked. Any may be the best.
func (j *Judge) Unmeasured() []string {
	names := []string{}
	for _, f := range j.Fixed {
		if !f.IsMeasured() {
			names = append(names, f.Name)
		}
	}
	return names
}

// compare returns one policy's lift over another. Where one is the baseline, that
// is the other's own finding. Unless they were paired row by row, its interval
// reaches as far as those of their two lifts together.
func (j *Judge) compare(of, over *Finding) *Finding {
	switch j.Baseline {
	case over:
		return of
	case of:
		return over.reversed()
	}
	difference := of.Lift.Mean - over.Lift.Mean
	for i, pair := range j.Design.Pairs {
		var f *Finding
		switch policies := j.Design.Policies; [2]accumulate.Policy{policies[pair[0]], policies[pair[1]]} {
		case [2]accumulate.Policy{of.Policy, over.Policy}:
			f = j.Weigh(&j.Sums.Pairs[i], of.Policy, over.Policy)
		case [2]accumulate.Policy{over.Policy, of.Policy}:
			f = j.Weigh(&j.Sums.Pairs[i], over.Policy, of.Policy).reversed()
		default:
			continue
		}
		if difference >= f.Lift.Low && difference <= f.Lift.High {
			f.Lift.Mean = difference
		}
		return f
	}
	f := *of
	f.Lift = stats.Interval{Mean: difference, Low: of.Lift.Low - over.Lift.High, High: of.Lift.High - over.Lift.Low}
	f.Verdict, f.Enough, f.Withheld, f.shortfall = stats.Unknown, of.Enough && over.Enough, of.Withheld || over.Withheld, max(of.shortfall, over.shortfall)
	if f.Enough {
		f.Verdict = stats.VerdictOn(f.Lift, j.Sums.Tail.MeanSize(), j.Design.Minimize)
	}
	return &f
}

// reversed is the baseline's lift over the policy, and its verdict.
func (f *Finding) reversed() *Finding {
	r := *f
	r.Lift = stats.Interval{Mean: 0 - f.Lift.Mean, Low: 0 - f.Lift.High, High: 0 - f.Lift.Low}
	switch f.Verdict {
	case stats.Better:
		r.Verdict = stats.Worse
	case stats.Worse:
		r.Verdict = stats.Better
	}
	return &r
}

// BestTwo compares the best measured fixed action with the next. It is nil if there are fewer.
func (j *Judge) BestTwo() *BestTwo {
	if len(j.Fixed) < 2 || !j.Fixed[1].IsMeasured() {
		return nil
	}
	return &BestTwo{j.Fixed[0].Name, j.Fixed[1].Name, j.compare(j.Fixed[0], j.Fixed[1]).Difference()}
}

// personalisation compares choosing by the context with the best single action.
// The reward model stands for the first, unless a learner has found what it has not.
func (j *Judge) personalisation() *Personalisation {
	if len(j.Fixed) == 0 {
		return nil
	}
	best := j.Fixed[0]
	// A rival that the log never tries in some contexts has only the model's guess for its value there.
	isGuessed := func(f *Finding) bool { return f.suspect && slices.Contains(j.Design.Rivals[:], f.Index) }
	model := accumulate.Policy{Kind: accumulate.Learner}
	f := j.Weigh(&j.Sums.Personal, model, model)
	if f.Withheld || slices.ContainsFunc(j.Fixed, isGuessed) {
		f.Lift, f.Verdict, f.Withheld = stats.Unbounded(math.NaN()), stats.Unknown, true
		return &Personalisation{best.Name, f.Difference()}
	}
	if gap := f.Value.Mean - best.Value.Mean; f.Verdict == stats.Better && j.Design.Oriented(gap) < 0 { // the folds chose a poor action to beat
		f.Verdict, f.Lift = stats.Unknown, f.Lift.Cover(stats.Around(gap, 0))
	}
	for _, learner := range j.all {
		if learner.Kind == accumulate.Learner && f.Verdict != stats.Better && len(j.Unmeasured()) == 0 {
			if own := j.compare(learner, best); own.Verdict == stats.Better {
				f = own
			}
		}
	}
	return &Personalisation{best.Name, f.Difference()}
}
