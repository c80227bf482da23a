package analysis

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/stats"
	"github.com/ballast-bandits/ballast/ope"
)

const (
	// fewNonZero is where intervals begin to cover less often than they claim.
	fewNonZero = 100
	// manyActions is the number of fixed actions past which some would look
	// better by luck, so that each must pass Bonferroni's stricter test.
	manyActions = 10
)

// finding is an entry's result.
type finding struct {
	*entry
	// result is as the estimator gave it, and value and lift as they are reported.
	result      ope.Result
	value, lift stats.Interval
	// shortfall is the factor by which the log must grow before a verdict is possible.
	shortfall float64
	// enough says that there is data for a verdict, and withheld that the log
	// allows none, whatever its size.
	enough, withheld        bool
	verdict, verdictWithout stats.Verdict
}

func resultOf(evaluation *ope.Evaluation, confidence float64) ope.Result {
	result, err := evaluation.Result(confidence)
	if err != nil { // it has no rows
		none := ope.Interval(stats.Unbounded(math.NaN()))
		result.Estimate = ope.Estimate{Value: none, Lift: none}
	}
	return result
}

// judge finds an entry's result against a baseline, which is nil for the
// baseline itself. The entry is one of so many rivals.
func (r *replay) judge(e *entry, baseline *finding, rivals int) *finding {
	result := resultOf(e.evaluation, stats.Confidence)
	f := &finding{
		entry: e, result: result, value: stats.Interval(result.Value), lift: stats.Interval(result.Lift),
		verdict: stats.Unknown, verdictWithout: stats.Unknown,
	}
	f.shortfall = r.shortfall(f)
	f.withheld = r.isConfounded() || e.learns && r.distrustsContext() || isLopsided(result)
	if baseline != nil {
		f.shortfall, f.withheld = max(f.shortfall, baseline.shortfall), f.withheld || baseline.withheld
	}
	f.enough = f.shortfall <= 1 && !f.withheld
	r.widenIfScarce(f, baseline)
	if f.enough {
		test := result
		if rivals > manyActions {
			test = resultOf(e.evaluation, stats.Bonferroni(rivals))
		}
		asLogged := playsAsLogged(result) && (baseline == nil || playsAsLogged(baseline.result))
		f.verdict, f.verdictWithout = r.verdictOn(test.Lift, asLogged), r.verdictOn(test.Extreme.Without.Lift, asLogged)
	}
	r.tidy(f)
	return f
}

func (r *replay) shortfall(f *finding) float64 {
	// An action that never pays is no mystery if others would have paid by now.
	expectedNonZero := f.result.EffectiveRows * float64(r.survey.tail.NonZero()) / float64(r.survey.rows)
	return max(
		stats.MinRows/float64(f.result.Rows), stats.MinEffectiveRows/float64(r.units), stats.MinEffectiveRows/f.plays(),
		stats.MinNonZero/max(float64(f.result.NonZeroRows), expectedNonZero),
	)
}

// plays is how many rows bear on the policy.
func (f *finding) plays() float64 {
	if f.action != nil {
		return min(f.result.EffectiveRows, float64(f.action.played))
	}
	return f.result.EffectiveRows
}

func (f *finding) isSeldomPlayed() bool { return f.plays() < stats.MinEffectiveRows }

// isMeasured reports whether the log did what the policy would often enough, and
// in all contexts, for its value to be ranked.
func (f *finding) isMeasured() bool { return !f.isSeldomPlayed() && !isLopsided(f.result) }

func isLopsided(r ope.Result) bool {
	return r.EffectiveRows >= stats.MinEffectiveRows && stats.Lopsided(r.MeanRatio, r.EffectiveRows, float64(r.Rows))
}

// playsAsLogged reports whether the importance weights are all near 1. More
// rows would then settle only a lift that is too small to matter.
func playsAsLogged(r ope.Result) bool {
	return math.Abs(r.MeanRatio-1) < 0.01 && r.EffectiveRows > 0.99*float64(r.Rows)
}

func (r *replay) verdictOn(lift ope.Interval, asLogged bool) stats.Verdict {
	verdict := stats.VerdictOn(stats.Interval(lift), r.survey.tail.MeanSize(), r.config.Minimize)
	if verdict == stats.Unknown && asLogged {
		return stats.Same
	}
	return verdict
}

// leastRadius allows for a policy with so few plays, or rewards, that they may
// agree by luck: they are taken to vary at least as the whole log's do.
func (r *replay) leastRadius(f *finding) float64 {
	rows := f.result.EffectiveRows
	switch {
	case rows < 2:
		return math.Inf(1)
	case playsAsLogged(f.result) || rows >= stats.MinEffectiveRows && f.result.NonZeroRows >= stats.MinNonZero:
		return 0
	}
	return distuv.StudentsT{Sigma: 1, Nu: rows}.Quantile((1+stats.Confidence)/2) * r.survey.rewards.deviation() / math.Sqrt(rows)
}

func (r *replay) widenIfScarce(f, baseline *finding) {
	radius := r.leastRadius(f)
	f.value = widen(f.value, radius)
	if baseline != nil && !f.enough {
		f.lift = widen(f.lift, max(radius, r.leastRadius(baseline)))
	}
}

func widen(i stats.Interval, radius float64) stats.Interval {
	if math.IsNaN(i.Mean) {
		return stats.Unbounded(i.Mean)
	}
	return i.Cover(stats.Around(i.Mean, radius))
}

