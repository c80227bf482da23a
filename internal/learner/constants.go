package learner

import "github.com/ballast-bandits/ballast/internal/learner/blend"

// The start.
const (
	warmUpEvents    = 8  // that fix the rewards' centre
	warmUpDiffering = 3  // rewards off that centre, which fix their first scale
	watchedAfter    = 30 // events, from which on changes are looked for
)

// Changes.
const (
	suspendedFor = 48      // events, for which one that may start a change is not learned
	formerKept   = 1 << 17 // events, for which the regime before a change of unit is kept
	ampleShare   = 0.02    // of the events; a coefficient that rests on fewer is forgotten less
	levelReach   = 2.5     // how much further than a body a recent level's residual may lie
	levelDoubt   = 0.5     // the share of a recent level's variance that counts toward the bonus
)

// The blends.
const (
	shapeMemory, recentMemory = 10_000, 3000 // events
	shapeProof, recentProof   = 5, 18        // z²

	// A forest is judged on the actions that were played, and helps most with
	// those that were not, so it gets more weight than the regression gives it.
	shapeGain = 1.5
)

var (
	shapeBlend  = blend.Settings{Memory: shapeMemory, Proof: shapeProof, Gain: shapeGain}
	recentBlend = blend.Settings{Memory: recentMemory, Proof: recentProof}
)

// Upkeep.
const (
	longestInterval = 4096   // events between passes, unless the model is large
	upkeepPerEvent  = 10_000 // multiplications, or their like
)
