package dashboard

import (
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// comparison is a lift with its verdict.
type comparison struct {
	Lift    stats.Interval
	Verdict stats.Verdict
	// over is the rival's value, or 0 if that may not be positive.
	over float64
}

// newComparison shows as 0 a lift that is only rounding.
func newComparison(lift stats.Interval, verdict stats.Verdict, over float64) comparison {
	if verdict == stats.Same {
		lift = stats.Interval{}
	}
	return comparison{lift, verdict, over}
}

// Relative is the lift as a share of the rival's value.
func (c comparison) Relative() string {
	switch share := c.Lift.Mean / c.over; {
	case !(c.over > 0):
		return ""
	case share > 0:
		return "+" + report.Percent(share)
	default:
		return report.Percent(share)
	}
}

// Tone is the class of the verdict's badge.
func (c comparison) Tone() string {
	return map[stats.Verdict]string{stats.Better: "good", stats.Worse: "bad"}[c.Verdict]
}

// Word is the text of the verdict's badge.
func (c comparison) Word() string {
	if c.Verdict == stats.Unknown {
		return "too close to call"
	}
	return string(c.Verdict)
}

// headline is the lift over the holdout.
type headline struct {
	*digest.Holdout
	digest.Contrast
	Comparison comparison
	Noun       string // what is counted
	Rows       []metricRow
}

// newHeadline returns nil if there is no holdout, and no result of an earlier one.
func newHeadline(h *digest.Holdout, s *service.Status, guards []Guard) *headline {
	if h == nil || s.Holdout == 0 && h.Counts == [2]int{} {
		return nil
	}
	if s.Holdout > 0 {
		h.Baseline = s.Baseline // of a continuous action, the digest knows only the band
	}
	c := h.Reward()
	line := &headline{h, c, newComparison(c.Lift, c.Verdict(s.Minimize), c.Base), "decision", metricRows(h, guards)}
	if h.ByUnit {
		line.Noun = "unit"
	}
	return line
}

// Empty reports whether no decision counts in the comparison.
func (h headline) Empty() bool { return h.Counts == [2]int{} }

// Size tells how large a side is: 0 for the treated, and 1 for the held out.
func (h headline) Size(side int) string {
	if h.Exact {
		return some(h.Counts[side], h.Noun)
	}
	return "about " + some(h.Counts[side], h.Noun)
}

// lift is a tile that compares the bandit with one rival.
type lift struct {
	Over string
	// Action is what the rival always plays. It is empty for uniform play, and
	// where no action is known to be the best.
	Action     string
	Comparison comparison
	Rival      digest.Rival
	Uniform    bool
	Partly     bool     // the action was not always on offer
	Notes      []string // on what was left out
	Why        string   // there is no estimate, if there is none
	Guess      guess    // unless zero, stands in for the estimate
}

// unexplored reports whether an estimate is missing for want of exploration.
func unexplored(r digest.Rival) bool {
	return r.Lack == digest.Exploration || r.Lack == digest.LargeRewards
}

func (v *banditView) lifts(guessed guesses) []lift {
	f, s := &v.Found, &v.Status
	compare := func(over string, r digest.Rival, g guess) lift {
		l := lift{Over: over, Rival: r, Comparison: newComparison(r.Lift, r.Verdict, 0), Why: whyUnknown(r, s)}
		if r.Value.Low > 0 {
			l.Comparison.over = r.Value.Mean
		}
		if unexplored(r) {
			l.Guess, l.Action = g, v.labels.of(g.Action)
		}
		return l
	}
	name := func(l *lift, a digest.Action) {
		if l.Rival.Known() {
			l.Action, l.Partly = v.labels.of(a.Name), partly(a)
		}
	}
	uniform := compare("uniform play", f.Uniform, guessed.uniform)
	uniform.Uniform = true
	if len(s.Limits) > 0 {
		uniform.Notes = []string{"It would not keep to the limits."}
	}

	fixed := compare("best fixed action", f.Fixed.Rival, guessed.best(f.Actions, s.Minimize))
	if f.Fixed.Proven || f.Fixed.Verdict == stats.Worse {
		name(&fixed, f.Fixed.Leader)
	}
	switch {
	case len(f.Actions) == 0:
		fixed.Why = "No action with an id has been offered."
	case f.Fixed.Lack == digest.Offers && f.Fixed.Candidates == 0:
		fixed.Why = "No action has stayed on offer for most of this period."
	default:
		fixed.Notes = leftOut(f)
	}

	all := []lift{uniform, fixed}
	// The holdout is the better measure of the baseline.
	if a, ok := v.baseline(); ok && s.Holdout == 0 {
		baseline := compare("baseline", a.Always, guessed.of(a))
		name(&baseline, a)
		if !a.Is(s.Baseline) {
			baseline.Notes = []string{fmt.Sprintf("The baseline, %s, is measured by its band.", s.Baseline)}
		}
		all = append(all, baseline)
	}
	return all
}

// baseline returns the action that stands for it, if the period has one.
func (v *banditView) baseline() (digest.Action, bool) {
	actions := v.Found.Actions
	if v.Continuous {
		return bandOf(actions, v.Status.Baseline)
	}
	if i := slices.IndexFunc(actions, func(a digest.Action) bool { return a.Is(v.Status.Baseline) }); i >= 0 {
		return actions[i], true
	}
	return digest.Action{}, false
}

// partly reports whether an action was missing from enough offers to show.
func partly(a digest.Action) bool { return a.OnOffer < 0.9995 }

// leftOut tells which actions the search for the best could not take in.
func leftOut(f *digest.Findings) (notes []string) {
	if n := f.Fixed.Unmeasured; n > 0 && n < f.Fixed.Candidates {
		notes = append(notes, fmt.Sprintf("There is no estimate for %s of %s.", count(n), some(f.Fixed.Candidates, "action")))
	}
	if f.Unfollowed > 0 {
		notes = append(notes, fmt.Sprintf("At least %s on offer went unmeasured: only %d with ids are followed.", some(f.Unfollowed, "action"), digest.MaxActions))
	}
	if n := f.Fixed.LeftOut; n > 0 {
		notes = append(notes, fmt.Sprintf("This leaves out %s, retired, limited or seldom on offer.", some(n, "action")))
	}
	return notes
}

// lacks gives each reason for a missing estimate, for a table and for a tile.
var lacks = map[digest.Lack]struct{ short, long string }{
	digest.Rewards:       {"too few rewards", "There are too few rewards so far to tell."},
	digest.Probabilities: {"no probabilities", "Too few of these decisions were drawn with a known probability, which an estimate needs."},
	digest.Offers:        {"too seldom on offer", "It was too seldom on offer to tell."},
	digest.Exploration:   {"too little explored", "The bandit has explored too little to measure this."},
	digest.LargeRewards:  {"too few large rewards", "Rare large rewards decide the mean, and exploring has met too few of them."},
	digest.Batches:       {"too few decisions", "There are too few decisions in this period for an interval."},
	digest.Followed:      {"not followed", "The best may be an action that has no figures of its own."},
}

// whyUnknown is empty if there is an estimate.
func whyUnknown(r digest.Rival, s *service.Status) string {
	why := lacks[r.Lack].long
	switch {
	case !unexplored(r):
		return why
	case s.MinExploration < 0.1:
		return why + " Random play of 10%, which min_exploration sets, is usually enough."
	}
	return why + " More decisions or a higher min_exploration would settle it."
}
