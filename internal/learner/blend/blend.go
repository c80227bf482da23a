// Package blend finds how far to trust each of several models that would
// change a main model's estimate.
package blend

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// maxModels is the most models in one blend.
const maxModels = 6

const (
	refitInterval = 8   // events
	heaviestEvent = 100 // the most weight that one counts for
	noiseFloor    = 10  // variances of the noise, that an event's divisor has at least
	leastScale    = 4   // of Catoni's ψ

	// The z² at which the tails start to count is tailProof, plus tailPenalty
	// for each factor of e by which their variance outweighs the bodies'.
	tailProof, tailPenalty = 1, 0.5
)

// Vector holds a number for each model.
type Vector [maxModels]float64

// Dot returns vᵀw.
func (v *Vector) Dot(w *Vector) (sum float64) {
	for k, x := range v {
		sum += x * w[k]
	}
	return sum
}

// Settings describe a kind of blend.
type Settings struct {
	Memory float64 // in events
	Proof  float64 // the z² at which a model starts to count
	// Gain, if set, multiplies the weights, and their sum is then kept to 1.
	Gain float64
}

// evidence sums d·r over events, for one model's difference d from the main
// model and one part r of the main model's residual. It is the gradient of the
// excess squared loss of the blend over the main model.
type evidence struct{ sum, squares float64 }

// add passes a term through Catoni's ψ(u) = sign(u)·ln(1 + |u| + u²/2), on the
// scale of the sum's own deviation: it counts in full unless it rivals all before it.
func (e *evidence) add(term float64) {
	term = running.Clip(term, 1e100)
	if scale := 2*math.Sqrt(e.squares) + leastScale; 8*math.Abs(term) > scale {
		u := math.Abs(term) / scale
		term = math.Copysign(scale*math.Log1p(u+u*u/2), term)
	}
	e.sum, e.squares = e.sum+term, e.squares+term*term
}

// Blend regresses the main model's error on each other model's difference from
// it, on rewards that none of them has yet learned. Its zero value trusts none.
type Blend struct {
	Weights Vector

	fitted      Vector // the weights before the gain
	gram        [maxModels]Vector
	body, tails [maxModels]evidence
	expected    Vector // the variance of the tails' sums, had tails come as often as usual
	events      int
}

// Observation is one new reward.
type Observation struct {
	Differences      Vector
	Body, Tail       float64 // their sum is the reward less the main model's estimate
	Noise, TailNoise float64 // their variances
	Weight           float64
	Revision         bool // Body and Tail are changes to a reward that was observed
}

// Observe takes in one reward.
func (b *Blend) Observe(s *Settings, o *Observation) {
	spread := 0.0
	for _, d := range o.Differences {
		spread = max(spread, d*d)
	}
	// The divisor depends on no reward, so the weights still aim at the mean.
	weight := min(o.Weight, heaviestEvent) / (spread + noiseFloor*o.Noise)
	for k, d := range o.Differences {
		if d == 0 {
			continue
		}
		share := weight * d
		b.body[k].add(share * o.Body)
		b.tails[k].add(share * o.Tail)
		if !o.Revision {
			b.expected[k] += min(share*(share*o.TailNoise), 1e200)
			for j, other := range o.Differences {
				b.gram[k][j] += share * other
			}
		}
	}
	if b.events++; b.events%refitInterval == 0 {
		b.Decay(1 - refitInterval/s.Memory)
		b.refit(s)
	}
}

// refit is least squares by coordinate descent, with weights from 0 to 1. Each
// sum is shrunk by the garrote, and so counts only once it is beyond chance.
func (b *Blend) refit(s *Settings) {
	var moments, variances Vector
	for k := range maxModels {
		body, tail := b.body[k], b.tails[k]
		if tail.sum == 0 && body.sum == 0 {
			continue
		}
		tail.squares = max(tail.squares, b.expected[k])
		kept := garrote(tail.sum, tail.squares, tailProof+tailPenalty*math.Log1p(tail.squares/(body.squares+running.SmallestWeight)))
		moments[k], variances[k] = body.sum+kept*tail.sum, body.squares+kept*kept*tail.squares
	}
	w := &b.fitted
	for range 2 {
		for k := range maxModels {
			w[k] = 0
			if rest := moments[k] - b.gram[k].Dot(w); rest > 0 && b.gram[k][k] > running.SmallestWeight {
				w[k] = min(garrote(rest, variances[k], s.Proof)*rest/b.gram[k][k], 1)
			}
		}
	}
	if b.Weights = *w; s.Gain > 0 {
		divisor := max(b.Total(), 1/s.Gain)
		for k := range w {
			b.Weights[k] /= divisor
		}
	}
}

// garrote is Breiman's non-negative garrote: max(1 − proof/z², 0).
func garrote(sum, variance, proof float64) float64 {
	if !(sum*sum > proof*variance) {
		return 0
	}
	return 1 - proof*variance/(sum*sum)
}

// Total is the sum of the weights.
func (b *Blend) Total() (sum float64) {
	for _, w := range b.Weights {
		sum += w
	}
	return sum
}

// Decay multiplies the weight of every observation by keep.
func (b *Blend) Decay(keep float64) {
	for k := range maxModels {
		for j := range maxModels {
			running.Fade(keep, &b.gram[k][j])
		}
		running.Fade(keep, &b.body[k].sum, &b.tails[k].sum)
		running.Fade(keep*keep, &b.body[k].squares, &b.tails[k].squares, &b.expected[k])
	}
}

// Code writes the blend, or reads it into an empty one.
func (b *Blend) Code(c *modelfile.Codec) {
	c.Section("blend", 1, func(c *modelfile.Codec) {
		c.Int(&b.events)
		models := c.Len(maxModels, 8)
		if !c.Require(models <= maxModels, "count of models") {
			return
		}
		for k := range models {
			c.Float(&b.Weights[k], &b.fitted[k], &b.expected[k], &b.body[k].sum, &b.body[k].squares, &b.tails[k].sum, &b.tails[k].squares)
			for j := range models {
				c.Float(&b.gram[k][j])
			}
		}
	})
}
