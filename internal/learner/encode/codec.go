package encode

import "github.com/ballast-bandits/ballast/internal/core/modelfile"

// Code writes the vocabulary, or reads it into a new one.
func (v *Vocabulary) Code(c *modelfile.Codec) {
	c.Section("vocabulary", 1, func(c *modelfile.Codec) {
		c.Float(&v.events, &v.marked)
		c.Bool(&v.strayed)
		codeSlots(c, &v.slots)
		v.variables.Code(c, func(known *Variable) { modelfile.Index(c, known, MaxVariables) })
		v.words.Code(c, func(w *Word) {
			c.Float(&w.count, &w.since, &w.marked)
			w.scaler.code(c)
			c.Bool(&w.measured)
			c.Bool(&w.constant)
			c.Bool(&w.category)
			modelfile.Index(c, &w.variable, MaxVariables)
			for _, slot := range []*uint8{&w.slot, &w.measureSlot, &w.squareSlot} {
				modelfile.Index(c, slot, len(v.slots))
			}
			c.Require(w.scaler.spread > 0 || !w.measured && !w.constant && w.squareSlot == 0, "spread")
			for f := range w.Noise {
				w.Noise[f].Code(c)
			}
		})
	})
}

func codeSlots(c *modelfile.Codec, slots *[]Term) {
	modelfile.Slice(c, slots, func(t *Term) {
		c.Uint64(&t.Key)
		modelfile.Index(c, &t.Variable, MaxVariables)
	})
	c.Require(len(*slots) >= 1 && len(*slots) <= MaxSlots, "count of dense terms")
}

func (s *scaler) code(c *modelfile.Codec) {
	c.Float(&s.centre, &s.spread, &s.size)
	modelfile.Index(c, &s.seen, spreadSample+1)
	c.Floats(&s.sample)
	modelfile.Optional(c, &s.history, func(h *history) {
		c.Floats(&h.sample)
		c.Int(&h.stride)
		c.Int(&h.wait)
		c.Int(&h.strays)
		c.Float(&h.distance)
	})
}
