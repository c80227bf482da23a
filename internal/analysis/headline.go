package analysis

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/stats"
)

// hopeless is the multiple of a log's rows past which more are not worth a mention.
const hopeless = 100

// Title is what a sentence calls a policy.
func Title(policy string) string {
	if policy == Logged {
		return "the logged policy"
	}
	return policy
}

// headline gives the verdict on the whole comparison.
func (r *replay) headline(found findings) string {
	if r.isConfounded() {
		return r.refusal()
	}
	others := slices.DeleteFunc(slices.Clone(found.all), func(f *finding) bool { return f == found.baseline })
	slices.SortStableFunc(others, r.byMerit)
	first := func(verdict stats.Verdict) *finding {
		if i := slices.IndexFunc(others, func(f *finding) bool { return f.verdict == verdict }); i >= 0 {
			return others[i]
		}
		return nil
	}
	baseline := Title(r.baseline.name)
	if best := first(stats.Better); best != nil {
		subject := best.name
		if subject == Logged {
			subject = "The logged policy"
		}
		text := fmt.Sprintf("%s would have done better than %s: a lift of %s.", subject, baseline, best.difference().inWords())
		if best.learns && len(r.suspects.Leaks) > 0 {
			text += " That holds only if " + quoteAll(r.suspects.Leaks) + " can be known before deciding."
		}
		return text + r.ties(best, others)
	}
	open := first(stats.Unknown)
	if open == nil {
		return "None of these policies would have done better than " + baseline + "."
	}
	return "There is not enough data to tell whether any policy would have done better than " + baseline + "." + r.outlook(open, found.baseline)
}

func (r *replay) refusal() string {
	return "There is no verdict: the action depends on " + quoteAll(r.balance.unbalanced) +
		", so this log does not look like a randomised experiment, and it has no probabilities to allow for that."
}

// ties names the policies that cannot be told apart from the best. A learner
// that has only found the best fixed action is no news.
func (r *replay) ties(best *finding, others []*finding) string {
	var names []string
	for _, f := range others {
		if f != best && f.competes && !f.learns && f.enough && r.compare(best, f).Verdict != stats.Better {
			names = append(names, f.name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(" It cannot be told apart from %s, which may be as good.", listFew(names))
}

// outlook says how many more rows it would take to judge the most promising of
// the open policies.
func (r *replay) outlook(f, baseline *finding) string {
	const worthFinding = 0.05
	more := f.moreRows()
	switch small := worthFinding * math.Abs(baseline.value.Mean); {
	case f.withheld || math.IsInf(f.shortfall, 0):
		return ""
	case !f.enough:
		return fmt.Sprintf(" A verdict on %s takes at least %s more rows.", Title(f.name), report.Count(int(roughly((f.shortfall-1)*float64(r.survey.rows)))))
	case r.oriented(f.lift.Mean) > 0 && more <= hopeless*float64(r.survey.rows):
		return fmt.Sprintf(" If the lead of %s (%s) is real, about %s more rows would show it.", Title(f.name), report.Signed(f.lift.Mean), report.Count(int(more)))
	case f.lift.High-f.lift.Low > 2*small/toFindOften && f.moreRowsFor(small) < 1e15:
		return fmt.Sprintf(" Finding a lift of 5%% would take about %s more rows.", report.Count(int(f.moreRowsFor(small))))
	}
	return fmt.Sprintf(" The gain of %s, if any, is at most %s, and halving that takes about %s more rows.", Title(f.name),
		report.Number(max(r.oriented(f.lift.Low), r.oriented(f.lift.High))), report.Count(int(roughly(3*float64(r.survey.rows)))))
}

func (d Difference) inWords() string {
	figures := report.Estimates(d.Interval())
	if d.Lift > 0 {
		figures[0] = "+" + figures[0]
	}
	if !d.Interval().Bounded() {
		return figures[0] + " for each decision"
	}
	return fmt.Sprintf("%s for each decision (95%% interval %s)", figures[0], figures[1])
}

// Sentence says whether personalising pays.
func (p *Personalisation) Sentence() string {
	if p == nil || p.Withheld {
		return ""
	}
	lift := fmt.Sprintf("a model that chooses for each context has a lift over the best single action of %s.", p.inWords())
	switch p.Verdict {
	case stats.Better:
		return "Personalising pays: " + lift
	case stats.Worse:
		return "Personalising does harm: " + lift
	case stats.Same:
		return "Personalising adds nothing: a model trained on this log gives everyone the same action."
	}
	return "Personalising is not shown to pay: " + lift
}

// BestAction says what the log shows of which fixed action is the best.
func (r *Report) BestAction() string {
	if len(r.Unmeasured) == 0 {
		return r.BestTwo.sentence(false)
	}
	return strings.TrimSpace("Which single action is best cannot be told: " + tooLittleOn(r.Unmeasured) + " " + r.BestTwo.sentence(true))
}

func tooLittleOn(unmeasured []string) string {
	return "the log says too little about " + listFew(unmeasured) + "."
}

// sentence compares the two best actions, of all or of only some.
func (b *BestTwo) sentence(ofSome bool) string {
	if b == nil || b.Withheld {
		return ""
	}
	var text strings.Builder
	relation := map[stats.Verdict]string{stats.Better: "beats", stats.Worse: "loses to", stats.Same: "equals", stats.Unknown: "cannot be told apart from"}
	which := "the two best actions"
	if ofSome {
		which = "the two best that it can measure"
	}
	fmt.Fprintf(&text, "Of %s, %s %s %s: a difference of %s.", which, b.First, relation[b.Verdict], b.Second, b.inWords())
	if b.MoreRows < hopeless*stats.Number(b.rows) {
		fmt.Fprintf(&text, " If that is real, about %s more rows would show it.", report.Count(int(b.MoreRows)))
	}
	return text.String()
}
