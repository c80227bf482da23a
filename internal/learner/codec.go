package learner

import (
	"github.com/ballast-bandits/ballast/internal/learner/format1"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// Code writes the model, or reads it into a new one.
func (m *Model) Code(c *modelfile.Codec) {
	if c.Version() == 1 {
		c.Convert(format1.Rewrite, m.Code)
		return
	}
	c.Section("default policy", 1, func(c *modelfile.Codec) {
		c.Float(&m.HalfLife, &m.MinExploration)
		m.code(c)
		modelfile.Optional(c, &m.former, func(r *regime) {
			if c.Reading() {
				*r = *newRegime()
			}
			r.code(c)
		})
		codeIfPresent(c, m.runs.Code)
	})
}

func (r *regime) code(c *modelfile.Codec) {
	c.Float(&r.centre, &r.remembered, &r.toKeep, &r.novelSurprise)
	for _, count := range []*int{&r.events, &r.lastUpkeep, &r.nextUpkeep, &r.shortestInterval} {
		c.Int(count)
	}
	c.Require(r.events >= 0 && r.remembered >= 0, "count of events")
	c.Bool(&r.scaled)
	c.Bool(&r.sorted)
	for _, events := range []*[]Event{&r.waiting, &r.revisions} {
		modelfile.Slice(c, events, func(e *Event) { e.Code(c) })
	}
	modelfile.Slice(c, &r.suspended, func(s *suspended) {
		s.Code(c)
		c.Int(&s.due)
	})
	r.context.Code(c)
	r.actions.Code(c)
	r.linear.Code(c, r.context.Slots(), r.actions.Slots())
	r.tails.Code(c)
	codeIfPresent(c, r.forest.Code, r.shape[running.Clipped].Code, r.shape[running.Whole].Code, r.levels.Code, r.recent.Code, r.shifts.Code, r.staleness.Code)
	if c.Reading() && c.Sound() && r.events < warmUpEvents && len(r.waiting) > 0 {
		r.sketch()
	}
}

// codeIfPresent codes parts that a file may lack, and that then start empty. A
// file holds the first so many.
func codeIfPresent(c *modelfile.Codec, parts ...func(*modelfile.Codec)) {
	if stored := c.Len(len(parts), 8); c.Require(stored <= len(parts), "count of parts") {
		for _, code := range parts[:stored] {
			code(c)
		}
	}
}
