package main

// A part of the default policy is switched off by giving some of its constants
// other values. Each constant is named by its folder under internal/learner.
type part struct {
	name      string
	constants map[string]string
}

const never = "1e15"

var parts = []part{
	{"the clipped fit", map[string]string{"tails.firstMargin": "-1e15", "tails.lastMargin": "-1e15"}},
	{"the whole fit", map[string]string{"tails.firstMargin": never, "tails.lastMargin": never}},
	{"accounts by action", map[string]string{"tails.firstProof": never, "tails.exclusiveEvents": never, "tails.fewLossesEvents": never}},
	{"noise by action", map[string]string{"tails.actionShrinkage": never}},
	{"noise by context", map[string]string{"tails.contextShrinkage": never}},
	{"fitted priors", map[string]string{"regress.kindShrinkage": never, "regress.variableShrinkage": never}},
	{"owed plays and trials", map[string]string{"explore.owedPlays": "0", "explore.trialShare": "0"}},
	{"the forests", map[string]string{".shapeProof": never}},
	{"squares of actions' numbers", map[string]string{"encode.maxCurved": "-1"}},
	{"recent levels", map[string]string{".recentProof": never}},
	{"forgetting", map[string]string{"drift.staleNats": never}},
	{"shifts and changes of unit", map[string]string{".watchedAfter": never}},
	{"the watch on runs", map[string]string{"drift.impossibleRun": never, "drift.unlikelyRun": never}},
	{"rescaling of features", map[string]string{"encode.strayWindow": never, "encode.narrowing": never}},
}
