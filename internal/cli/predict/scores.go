package predict

import (
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// Scores returns each action's estimated mean. Only the default policy gives
// them 95% intervals, and those of the others are unbounded.
func Scores(policy ballast.Policy, context ballast.Context, actions []ballast.Action) ([]ballast.Interval, error) {
	if bandit, ok := policy.(*ballast.Bandit); ok {
		return bandit.Intervals(context, actions)
	}
	means, err := policy.Estimate(context, actions)
	scores := make([]ballast.Interval, len(means))
	for i, mean := range means {
		scores[i] = ballast.Interval{Mean: mean, Low: math.Inf(-1), High: math.Inf(1)}
	}
	return scores, err
}

// score gives d its scores and lifts, if they were asked for.
func (p *Decider) score(context ballast.Context, d *Decision) error {
	if !p.Scores {
		return nil
	}
	actions := d.Actions
	base := slices.IndexFunc(actions, func(a ballast.Action) bool { return a.ID == p.Baseline })
	switch {
	case p.Baseline == "", base < 0 && len(actions[0].Features) > 0: // its id alone would not describe the baseline
		base = 0
	case base < 0:
		base, actions = len(actions), append(slices.Clip(actions), ballast.Action{ID: p.Baseline})
	}
	scores, err := Scores(p.Model.Policy, context, actions)
	if err != nil {
		return err
	}
	d.Baseline, d.Scores, d.Lifts = logs.ActionName(actions[base]), scores[:len(d.Actions)], make([]ballast.Interval, len(d.Actions))
	for i, score := range d.Scores {
		if i != base {
			d.Lifts[i] = difference(score, scores[base])
		}
	}
	return nil
}

// difference takes two estimates' errors as independent. What they share
// cancels in truth, so its interval errs on the wide side.
func difference(a, b ballast.Interval) ballast.Interval {
	mean := a.Mean - b.Mean
	return ballast.Interval{Mean: mean, Low: mean - math.Hypot(a.Mean-a.Low, b.High-b.Mean), High: mean + math.Hypot(a.High-a.Mean, b.Mean-b.Low)}
}

// UsualBaseline returns the id of the action that is most like doing nothing:
// among those without a cost or a limit, one named as a control, or else the first.
func UsualBaseline(actions []ballast.Action, constrained []string) (id string) {
	best := -1
	for _, a := range actions {
		rank := 0
		if !slices.Contains(constrained, a.ID) {
			rank += 2
		}
		if slices.Contains([]string{"control", "none", "baseline", "holdout"}, strings.ToLower(a.ID)) {
			rank++
		}
		if rank > best {
			id, best = a.ID, rank
		}
	}
	return id
}
