package catoni

import "slices"

// Level describes one confidence set.
type Level struct {
	Number  int // VACB's l, or 0
	Samples int
	Radius  float64 // β at the latest refit
	// EmptyCandidateSets counts the refits at which no function was a candidate,
	// and the one that came nearest was used.
	EmptyCandidateSets int
	// Members are the positions of the functions in the set, for a [Finite]
	// class. For [Predictions] they are positions in [Policy.Models].
	Members []int
	// Action is the id of the one action that the set is for, if there is one.
	Action string
}

// Levels describes the confidence sets that have samples: one for [OFUL], and
// one a level for [VACB]. An action with sets of its own adds as many again.
func (p *Policy) Levels() []Level {
	p.mu.RLock()
	defer p.mu.RUnlock()
	var levels []Level
	for _, l := range p.taughtLevels() {
		described := Level{
			Number: l.number, Samples: len(l.points), Radius: l.radius, EmptyCandidateSets: l.emptySets, Action: p.layout.ID(l.block),
		}
		if set, ok := l.set.(*finiteSet); ok {
			described.Members = slices.Clone(set.members)
		}
		levels = append(levels, described)
	}
	return levels
}

func (p *Policy) taughtLevels() (levels []*level) {
	for block := 0; p.learner != nil && block < len(p.classes); block++ {
		levels = append(levels, p.learner.levels(block)...)
	}
	return slices.DeleteFunc(levels, func(l *level) bool { return len(l.points) == 0 })
}

// Models returns the names of the models of [Predictions]. It is empty for any
// other class, and before the first outcome.
func (p *Policy) Models() []string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if class, ok := p.classes[0].(*predictions); ok {
		return slices.Clone(class.names)
	}
	return nil
}

// Survivors returns, in alphabetical order, the [Policy.Models] that the rewards
// have not ruled out. VACB's levels can disagree, so for it these are the models
// in the most confidence sets. To survive is to do no worse than the other
// models, which does not make one right.
func (p *Policy) Survivors() (names []string) {
	models := p.Models()
	if len(models) == 0 {
		return nil
	}
	votes := make([]int, len(models))
	for _, level := range p.Levels() {
		for _, member := range level.Members {
			votes[member]++
		}
	}
	most := slices.Max(votes)
	for i, name := range models {
		if votes[i] == most {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
