package digest

import (
	"cmp"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

const (
	// An action is retired once it has missed so many of the offers that it used
	// to have, or all in the newest of so many parts of a short period.
	missedOffers, retirementParts = 100, 10
	// Unless retired, it counts as a fixed choice if this share of the decisions
	// offer it. To be named the best it needs the second share, or it may owe its
	// mean to where it was offered.
	mostly, throughout = 0.5, 0.95
)

// Fixed compares the bandit with the best action to play always.
type Fixed struct {
	// Rival is that of the Leader, with an interval that allows for its being
	// picked. It is not Known while an unmeasured action could change the verdict.
	Rival
	// Leader is the measured action over which the bandit has the least lift.
	Leader Action
	// Proven says that the Leader beats each other action that is still on offer.
	Proven bool
	// Candidates counts the actions that are mostly on offer, Unmeasured those of
	// them that have no estimate, and LeftOut the other followed actions.
	Candidates, Unmeasured, LeftOut int
}

// retired reports whether an action was on offer, and no longer is.
func (j judge) retired(slot int) bool {
	offered, all, missed := j.total.tally(slot).offered.weight, j.total.uniform.offered.weight, 0.0
	for i := len(j.blocks) - 1; i >= 0 && j.blocks[i].tally(slot).offered.weight == 0; i-- {
		missed += j.blocks[i].uniform.offered.weight
	}
	return offered > 0 && (missed >= all/retirementParts || j.rows(missed)*offered/(all-missed) >= missedOffers)
}

// fixed judges the bandit better only if it beats each candidate. A candidate
// may lead by luck, so it must pass Bonferroni's stricter test to beat the bandit.
func (j judge) fixed(actions []Action) Fixed {
	var f Fixed
	var measured []Action
	var lack Lack
	for _, a := range actions {
		switch {
		case !a.Candidate():
			f.LeftOut++
		case a.Always.Known():
			measured = append(measured, a)
		default:
			f.Unmeasured, lack = f.Unmeasured+1, cmp.Or(lack, a.Always.Lack)
		}
	}
	f.Candidates = len(measured) + f.Unmeasured
	if j.total.unfollowed > 0 {
		lack = Followed
	}
	if len(measured) == 0 {
		f.Lack = cmp.Or(lack, Offers)
		return f
	}
	byLift := func(a, b Action) int { return cmp.Compare(a.Always.Lift.Mean, b.Always.Lift.Mean) }
	f.Leader = slices.MinFunc(measured, byLift)
	if j.minimize {
		f.Leader = slices.MaxFunc(measured, byLift)
	}
	strict := j
	strict.confidence = stats.Bonferroni(len(measured))
	f.Rival = strict.rival(always(f.Leader.Slot))
	if !f.Known() {
		return f
	}
	f.Value = f.Leader.Always.Value
	if j.minimize {
		f.Lift.High = slices.MaxFunc(measured, func(a, b Action) int { return cmp.Compare(a.Always.Lift.High, b.Always.Lift.High) }).Always.Lift.High
	} else {
		f.Lift.Low = slices.MinFunc(measured, func(a, b Action) int { return cmp.Compare(a.Always.Lift.Low, b.Always.Lift.Low) }).Always.Lift.Low
	}
	f.Verdict = verdict(f.Lift, f.Value.Mean, j.minimize)
	if lack != 0 && f.Verdict != stats.Worse {
		f.Rival = Rival{Lack: lack}
	}
	f.Proven = lack == 0 && j.beatsAll(f.Leader, actions)
	return f
}

// beatsAll reports whether an action is known to beat each that is neither retired nor limited.
func (j judge) beatsAll(leader Action, actions []Action) bool {
	others := slices.DeleteFunc(slices.Clone(actions), func(a Action) bool { return a.Retired || a.Limited || a.Slot == leader.Slot })
	return len(others) > 0 && leader.OnOffer >= throughout && !slices.ContainsFunc(others, func(other Action) bool {
		if !other.Always.Known() {
			return true
		}
		x, y := leader.Always, other.Always
		ahead, behind := j.value(always(leader.Slot)), j.value(always(other.Slot))
		gap := j.interval(x.Value.Mean-y.Value.Mean, min(x.Effective, y.Effective), j.leastVariance(x.Effective)+j.leastVariance(y.Effective),
			func(b *block) stats.Total {
				return stats.Total{Sum: ahead(b).Sum - behind(b).Sum, Weight: b.uniform.offered.weight}
			})
		return verdict(gap, x.Value.Mean, j.minimize) != stats.Better
	})
}
