package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/forest"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/tails"
)

// learn teaches every model the event of the last forecast.
func (r *regime) learn(e *Event, f *forecast) {
	in, t := &r.input, &r.tails
	r.linear.Measure(&in.context, &in.action)
	r.remembered++

	shift := r.shifts.Of(in.action.Identity)
	offset := r.shifts.Common + shift.Offset
	reward := e.Reward - r.centre - offset
	widened := r.admitNovelty(reward-f.Means[running.Clipped], f)
	body, tail := r.split(reward, f)
	if !shift.Settled() { // the offset is still the mean of all that the body leaves
		tail = 0
	}
	credited := t.Extremes.Allowed(tail)
	residuals := running.ByFit{body - f.Means[running.Clipped], body + credited - f.Means[running.Whole]}
	if r.scaled {
		r.judge(f, parts{body, credited}, e.Weight)
	}
	noise := f.local.InRegression()
	r.linear.Update(&r.row, residuals, noise/e.Weight)
	r.forest.Add(forest.Rewards{running.MomentsOf(body, e.Weight), running.MomentsOf(body+credited, e.Weight)})

	t.Contest.Add(running.ByFit{residuals[running.Clipped] + credited - f.tail, residuals[running.Whole]}, t.Noise.Typical(), t.Accounts.Spread(nil), e.Weight)
	f.account.Count++
	f.account.Rewards = f.account.Rewards.Plus(running.MomentsOf(offset+body+credited, e.Weight))
	t.Accounts.Enter(f.account, running.MomentsOf(credited, e.Weight))

	isCommon := t.Noise.Vote(e.Reward)
	if !r.scaled || !shift.Settled() || widened {
		return
	}
	if !isCommon {
		t.Noise.ObserveSize(math.Abs(residuals[running.Clipped]+tail) / f.deviation)
	}
	t.Noise.Observe(residuals, noise/(noise+f.Variance), &f.local, &in.context, f.account)
	r.hold(e, f, body, tail, credited)
}

// admitNovelty widens the clipping where two events of a newcomer in a row surprise
// alike, and reports whether it did. The clipped fit would otherwise take ages to
// reach a level that is far from all others.
func (r *regime) admitNovelty(surprise float64, f *forecast) (widened bool) {
	if !f.newcomer {
		surprise = 0
	}
	agreed := min(math.Abs(surprise), math.Abs(r.novelSurprise))
	if widened = agreed > f.bound && (surprise > 0) == (r.novelSurprise > 0); widened {
		f.bound, r.nextUpkeep = agreed, min(r.nextUpkeep, r.events+r.shortestInterval+warmUpEvents)
	}
	r.novelSurprise = surprise
	return widened
}

// hold keeps an event whose tail is among the largest.
func (r *regime) hold(e *Event, f *forecast, body, tail, credited float64) {
	if x := &r.tails.Extremes; x.WouldHold(tail) {
		x.Hold(tails.Extreme{Event: e.Clone(), Identity: r.input.action.Identity, Body: body, Tail: tail, Plays: f.account.Tails.Weight, Credited: credited}, r.credit)
	}
}

// credit learns more of a held event's tail.
func (r *regime) credit(x *tails.Extreme, before float64) {
	r.input.context.Encode(&r.context, x.Event.Context)
	f := r.forecast(&x.Event)
	r.amend(&f, parts{x.Body, before}, parts{x.Body, x.Credited}, x.Event.Weight)
}

// parts are those of a reward that are learned.
type parts struct{ body, tail float64 }

// amend changes the reward of the event of the last forecast.
func (r *regime) amend(f *forecast, old, now parts, weight float64) {
	change := running.Revised(old.body+old.tail, now.body+now.tail, weight)
	r.linear.Revise(&r.row, running.ByFit{now.body - old.body, now.body + now.tail - old.body - old.tail}, f.local.InRegression()/weight)
	r.forest.Add(forest.Rewards{running.Revised(old.body, now.body, weight), change})
	r.tails.Noise.Revise(old.tail, now.tail)
	f.account.Rewards = f.account.Rewards.Plus(change)
	r.tails.Accounts.Enter(f.account, running.Revised(old.tail, now.tail, weight))
}
