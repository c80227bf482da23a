package tails

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// Extreme is an event of which only a part may have been learned.
type Extreme struct {
	Event    encode.Event
	Identity uint64
	Body     float64 // the clipped reward, less the model's centre
	Tail     float64
	Plays    float64 // the action's, when it came
	Credited float64 // the part of the tail that has been learned
}

// Extremes holds the few events with the largest tails. Each counts only up to
// the ceiling, a small multiple of the largest tail that is not held, so no
// single event outweighs what others have shown. The rest of it is learned as
// the ceiling rises.
type Extremes struct {
	Held    []Extreme // smallest first
	ceiling float64
}

// Allowed is how much of a tail counts now. One that is far beyond the ceiling
// is unlike all else that was seen, and counts the less the further it is.
func (e *Extremes) Allowed(tail float64) float64 {
	if far := farRatio * e.ceiling; math.Abs(tail) > far {
		return e.ceiling * (far / tail)
	}
	return running.Clip(tail, e.ceiling)
}

// WouldHold reports whether a tail is among the largest.
func (e *Extremes) WouldHold(tail float64) bool { return math.Abs(tail)*ceilingRatio > e.ceiling }

// Hold takes in an event. If that raises the ceiling, it lets go of the smallest
// that was held, and calls credit for each of which more now counts, with how
// much counted before. A tail over the plausible size raises nothing.
func (e *Extremes) Hold(x Extreme, plausible float64, credit func(x *Extreme, before float64)) {
	e.Held = append(e.Held, x)
	slices.SortStableFunc(e.Held, func(a, b Extreme) int { return cmp.Compare(math.Abs(a.Tail), math.Abs(b.Tail)) })
	if len(e.Held) <= heldEvents {
		return
	}
	if third := math.Abs(e.Held[0].Tail); third <= plausible {
		e.ceiling = ceilingRatio * third
	}
	for i := range e.Held {
		x := &e.Held[i]
		if before, now := x.Credited, e.Allowed(x.Tail); math.Abs(now) > math.Abs(before) {
			x.Credited = now
			credit(x, before)
		}
	}
	e.Held = slices.Delete(e.Held, 0, 1)
}

// Release returns and lets go of the held event with this identity and reward,
// if there is one.
func (e *Extremes) Release(identity uint64, reward float64) (x Extreme, held bool) {
	i := slices.IndexFunc(e.Held, func(x Extreme) bool { return x.Identity == identity && x.Event.Reward == reward })
	if i >= 0 {
		x = e.Held[i]
		e.Held = slices.Delete(e.Held, i, i+1)
	}
	return x, i >= 0
}

// Decay multiplies the weight of every event by keep.
func (e *Extremes) Decay(keep float64) {
	running.Fade(keep, &e.ceiling)
	for i := range e.Held {
		e.Held[i].Event.Weight *= keep
		e.Held[i].Plays *= keep
	}
	e.Held = slices.DeleteFunc(e.Held, func(x Extreme) bool { return x.Event.Weight < 1.0/64 })
}
