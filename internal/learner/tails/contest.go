package tails

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// Contest compares the two fits by their squared errors on rewards that they
// have not yet learned: it sums the clipped fit's excess loss.
type Contest struct {
	sum      float64
	norm     float64 // the root of the sum of squares
	expected float64 // what norm would be if tails had come as often as usual
}

// Add scores one event from each fit's error. Dividing by the fits' distance
// keeps the few events on which they differ wildly from deciding the contest.
func (c *Contest) Add(errors running.ByFit, typical, tailVariance, weight float64) {
	distance := errors[running.Clipped] - errors[running.Whole]
	excess := weight * distance / (math.Abs(distance) + typical) * (errors[running.Clipped] + errors[running.Whole])
	c.expected = math.Hypot(c.expected, 2*weight*distance/(math.Abs(distance)+typical)*math.Sqrt(tailVariance))
	c.sum, c.norm = c.sum+excess, math.Hypot(c.norm, excess)
}

// Revise scores a change of the reward of an event for which the whole fit's
// estimate is above the clipped one's by distance.
func (c *Contest) Revise(distance, change, typical, weight float64) {
	excess := weight * distance / (math.Abs(distance) + typical) * 2 * change
	c.sum, c.norm = c.sum+excess, math.Hypot(c.norm, excess)
}

// Decay multiplies the weight of every event by keep.
func (c *Contest) Decay(keep float64) {
	running.Fade(keep, &c.sum)
	running.Fade(math.Sqrt(keep), &c.norm, &c.expected)
}

// Trusted is the clipped fit until the whole one leads by some standard errors.
// A whole fit that is merely noisier falls behind in time, so the margin narrows.
func (c *Contest) Trusted(events, typical float64) running.Fit {
	if margin := lastMargin + (firstMargin-lastMargin)/(1+events/marginEvents); c.sum > margin*(max(c.norm, c.expected)+typical) {
		return running.Whole
	}
	return running.Clipped
}
