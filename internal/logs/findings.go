package logs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ballast-bandits/ballast/internal/logs/audit"
)

// Skipped counts the bad rows that SkipBad has passed over.
func (l *Log) Skipped() int { return l.skipped }

// Warnings returns, as sentences, what a user should know of the rows so far.
func (l *Log) Warnings() []string { return l.WarningsBut(nil) }

// WarningsBut is Warnings for a caller that has dealt with some of the suspects.
func (l *Log) WarningsBut(dealtWith []string) []string {
	var warnings []string
	if l.skipped > 0 {
		warnings = append(warnings, fmt.Sprintf("Bad rows skipped: %d. The first was %v.", l.skipped, l.firstBad))
	}
	for _, reason := range slices.Sorted(maps.Keys(l.leftOut)) {
		warnings = append(warnings, fmt.Sprintf("Events left out, as %s: %d.", reason, l.leftOut[reason]))
	}
	if !l.ProbabilitiesAreSound() {
		warnings = append(warnings, fmt.Sprintf("Column %q is named like the chosen action's probability, but does not fit how often each action was chosen. "+
			"Name it in --context or --ignore if it is something else, such as the chance of one treatment, or in --probability if it is that.", l.guessedProbability()))
	}
	return slices.Concat(warnings, l.notes.Warnings(), l.spellings.Warnings(), l.audit.Suspects().Without(dealtWith).Warnings())
}

// Suspects returns those of the rows so far. There are none if Options.Context
// has vouched for each feature.
func (l *Log) Suspects() Suspects {
	if len(l.options.Context) > 0 {
		return Suspects{}
	}
	return l.audit.Suspects()
}

// Codes returns the features of the rows so far whose numbers stand for categories.
func (l *Log) Codes() audit.Codes { return l.audit.Codes() }

// ProbabilitiesAreSound is false if a column was taken for the probabilities by its
// name alone, and the rows so far show that it holds something else.
func (l *Log) ProbabilitiesAreSound() bool {
	return l.guessedProbability() == "" || l.audit.ProbabilitiesAddUp()
}

func (l *Log) guessedProbability() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.part.columns == nil {
		return ""
	}
	return l.part.columns.GuessedProbability()
}
