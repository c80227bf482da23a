package drift

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/table"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// The kinds of recent level.
const (
	ByAction   = iota // over a short time
	ByCategory        // of an action in one of the context's categories
	SlowByAction
	Levels
)

// level is a Kalman filter's estimate of a state that reverts to 0.
type level struct {
	mean  float64 // in the rewards' units
	known float64 // the share of the state's variance that rewards have explained
	at    int
	usual running.Average // the residual in the long run, which is no change
}

// Recent holds how far each action's rewards have lately been from their
// estimates, in all and in each category. Its zero value is ready.
type Recent struct {
	levels table.Table[level]
	events int
}

// each calls visit for each of an action's levels of one kind.
func (r *Recent) each(kind int, identity uint64, categories []encode.Category, visit func(key uint64, memory, variance float64)) {
	if kind != ByCategory {
		visit(identity+uint64(kind), levelMemory[kind], levelVariance[kind])
		return
	}
	for _, c := range categories {
		visit(feature.Cross(identity, c.Key), max(levelMemory[kind], leastVisits*c.Interval), levelVariance[kind]/float64(len(categories)))
	}
}

// now returns a level as of the present.
func (r *Recent) now(key uint64, memory float64) level {
	l := r.levels.Find(key)
	if l == nil {
		return level{at: r.events}
	}
	keep := math.Exp(-min(float64(max(r.events-l.at, 0))/memory, 50))
	return level{keep * l.mean, keep * keep * l.known, r.events, l.usual}
}

// Estimate returns an action's level of one kind. Its variance is in units of the noise's.
func (r *Recent) Estimate(kind int, identity uint64, categories []encode.Category) (b running.Belief) {
	r.each(kind, identity, categories, func(key uint64, memory, variance float64) {
		l := r.now(key, memory)
		b.Mean, b.Variance = b.Mean+l.mean, b.Variance+variance*(1-l.known)
	})
	return b
}

// Observe takes in a residual, which moves a level by at most bound, and returns each kind's estimate of it from
// before.
func (r *Recent) Observe(identity uint64, categories []encode.Category, residual, bound float64) (before [Levels]float64) {
	r.levels.Prune(maxLevels, func(l *level) float64 { return float64(l.at) })
	for kind := range Levels {
		b := r.Estimate(kind, identity, categories)
		before[kind] = b.Mean
		r.each(kind, identity, categories, func(key uint64, memory, variance float64) {
			l := r.now(key, memory)
			gain := variance * (1 - l.known) / (1 + b.Variance)
			usual, seen := l.usual.Mean(), l.usual.Weight
			if seen >= usualAfter {
				innovation := running.Clip(residual-usual-b.Mean, bound)
				l.mean, l.known = l.mean+gain*innovation, l.known+gain*(1-l.known)
			}
			// The first few residuals may lie further off.
			l.usual.AddWithin(usual+running.Clip(residual-usual, bound*(1+20/(1+seen*seen))), usualMemory)
			stored, _ := r.levels.Ensure(key)
			*stored = l
		})
	}
	r.events++
	return before
}

// Code writes the levels, or reads them into an empty set.
func (r *Recent) Code(c *modelfile.Codec) {
	c.Section("recent levels", 1, func(c *modelfile.Codec) {
		c.Int(&r.events)
		r.levels.Code(c, func(l *level) {
			c.Float(&l.mean, &l.known)
			c.Int(&l.at)
			l.usual.Code(c)
		})
	})
}
