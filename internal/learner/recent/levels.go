// Package recent is the expert that follows spells: how far each action's
// rewards have lately been from their estimates, in all and in each category.
package recent

import (
	"math"
	"sync"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/expert"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/table"
)

const (
	maxLevels   = 1 << 16
	usualAfter  = 1.5  // residuals, that give a level its long-run mean before it moves
	usualMemory = 5000 // residuals
	leastVisits = 12   // of a category, for which its level lasts
	proof       = 18
	doubt       = 0.5 // the share of a level's variance that counts toward the bonus
)

// kinds gives the events for which each kind of level lasts, and its variance over the noise's.
var kinds = [...]struct {
	memory, variance float64
	byCategory       bool
}{{150, 0.4, false}, {1200, 1.7, true}, {1500, 0.1, false}, {15, 2, false}}

// level is a Kalman filter's estimate of a state that reverts to 0.
type level struct {
	mean  float64 // in the rewards' units
	known float64 // the share of the state's variance that rewards have explained
	at    int
	usual running.Average // the residual in the long run, which is no change
}

// Levels is the expert. Its zero value is ready.
type Levels struct {
	levels table.Table[level]
	events int
	last   uint64  // the action that was played last
	reward float64 // that it earned

	parts [len(kinds)][]part // of the event of the last Predict
}

// part is one level of an action, as of the present.
type part struct {
	level
	key      uint64
	variance float64 // what is left of it, over the noise's
}

// Voices implements [expert.Expert].
func (*Levels) Voices() (voices []expert.Voice) {
	for range kinds {
		voices = append(voices, expert.Voice{Target: expert.Residual, Recent: true, Proof: proof})
	}
	return append(voices, expert.Voice{Recent: true, Proof: proof})
}

// appendParts appends an action's levels of one kind.
func (r *Levels) appendParts(parts []part, kind int, identity uint64, categories []encode.Category) []part {
	k := &kinds[kind]
	if !k.byCategory {
		return append(parts, r.now(identity+uint64(kind), k.memory, k.variance))
	}
	for _, c := range categories {
		parts = append(parts, r.now(feature.Cross(identity, c.Key), max(k.memory, leastVisits*c.Interval), k.variance/float64(len(categories))))
	}
	return parts
}

func (r *Levels) now(key uint64, memory, variance float64) part {
	l := r.levels.Find(key)
	if l == nil {
		return part{level{at: r.events}, key, variance}
	}
	keep := math.Exp(-min(float64(max(r.events-l.at, 0))/memory, 50))
	return part{level{keep * l.mean, keep * keep * l.known, r.events, l.usual}, key, variance * (1 - keep*keep*l.known)}
}

func total(parts []part) (b running.Belief) {
	for i := range parts {
		b.Mean, b.Variance = b.Mean+parts[i].mean, b.Variance+parts[i].variance
	}
	return b
}

// Predict implements [expert.Expert].
func (r *Levels) Predict(e *expert.Event, opinions []expert.Opinion) {
	for kind := range kinds {
		r.parts[kind] = r.appendParts(r.parts[kind][:0], kind, e.Action.Identity, e.Context.Categories)
		opinions[kind] = expert.Opinion{Mean: total(r.parts[kind]).Mean, Known: true}
	}
	opinions[len(kinds)] = r.repeat(e.Action)
}

// repeat is the opinion that the action played last will earn the same again.
func (r *Levels) repeat(a *encode.Action) expert.Opinion {
	return expert.Opinion{Mean: r.reward, Known: a.Identity == r.last && r.last != encode.Anonymous}
}

// Learn implements [expert.Expert].
func (r *Levels) Learn(e *expert.Event, reward expert.Reward) {
	if !reward.Timely {
		return
	}
	r.last, r.reward = e.Action.Identity, reward.Final
	for _, parts := range r.parts {
		b := total(parts)
		for i := range parts {
			p := &parts[i]
			usual, seen := p.usual.Mean(), p.usual.Weight
			if gain := p.variance / (1 + b.Variance); seen >= usualAfter {
				p.mean += gain * running.Clip(reward.Residual-usual-b.Mean, reward.Reach)
				p.known += gain * (1 - p.known)
			}
			// The first few residuals may lie further off.
			p.usual.AddWithin(usual+running.Clip(reward.Residual-usual, reward.Reach*(1+20/(1+seen*seen))), usualMemory)
			stored, _ := r.levels.Ensure(p.key)
			*stored = p.level
		}
	}
	r.levels.Prune(maxLevels, func(l *level) float64 { return float64(l.at) })
	r.events++
}

// Revise implements [expert.Expert]. When a revision comes says nothing of the present.
func (*Levels) Revise(*expert.Event, expert.Reward, expert.Reward) {}

// Tend implements [expert.Expert].
func (*Levels) Tend([]float64, sync.Locker) {}

// Forget implements [expert.Expert]. Levels fade by themselves.
func (*Levels) Forget(float64) {}

// Sift implements [expert.Expert]. Levels keep no events.
func (*Levels) Sift(func(*int64) bool) {}

// Bytes implements [expert.Expert].
func (r *Levels) Bytes() int { return r.levels.Bytes() }

// Limit implements [expert.Expert].
func (r *Levels) Limit(bytes int) { r.levels.Limit(bytes) }

type view struct {
	levels     *Levels
	weights    []float64
	categories []encode.Category
	parts      []part
}

var views = sync.Pool{New: func() any { return new(view) }}

// View implements [expert.Expert].
func (r *Levels) View(context *encode.Context, weights []float64) expert.View {
	v, _ := views.Get().(*view)
	v.levels, v.weights, v.categories = r, weights, context.Categories
	return v
}

func (v *view) Estimate(a *encode.Action, opinions []expert.Opinion) {
	opinions[len(kinds)] = v.levels.repeat(a)
	for kind, weight := range v.weights[:len(kinds)] {
		if weight > 0 {
			v.parts = v.levels.appendParts(v.parts[:0], kind, a.Identity, v.categories)
			b := total(v.parts)
			opinions[kind] = expert.Opinion{Mean: b.Mean, Deviation: math.Sqrt(doubt * b.Variance), Known: true}
		}
	}
}

func (v *view) Close() {
	v.levels = nil
	views.Put(v)
}

// Code implements [expert.Expert].
func (r *Levels) Code(c *modelfile.Codec) {
	c.Section("recent levels", 2, func(c *modelfile.Codec) {
		if c.Version() > 1 {
			c.Uint64(&r.last)
			c.Float(&r.reward)
		}
		c.Int(&r.events)
		r.levels.Code(c, func(l *level) {
			c.Float(&l.mean, &l.known)
			c.Require(l.known >= 0 && l.known <= 1, "level")
			c.Int(&l.at)
			l.usual.Code(c)
		})
	})
}
