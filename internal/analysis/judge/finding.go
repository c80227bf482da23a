package judge

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Finding is what a measure shows. Every interval that a user sees is made by [Judge.Weigh].
type Finding struct {
	accumulate.Policy
	Value, Lift, Relative stats.Interval
	Verdict               stats.Verdict
	// Enough says that there is data for a verdict, and Withheld that the log
	// allows none, whatever its size.
	Enough, Withheld bool

	measure *accumulate.Measure
	sums    *accumulate.PolicySums // if it has metrics
	// plays is how many independent rows bear on the policy, and suspect says that
	// its weights do not average 1.
	plays   float64
	suspect bool
	// shortfall is the factor by which the log must grow before a verdict is possible.
	shortfall float64
	// rivals counts the findings that it was judged among, and confidence is the
	// level that this left for its verdict.
	rivals     int
	confidence float64
}

// IsMeasured reports whether the log did what the policy would often enough, and
// in all contexts, for its value to be ranked.
func (f *Finding) IsMeasured() bool { return f.plays >= stats.MinEffectiveRows && !f.suspect }

// Weigh finds what a measure shows of one policy's lift over another, and judges
// it as if it stood alone. A policy that is not the design's needs only a Name and a Kind.
func (j *Judge) Weigh(m *accumulate.Measure, own, baseline accumulate.Policy) *Finding {
	e := m.Comparison.Estimate(m.Estimator, stats.Confidence)
	f := &Finding{
		Policy: own, Value: e.Value, Lift: e.Lift, Relative: e.Relative, Verdict: stats.Unknown, measure: m,
		plays: j.plays(m.Own, own), suspect: j.isSuspect(m.Own, own), rivals: 1, confidence: stats.Confidence,
	}
	f.shortfall = max(j.shortfall(m.Own, own), j.shortfall(m.Baseline, baseline), stats.MinEffectiveRows/float64(m.Comparison.Sample.Units()))
	f.Withheld = j.Refusal() != "" || f.suspect || j.isSuspect(m.Baseline, baseline) ||
		j.Screening.Distrusts() && (own.Kind == accumulate.Learner || baseline.Kind == accumulate.Learner)
	f.Enough = f.shortfall <= 1 && !f.Withheld
	f.Value = widen(f.Value, j.leastRadius(m.Own))
	if radius := max(j.leastRadius(m.Own), j.leastRadius(m.Baseline)); !f.Enough && radius > 0 {
		f.Lift, f.Relative = widen(f.Lift, radius), stats.Unbounded(f.Relative.Mean)
	}
	j.tidy(f)
	if f.Enough {
		f.Verdict = j.verdictOn(f, f.Lift)
	}
	return f
}

// WeighPolicy is [Judge.Weigh] for a lift over the baseline, with metrics.
func (j *Judge) WeighPolicy(sums *accumulate.PolicySums, own accumulate.Policy) *Finding {
	f := j.Weigh(&sums.Measure, own, j.Design.Policies[j.Design.Baseline])
	f.sums = sums
	return f
}

// Weight is that of the rows that the finding rests on.
func (f *Finding) Weight() float64 { return f.measure.Own.Weight }

func (j *Judge) plays(s stats.Support, p accumulate.Policy) float64 {
	plays := min(s.EffectiveRows(), float64(s.Units))
	if p.Kind == accumulate.Fixed {
		// Where it is not on offer, its policy has weight without playing it.
		if action := j.Design.Survey.FixedAction(p.Index); action.Implied < 0 {
			return min(plays, float64(action.Played)*max(float64(j.Sums.Rows)/float64(j.Design.Survey.Rows), 1))
		}
	}
	return plays
}

func (j *Judge) isSuspect(s stats.Support, p accumulate.Policy) bool {
	return isLopsided(s) || p.Kind == accumulate.Fixed && j.rare[p.Index]
}

func (j *Judge) shortfall(s stats.Support, p accumulate.Policy) float64 {
	// An action that never pays is no mystery if others would have paid by now.
	expectedNonZero := s.EffectiveRows() * float64(j.Sums.NonZero[0]) / float64(j.Sums.Rows)
	return max(stats.MinRows/float64(s.Rows), stats.MinEffectiveRows/j.plays(s, p), stats.MinNonZero/max(float64(s.NonZero), expectedNonZero))
}

