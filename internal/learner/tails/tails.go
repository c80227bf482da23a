package tails

import (
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// Tails is all that is known of how rewards scatter about their predictions.
type Tails struct {
	Noise    Noise
	Accounts Accounts
	Extremes Extremes
	Contest  Contest
}

// Decay multiplies the weight of every event by keep.
func (t *Tails) Decay(keep float64) {
	t.Noise.Decay(keep)
	t.Accounts.Decay(keep)
	t.Extremes.Decay(keep)
	t.Contest.Decay(keep)
}

// Code writes the state, or reads it into an empty one.
func (t *Tails) Code(c *modelfile.Codec) {
	c.Section("tails", 2, func(c *modelfile.Codec) {
		n, l := &t.Noise, &t.Accounts
		c.Float(&n.common, &n.lead, &n.reach)
		for _, a := range []*running.Average{&n.scale, &n.squares[running.Clipped], &n.squares[running.Whole]} {
			a.Code(c)
			c.Require(a.Weight > 0, "noise")
		}
		l.pool.Code(c)
		c.Int(&l.actions)
		c.Float(&l.needed, &t.Extremes.ceiling)
		modelfile.Slice(c, &t.Extremes.Held, func(x *Extreme) {
			x.Event.Code(c)
			if c.Version() > 1 {
				c.Int64(&x.Event.Tag)
			}
			c.Uint64(&x.Identity)
			c.Float(&x.Body, &x.Tail, &x.Plays, &x.Credited)
		})
		c.Float(&t.Contest.sum, &t.Contest.norm, &t.Contest.expected)
		n.fourth.Code(c)
		l.Code(c, func(a *Account) {
			c.String(&a.ID)
			c.Int(&a.Count)
			c.Int(&a.Since)
			a.Rewards.Code(c)
			a.Tails.Code(c)
			modelfile.Index(c, &a.status, int(statuses))
			a.noise.Code(c)
			a.weights.Code(c)
			c.Float(&a.Revised)
		})
	})
}
