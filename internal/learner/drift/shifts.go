package drift

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/table"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// Shift is a sudden change of one action's level. The models go on learning
// its rewards less the offset, so that all they know still holds when it ends.
type Shift struct {
	Offset float64
	plays  float64 // since it began, or 0 once settled
	spread float64 // the mean size of a residual about the offset
	since  int
	usual  int  // rewards in a row that were as before it
	rising bool // whether the action's latest rewards have been high
}

// Settled reports whether the offset is known well enough to stay as it is.
func (s *Shift) Settled() bool { return s.plays == 0 }

// Variance is that of the offset.
func (s *Shift) Variance() float64 { return s.spread * s.spread / max(s.plays, 1) }

// watched is what is kept of one action.
type watched struct {
	Shift
	page     page
	foreseen int             // rewards that were near their estimates, up to firstForeseen
	recent   [7]float64      // residuals, newest first
	size     running.Average // of the logarithms of its rewards, over those expected
}

// Shifts watches for sudden changes, of one action or of all.
type Shifts struct {
	// Common is the offset of all actions.
	Common float64

	actions     table.Table[watched]
	shifted     bool // whether any action may have an offset
	events      int
	level, unit inquiry
	sizes       running.Moments // of the logarithms of all rewards, over those expected
	sizeSpread  running.Average
}

// Surprise is how one reward differs from what the models expected.
type Surprise struct {
	Identity uint64
	// Residual leaves the action's offset in. Deviation is that of a residual.
	Residual, Deviation float64
	// Size is the logarithm of the reward's size over that expected, if HasSize.
	Size    float64
	HasSize bool
}

// Finding is what a reward shows.
type Finding int

// The findings.
const (
	Usual      Finding = iota
	Suspicious         // it may be the start of a change
	Rescaled           // the rewards' unit has changed
)

// settled is the finding once a shift has explained the reward.
func (f Finding) settled() Finding {
	if f == Suspicious {
		return Usual
	}
	return f
}

// Of returns an action's shift.
func (s *Shifts) Of(identity uint64) Shift {
	if !s.shifted {
		return Shift{}
	}
	if a := s.actions.Find(identity); a != nil {
		shift := a.Shift
		shift.rising = a.page.rise > 0
		return shift
	}
	return Shift{}
}

// Inquiring reports whether other actions should be played, to tell whether a
// change is that of one action or of all.
func (s *Shifts) Inquiring() bool { return s.level.events > 0 || s.unit.events > 0 }

// Probe is the share of plays for an action that would be best but for a shift:
// its own fall, or a rise of another that it may share. The share falls as the
// shift lasts, so the plays grow only as a logarithm.
func (s *Shifts) Probe(action, cause *Shift) float64 {
	if action.usual > 0 || action.rising && action != cause {
		return healingShare
	}
	return probes / (float64(max(s.events-cause.since, 0)) + 10*probes)
}

// Observe takes in one reward.
func (s *Shifts) Observe(x *Surprise) Finding {
	s.events++
	s.actions.Prune(maxActions, func(a *watched) float64 { return a.size.Weight + min(math.Abs(a.Offset)*math.MaxFloat64, 1e9) })
	a, _ := s.actions.Ensure(x.Identity)
	if a.foreseen < firstForeseen { // until then, a surprise is only ignorance
		if math.Abs(x.Residual) < pageStep*x.Deviation {
			a.foreseen++
		}
		return Usual
	}
	finding := s.observeSize(a, x)

	z := (x.Residual - a.Offset) / math.Hypot(x.Deviation, a.spread)
	if math.Abs(z) > pageStep && a.page.height() > suspicion {
		finding = max(finding, Suspicious)
	}
	copy(a.recent[1:], a.recent[:])
	a.recent[0] = x.Residual
	a.page.add(z)
	switch {
	case s.level.add(z, x.Identity) == confirmed:
		s.Common += s.commonOffset(a)
		s.Clear()
		return finding.settled()
	case a.page.height() >= shiftAlarm:
		a.begin(x.Deviation, s.events)
		s.shifted = true
		return finding.settled()
	case a.Offset != 0:
		a.follow(x)
	}
	return finding
}

