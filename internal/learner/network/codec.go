package network

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/learner/table"
	"github.com/ballast-bandits/ballast/internal/maths/kernel"
)

// Code implements [expert.Expert].
func (n *Network) Code(c *modelfile.Codec) {
	c.Section("network", 1, func(c *modelfile.Codec) {
		c.Int(&n.events)
		c.Int(&n.nextSurvey)
		c.Int(&n.silentUntil)
		c.Float(&n.span, &n.trainer.misfit)
		c.Bool(&n.rivalry)
		c.Bool(&n.resting)
		for _, buckets := range []*table.Table[struct{}]{&n.inputs, &n.terms} {
			buckets.Code(c, func(*struct{}) { c.Int(new(int)) })
		}
		n.hidden.code(c)
		n.heads.code(c)
		modelfile.Slice(c, &n.seen, func(row *kernel.Row) {
			c.Float32s(row[:])
			c.Require(slices.Min(row[:]) >= 0, "activity")
		})
		inputs, terms := len(n.inputs.Keys), len(n.terms.Keys)
		c.Require(n.span >= 0 && min(inputs, terms) > 0 && len(n.hidden.weights) == inputs && len(n.heads.weights) == outputs*terms && len(n.seen) == terms, "size of the network")
		n.frames.code(c)
		modelfile.Slice(c, &n.memory.examples, func(x *example) { x.code(c, inputs, terms) })
		if c.Reading() && c.Sound() {
			for i := range n.memory.examples {
				n.memory.entries += len(n.memory.examples[i].entries)
			}
			n.rivals = n.listRivals(&n.frames)
			n.retarget()
		}
	})
}

func (x *example) code(c *modelfile.Codec, inputs, terms int) {
	weight := float64(x.weight)
	c.Float(&x.reward, &weight)
	c.Uint64(&x.identity)
	c.Uint64(&x.digest)
	c.Int64(&x.tag)
	c.Int(&x.inputs)
	modelfile.Slice(c, &x.entries, func(e *kernel.Entry) {
		word := uint64(e.Row)<<32 | uint64(math.Float32bits(e.Value))
		c.Uint64(&word)
		if c.Reading() {
			*e = kernel.Entry{Row: uint32(word >> 32), Value: math.Float32frombits(uint32(word))}
		}
	})
	if !c.Reading() || !c.Require(x.inputs >= 0 && x.inputs < len(x.entries) && weight >= 0 && weight <= heaviestEvent, "example") {
		return
	}
	x.weight = float32(weight)
	for i, e := range x.entries {
		rows := inputs
		if i >= x.inputs {
			rows = terms
		}
		c.Require(int(e.Row) < rows && e.Value*e.Value < 1e4, "term of an example")
	}
}
