// Package drift follows change: of one action's level, of recent levels, of the
// whole model, and of the rewards' unit. It also tells change from a feed that
// is down, and from rewards that merely come sorted.
package drift

// Page's test, in standard deviations.
const (
	pageSlack = 1
	pageStep  = 2.5 // the most that one value counts for
	suspicion = 2.9 // two full steps
)

// Shifts of one action's level.
const (
	maxActions    = 1 << 14
	firstForeseen = 4
	shiftAlarm    = 10
	settledAfter  = 100 // plays
	probes        = 4   // for each factor of e that a shift lasts
	healingShare  = 0.2 // of the plays, while its rewards are as before
	healedAfter   = 4   // usual rewards in a row
)

// Changes of all actions at once.
const (
	inquiryOpens  = 9
	inquiryAlarm  = 18
	inquiryEvents = 200
	InquiryShare  = 0.25 // of uniform play

	leastSizeSpread = 0.7 // of the logarithms of rewards
)

// Runs of equal rewards.
const (
	unlikelyRun     = 9       // nats
	batchStreak     = 14      // nats, of a streak that shows a sorted batch
	backfillEvents  = 100_000 // within about which the rewards of an outage may still come
	batchCycles     = 8       // for which more are then expected
	impossibleRun   = 20      // nats
	longestStreak   = 1000    // of gains, that is presumed to be a batch
	shortestOpening = 50      // events, of a first run that may be found false
	leastHistory    = 200     // events
	longestOutage   = 20_000  // events
)

// Recent levels.
const (
	maxLevels   = 1 << 16
	usualAfter  = 1.5  // residuals, that give a level its long-run mean before it moves
	usualMemory = 5000 // residuals
	leastVisits = 12   // of a category, for which its level lasts
)

// The events for which each kind of level lasts, and its variance over the noise's.
var (
	levelMemory   = [Levels]float64{150, 1200, 1500}
	levelVariance = [Levels]float64{0.4, 1.7, 0.1}
)

// Forgetting.
const (
	staleNats = 12 // the evidence for an alarm of the slowest test

	momentumShare                     = 0.2 // of the remembered events
	shortestMomentum, longestMomentum = 30, 5000

	// How much of the linear model's staleness the blend must share for that to
	// forget, and for the forest to.
	someStale, allStale = 0.4, 0.85

	leastKept, mostKept = 0.02, 0.6 // at an alarm
	rateGain            = 0.7       // the share of that loss, over the time between alarms, that then goes on
)

// correlations are those that the tests look for: from slow drift to an abrupt change.
var correlations = [...]float64{0.05, 0.14, 0.4}