// commonOffset is that of the action that opened the inquiry or, if it has
// none, of the one that closed it.
func (s *Shifts) commonOffset(last *watched) float64 {
	if leader := s.actions.Find(s.level.leader); leader != nil && leader.Offset != 0 {
		return leader.Offset
	}
	return last.recent[0]
}

func (s *Shifts) observeSize(a *watched, x *Surprise) Finding {
	if !x.HasSize {
		return Usual
	}
	gap := x.Size - a.size.Toward(s.sizes.Mean(), 2)
	z := gap / max(math.Sqrt(s.sizeSpread.Toward(4, 4)), leastSizeSpread)
	suspicious := math.Abs(z) > pageSlack && s.unit.height() > suspicion
	switch s.unit.add(z, x.Identity) {
	case confirmed:
		return Rescaled
	case dismissed:
		if leader := s.actions.Find(s.unit.leader); leader != nil {
			leader.size.Decay(1 / (1 + leader.size.Weight))
		}
	case undecided:
	}
	if suspicious {
		return Suspicious
	}
	a.size.AddWithin(x.Size, 200)
	s.sizeSpread.AddWithin(min(gap*gap, 25), 500)
	s.sizes.Decay(1 - 1.0/500)
	s.sizes = s.sizes.Plus(running.MomentsOf(x.Size, 1))
	return Usual
}

// begin starts a shift at the median of the latest residuals.
func (a *watched) begin(deviation float64, now int) {
	recent := a.recent
	a.page, a.Shift = page{}, Shift{}
	if offset := running.Median(recent[:]); math.Abs(offset) > pageSlack*deviation {
		a.Shift = Shift{Offset: offset, plays: 4, spread: (recent[5] - recent[1]) / 2, since: now}
	}
}

// follow refines the offset, or ends the shift.
func (a *watched) follow(x *Surprise) {
	gap := x.Residual - a.Offset
	if a.usual++; math.Abs(x.Residual) > min(pageStep*x.Deviation, math.Abs(gap)) {
		a.usual = 0
	}
	switch {
	case a.usual == healedAfter:
		a.page, a.Shift = page{}, Shift{}
	case a.Settled():
	case a.plays >= settledAfter:
		a.plays, a.spread = 0, 0
	default:
		a.plays++
		gap = running.Clip(gap, 4*(a.spread+x.Deviation))
		a.Offset, a.spread = a.Offset+gap/a.plays, a.spread+(math.Abs(gap)-a.spread)/a.plays
	}
}

// Clear ends every action's shift, and every suspicion.
func (s *Shifts) Clear() {
	for i := range s.actions.Values {
		a := &s.actions.Values[i]
		a.page, a.Shift = page{}, Shift{}
	}
	s.shifted, s.level = false, inquiry{}
}

// Code writes the state, or reads it into an empty one.
func (s *Shifts) Code(c *modelfile.Codec) {
	c.Section("shifts", 1, func(c *modelfile.Codec) {
		c.Float(&s.Common)
		c.Bool(&s.shifted)
		c.Int(&s.events)
		s.level.code(c)
		s.unit.code(c)
		s.sizes.Code(c)
		s.sizeSpread.Code(c)
		s.actions.Code(c, func(a *watched) {
			c.Float(&a.Offset, &a.plays, &a.spread)
			c.Int(&a.since)
			c.Int(&a.usual)
			c.Int(&a.foreseen)
			a.page.code(c)
			a.size.Code(c)
			c.Require(c.Len(len(a.recent), 8) == len(a.recent), "count of residuals")
			for i := range a.recent {
				c.Float(&a.recent[i])
			}
		})
	})
}