// leastRadius allows for a policy with so few plays, or rewards, that they may
// agree by luck: they are taken to vary at least as the whole log's do.
func (j *Judge) leastRadius(s stats.Support) float64 {
	rows := s.EffectiveRows()
	switch {
	case rows < 2:
		return math.Inf(1)
	case playsAsLogged(s) || rows >= stats.MinEffectiveRows && s.NonZero >= stats.MinNonZero:
		return 0
	}
	return distuv.StudentsT{Sigma: 1, Nu: rows}.Quantile((1+stats.Confidence)/2) * j.Sums.Rewards.Deviation() / math.Sqrt(rows)
}

func widen(i stats.Interval, radius float64) stats.Interval {
	if math.IsNaN(i.Mean) {
		return stats.Unbounded(i.Mean)
	}
	return i.Cover(stats.Around(i.Mean, radius))
}

// tidy keeps the figures within what the rewards allow, and clears them of
// what is only rounding.
func (j *Judge) tidy(f *Finding) {
	low, high := j.Sums.Rewards.Limits()
	f.Value, f.Lift = confine(f.Value, low, high), confine(f.Lift, low-high, high-low)
	noise := 1e-12 * j.Sums.Tail.MeanSize()
	if f.Value.High-f.Value.Low <= noise {
		f.Value = stats.Around(f.Value.Mean, 0)
	}
	if max(-f.Lift.Low, f.Lift.High) <= noise {
		f.Lift, f.Relative = stats.Interval{}, stats.Interval{}
	}
}

// confine moves an estimate, and its ends if it has any, to within limits.
func confine(i stats.Interval, low, high float64) stats.Interval {
	within := func(v float64) float64 { return min(max(v, low), high) }
	if !i.Bounded() {
		return stats.Unbounded(within(i.Mean))
	}
	return stats.Interval{Mean: within(i.Mean), Low: within(i.Low), High: within(i.High)}
}

func (j *Judge) verdictOn(f *Finding, lift stats.Interval) stats.Verdict {
	verdict := stats.VerdictOn(lift, j.Sums.Tail.MeanSize(), j.Design.Minimize)
	if verdict == stats.Unknown && playsAsLogged(f.measure.Own) && playsAsLogged(f.measure.Baseline) {
		return stats.Same
	}
	return verdict
}

func isDifference(v stats.Verdict) bool { return v == stats.Better || v == stats.Worse }

// AllowFor makes the verdicts of a family of findings hold all at once, by Holm's
// method, as some would differ by luck. Their intervals stay as they are.
func (j *Judge) AllowFor(family []*Finding) {
	var open []*Finding
	left := 0
	for _, f := range family {
		if f.Enough && f.Verdict != stats.Same {
			left++
		}
		if isDifference(f.Verdict) {
			open = append(open, f)
		}
	}
	for _, f := range family {
		f.rivals, f.confidence = max(left, 1), stats.Bonferroni(left)
	}
	for passed := true; passed && left > 1; {
		confidence, failed := stats.Bonferroni(left), []*Finding(nil)
		for _, f := range open {
			f.confidence = confidence
			if j.verdictOn(f, f.measure.Comparison.Estimate(f.measure.Estimator, confidence).Lift) != f.Verdict {
				failed = append(failed, f)
			}
		}
		left, passed, open = left-len(open)+len(failed), len(failed) < len(open), failed
	}
	for _, f := range open {
		if left > 1 {
			f.Verdict = stats.Unknown
		} else {
			f.confidence = stats.Confidence
		}
	}
}

// toFindOften is how many times its interval's reach a lift must be for a test to
// find it four times in five: (1.96 + 0.84) / 1.96.
const toFindOften = 1.43

// moreRows is about how many more rows would settle a verdict, if the lift is
// as large as its estimate. It is NaN if there is a verdict, or can be none.
func (f *Finding) moreRows() float64 {
	if f.Verdict != stats.Unknown || f.Withheld {
		return math.NaN()
	}
	return f.moreRowsFor(f.Lift.Mean)
}

func (f *Finding) moreRowsFor(lift float64) float64 {
	growth := max(f.shortfall, toFindOften*toFindOften)
	if f.Lift.Bounded() {
		reach := toFindOften * (f.Lift.High - f.Lift.Low) / 2 / lift
		growth = max(growth, reach*reach)
	}
	return roughly(float64(f.measure.Own.Rows) * (growth - 1))
}

// roughly rounds a number of rows up to two digits.
func roughly(rows float64) float64 {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(rows))-1))
	return math.Ceil(rows/unit) * unit
}