// tidy keeps the figures within what the rewards allow, and clears them of
// what is only rounding.
func (r *replay) tidy(f *finding) {
	low, high := r.survey.rewards.limits()
	f.value, f.lift = confine(f.value, low, high), confine(f.lift, low-high, high-low)
	noise := 1e-12 * r.survey.tail.MeanSize()
	if f.value.High-f.value.Low <= noise {
		f.value = stats.Around(f.value.Mean, 0)
	}
	if max(-f.lift.Low, f.lift.High) <= noise {
		f.lift = stats.Interval{}
	}
}

// findings are those of all the entries, with the fixed actions by merit.
type findings struct {
	all      []*finding
	baseline *finding
	fixed    []*finding
	// robustLogged says that the logged value is Catoni's mean, and not the plain one.
	robustLogged bool
}

// unmeasured names the fixed actions that cannot be ranked. Any may be the best.
func (found findings) unmeasured() []string {
	names := []string{}
	for _, f := range found.fixed {
		if !f.isMeasured() {
			names = append(names, f.name)
		}
	}
	return names
}

func (r *replay) judgeAll() findings {
	found := findings{baseline: r.judge(r.baseline, nil, 1)}
	for _, e := range r.entries {
		f, rivals := found.baseline, 1
		if e.action != nil {
			rivals = len(r.fixed)
		}
		if e != r.baseline {
			f = r.judge(e, found.baseline, rivals)
		}
		found.all = append(found.all, f)
	}
	found.robustLogged = r.chooseLoggedValue(found.all[0])
	found.baseline.verdict, found.baseline.lift = "", stats.Interval{}
	for _, f := range found.all {
		if f != found.baseline {
			r.reconcile(f, found.baseline)
		}
	}
	const before = 2 // logged and uniform
	found.fixed = found.all[before : before+len(r.fixed)]
	slices.SortFunc(found.fixed, r.byMerit)
	return found
}

// chooseLoggedValue gives the logged policy its plain mean, unless a few huge
// rewards put that too far from Catoni's for it to stand beside the others.
func (r *replay) chooseLoggedValue(logged *finding) (robust bool) {
	plain := stats.Interval(resultOf(r.plain, stats.Confidence).Value)
	if r.estimator == ope.CatoniDR && math.Abs(plain.Mean-logged.value.Mean) > (plain.High-plain.Low)/8+1e-12*r.survey.tail.MeanSize() {
		return true
	}
	logged.value = plain
	r.tidy(logged)
	return false
}

// reconcile makes a lift the difference of two values, which Catoni's mean of
// the rows' differences is only roughly. The lift gives way, unless it is known
// far more closely than the values are.
func (r *replay) reconcile(f, baseline *finding) {
	difference := f.value.Mean - baseline.value.Mean
	switch gap := math.Abs(difference - f.lift.Mean); {
	case math.IsNaN(gap):
	case gap <= (f.lift.High-f.lift.Low)/4 && difference >= f.lift.Low && difference <= f.lift.High || !f.lift.Bounded():
		f.lift.Mean = difference
	case f.entry != r.logged:
		f.value = stats.Around(baseline.value.Mean+f.lift.Mean, 0).Cover(f.value)
		r.tidy(f)
	}
}

// byMerit orders findings: those with enough data first, and the best first.
func (r *replay) byMerit(a, b *finding) int {
	switch aKnown, bKnown := a.isMeasured(), b.isMeasured(); {
	case aKnown && !bKnown:
		return -1
	case bKnown && !aKnown:
		return 1
	}
	return cmp.Or(cmp.Compare(r.oriented(b.value.Mean), r.oriented(a.value.Mean)), cmp.Compare(a.name, b.name))
}

// compare returns one policy's lift over another. Unless they were paired row
// by row, its interval reaches as far as those of their two lifts together.
func (r *replay) compare(of, over *finding) Difference {
	a, b := of.lift, over.lift
	lift := stats.Interval{Low: a.Low - b.High, High: a.High - b.Low}
	for _, p := range r.pairs {
		if p.of == of.entry && p.over == over.entry {
			lift = stats.Interval(resultOf(p.evaluation, stats.Confidence).Lift)
		} else if p.of == over.entry && p.over == of.entry {
			reversed := resultOf(p.evaluation, stats.Confidence).Lift
			lift = stats.Interval{Low: -reversed.High, High: -reversed.Low}
		}
	}
	f := &finding{lift: stats.Around(of.value.Mean-over.value.Mean, 0).Cover(lift), verdict: stats.Unknown}
	f.shortfall, f.withheld = max(of.shortfall, over.shortfall), of.withheld || over.withheld
	if f.enough = of.enough && over.enough; f.enough {
		f.verdict = r.verdictOn(ope.Interval(lift), false)
	} else {
		f.lift = widen(f.lift, max(r.leastRadius(of), r.leastRadius(over)))
	}
	f.result.Rows = of.result.Rows
	r.tidy(f)
	return f.difference()
}

// toFindOften is how many times its interval's reach a lift must be for a test to
// find it four times in five: (1.96 + 0.84) / 1.96.
const toFindOften = 1.43

// moreRows is about how many more rows would settle a verdict, if the lift is
// as large as its estimate. It is NaN if there is a verdict, or can be none.
func (f *finding) moreRows() float64 {
	if f.verdict != stats.Unknown || f.withheld {
		return math.NaN()
	}
	return f.moreRowsFor(f.lift.Mean)
}

func (f *finding) moreRowsFor(lift float64) float64 {
	growth := max(f.shortfall, toFindOften*toFindOften)
	if f.lift.Bounded() {
		reach := toFindOften * (f.lift.High - f.lift.Low) / 2 / lift
		growth = max(growth, reach*reach)
	}
	return roughly(float64(f.result.Rows) * (growth - 1))
}

// roughly rounds a number of rows up to two digits.
func roughly(rows float64) float64 {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(rows))-1))
	return math.Ceil(rows/unit) * unit
}
