package digest

import (
	"cmp"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// Period is the newest part of a digest, and shares no memory with it.
type Period struct {
	// Tail covers the whole log, and not only the period.
	Tail    stats.Tail
	Form    Form // of the latest decision
	blocks  []block
	members []member
	metrics []string
}

// Latest returns the decisions made in a span of time, or all for a span of 0.
// The span ends at end, or with the newest decision if that is later. It may
// begin early by a minute, or by a 32nd of its length.
func (d *Digest) Latest(span time.Duration, end time.Time) *Period {
	from := max(end.UnixMicro(), d.newest) - span.Microseconds()
	p := &Period{Tail: d.tail.Tail(), Form: d.form, members: slices.Clone(d.roster.members), metrics: slices.Clone(d.metrics)}
	for i := range d.blocks {
		// A block of version 1 may hold decisions of times that are far apart.
		if b := &d.blocks[i]; span == 0 || b.last >= from && b.meanTime() >= float64(from-max(finestGrain, span.Microseconds()/resolution)) {
			p.blocks = append(p.blocks, block{})
			p.blocks[len(p.blocks)-1].merge(b)
		}
	}
	return p
}

// EndBy leaves out the blocks that hold a decision made after a time.
func (p *Period) EndBy(end time.Time) {
	p.blocks = slices.DeleteFunc(p.blocks, func(b block) bool { return b.last > end.UnixMicro() })
}

// Findings are what a period shows. A figure that does not exist is NaN. Every
// interval is a confidence sequence.
type Findings struct {
	Decisions int
	From, To  time.Time // of deciding
	Mean      stats.Interval
	// Cost is the mean that the actions' costs took from a reward. The means and
	// lifts are net of it.
	Cost    float64
	Metrics map[string]float64 // the mean of each for a decision
	Uniform Rival
	Fixed   Fixed
	Actions []Action // the most played first
	// Unfollowed is the most actions that one decision offered beyond those.
	Unfollowed int
	Largest    []Large
}

// Rival is an estimate of another way to play, in the decisions where it could have.
type Rival struct {
	// Lack, unless zero, is why there is no estimate. Then only Effective is set.
	Lack Lack
	// Effective is how many decisions of its own would tell as much as the log.
	Effective float64
	// Bandit is the mean that those decisions earned, and Lift is that less Value.
	Bandit      float64
	Value, Lift stats.Interval
	// Verdict is on the bandit.
	Verdict stats.Verdict
}

// Known reports whether there is an estimate.
func (r Rival) Known() bool { return r.Lack == 0 }

// Lack is what a log holds too little of for an estimate.
type Lack int

// The things that a log can lack.
const (
	Rewards       Lack = iota + 1 // in all, or that are not 0
	Probabilities                 // of the chosen actions
	Offers                        // of the action
	Exploration                   // in some contexts at least
	LargeRewards                  // so that the explored decisions would have met several
	Batches                       // to tell how much the rewards vary
	Followed                      // actions: some have no sums of their own
)

// Action is what a period shows of one action.
type Action struct {
	Name string
	// Slot identifies it in a Point, and does not depend on the period.
	Slot  int
	Plays int
	// Partial says that its earliest plays are not counted.
	Partial bool
	// OnOffer is the share of the decisions with a probability that offered it,
	// and Retired says that none of the newest did.
	OnOffer    float64
	Retired    bool
	Limited    bool
	WhenChosen stats.Interval
	Always     Rival
	key        uint64
}

// Is reports whether a is the action with that id, of which Name may be the ends.
func (a Action) Is(id string) bool { return a.key == feature.Hash(id) }

// Candidate reports whether it counts in the search for the best fixed action.
func (a Action) Candidate() bool { return !a.Retired && !a.Limited && a.OnOffer >= mostly }

// Findings estimates what the bandit earned, and what its rivals would have. The
// limited actions could not be played always.
func (p *Period) Findings(minimize bool, limited ...string) Findings {
	var total block
	for i := range p.blocks {
		total.merge(&p.blocks[i])
	}
	var top topK
	top.enter(total.largest)
	j := judge{&total, p.blocks, minimize, stats.Confidence}
	f := Findings{
		Decisions: total.decisions, From: time.UnixMicro(total.first), To: time.UnixMicro(total.last),
		Mean:    j.mean(total.decisions, (*block).net),
		Uniform: j.rival(func(b *block) target { return b.uniform }),
		Cost:    total.costs / total.rewards.weight, Metrics: map[string]float64{}, Unfollowed: total.unfollowed, Largest: top[:min(len(top), shownRewards)],
	}
	for i, sum := range total.metrics {
		f.Metrics[p.metrics[i]] = sum / total.rewards.weight
	}
	for slot, t := range total.actions {
		if m := p.members[slot]; t.plays > 0 || t.offered.weight > 0 {
			f.Actions = append(f.Actions, Action{
				Name: m.name, key: m.key, Slot: slot, Plays: t.plays, Partial: m.late,
				Limited: slices.ContainsFunc(limited, func(id string) bool { return feature.Hash(id) == m.key }),
				OnOffer: t.offered.weight / total.uniform.offered.weight, Retired: j.retired(slot),
				WhenChosen: j.mean(t.plays, func(b *block) sum { return b.tally(slot).chosen }), Always: j.rival(always(slot)),
			})
		}
	}
	slices.SortStableFunc(f.Actions, func(a, b Action) int { return cmp.Compare(b.Plays, a.Plays) })
	f.Fixed = j.fixed(f.Actions)
	if f.Uniform.Lack == Rewards || f.Uniform.Lack == Probabilities {
		f.Fixed.Lack = f.Uniform.Lack
	}
	return f
}

func always(slot int) func(*block) target {
	return func(b *block) target { return b.tally(slot).target }
}
