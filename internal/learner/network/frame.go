package network

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/table"
)

const (
	capRatio   = 4 // of the largest reward that counts in full to the third largest
	ownEdge    = 8 // rewards, from which on an action has an edge of its own
	sizeShrink = 2 // pseudo-events that draw an action's mean size toward that of all, for each unit of its squared spread
)

// frame turns an action's rewards into targets: reward = edge + scale·target.
// The edge is the end of their range that they crowd toward, such as the 0 of no
// sale, so targets are not negative, and those above 0 have a mean of about 1.
type frame struct {
	edge, scale float64
	spread      float64 // the deviation of the targets above 0
}

// frames are those of all actions, as of the last survey of the examples.
type frames struct {
	own    table.Table[frame]
	pooled frame
	limit  float64 // on the size of a reward
	binary bool    // whether all rewards are one of two values
}

func (f *frames) of(identity uint64) frame {
	if own := f.own.Find(identity); own != nil {
		return *own
	}
	return f.pooled
}

// target is what the network learns of a reward.
func (f *frames) target(identity uint64, reward float64) float32 {
	own := f.of(identity)
	if own.scale == 0 {
		return 0
	}
	return float32(running.Clip((running.Clip(reward, f.limit)-own.edge)/own.scale, maxExamples))
}

// span describes some rewards.
type span struct {
	low, high, sum, count float64
	atLow, atHigh         float64
	edge                  float64
	sizes                 running.Moments // of their distances from the edge, where not 0
}

func (s *span) add(reward float64) {
	if s.count == 0 || reward < s.low {
		s.low, s.atLow = reward, 0
	}
	if s.count == 0 || reward > s.high {
		s.high, s.atHigh = reward, 0
	}
	if reward == s.low {
		s.atLow++
	}
	if reward == s.high {
		s.atHigh++
	}
	s.sum, s.count = s.sum+reward, s.count+1
}

func (s *span) twoValued() bool { return s.atLow+s.atHigh >= s.count }

// survey finds the frames of some examples.
func survey(examples []example) (f frames) {
	f.limit = limitOf(examples)
	var spans table.Table[span]
	var all span
	for i := range examples {
		reward := running.Clip(examples[i].reward, f.limit)
		s, _ := spans.Ensure(examples[i].identity)
		s.add(reward)
		all.add(reward)
	}
	f.binary = all.twoValued()
	side := placeEdges(spans.Values, &all)
	for i := range examples {
		s := spans.Find(examples[i].identity)
		if size := side * (running.Clip(examples[i].reward, f.limit) - s.edge); size > 0 {
			s.sizes = s.sizes.Plus(running.MomentsOf(size/f.limit, 1))
		}
	}
	var squaredSpread running.Average
	for i := range spans.Values {
		s := &spans.Values[i]
		all.sizes = all.sizes.Plus(s.sizes)
		if mean := s.sizes.Mean(); mean*mean > 0 && !s.twoValued() {
			squaredSpread.Sum += s.sizes.Weight * s.sizes.Variance() / (mean * mean)
			squaredSpread.Weight += s.sizes.Weight - 1
		}
	}
	spread := math.Sqrt(squaredSpread.Sum / max(squaredSpread.Weight, 1))
	f.pooled = frame{all.edge, side * f.limit * all.sizes.Mean(), spread}
	for i, s := range spans.Values {
		own, _ := f.own.Ensure(spans.Keys[i])
		*own = frame{s.edge, f.pooled.scale, spread}
		switch pseudo := sizeShrink * spread * spread; {
		case s.sizes.Weight > 0:
			own.scale = side * f.limit * (s.sizes.Sum + pseudo*all.sizes.Mean()) / (s.sizes.Weight + pseudo)
		case s.edge != all.edge: // it has always given the same
			own.scale = 0
		}
	}
	return f
}

// limitOf returns the size to which rewards are cut, so that no one or two decide a frame.
func limitOf(examples []example) float64 {
	var largest [3]float64
	for i := range examples {
		if size := math.Abs(examples[i].reward); size > largest[0] {
			largest[0] = size
			slices.Sort(largest[:])
		}
	}
	return capRatio * cmp.Or(largest[:]...)
}

// placeEdges sets each span's edge, and returns 1 if rewards lie above the edges
// and -1 if below. An end that all actions share is their edge, and otherwise
// each has its own, on the side of the shorter tails.
func placeEdges(spans []span, all *span) (side float64) {
	sharedLow, sharedHigh, twoValued, skew := true, true, true, 0.0
	for _, s := range spans {
		if s.low < s.high {
			sharedLow, sharedHigh = sharedLow && s.low == all.low, sharedHigh && s.high == all.high
			twoValued, skew = twoValued && s.twoValued(), skew+s.count*(s.high+s.low)-2*s.sum
		}
	}
	low := twoValued || skew >= 0
	if sharedLow != sharedHigh {
		low = sharedLow
	}
	end := func(s *span) float64 {
		if low {
			return s.low
		}
		return s.high
	}
	all.edge = end(all)
	for i := range spans {
		s := &spans[i]
		s.edge = end(s)
		if s.count < ownEdge || low && sharedLow && twoValued || !low && sharedHigh && twoValued {
			s.edge = all.edge
		}
	}
	if low {
		return 1
	}
	return -1
}

func (f *frames) code(c *modelfile.Codec) {
	code := func(own *frame) {
		c.Float(&own.edge, &own.scale, &own.spread)
		c.Require(max(math.Abs(own.edge), math.Abs(own.scale)) < 1e110 && own.spread >= 0 && own.spread < maxExamples, "frame")
	}
	f.own.Code(c, code)
	code(&f.pooled)
	c.Float(&f.limit)
	c.Require(f.limit >= 0, "limit")
	c.Bool(&f.binary)
}
