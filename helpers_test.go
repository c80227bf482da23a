package ballast_test

import (
	"testing"

	"github.com/ballast-bandits/ballast"
)

// The statistical tests are in internal/learner/behaviour.

var threeActions = ballast.Actions("a", "b", "c")

func newBandit(t *testing.T, options ballast.Options) *ballast.Bandit {
	t.Helper()
	bandit, err := ballast.NewWithOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	return bandit
}

func learn(t *testing.T, bandit *ballast.Bandit, context ballast.Features, id string, reward float64) {
	t.Helper()
	if err := bandit.Learn(ballast.Outcome{Context: context, Action: ballast.Action{ID: id}, Reward: reward}); err != nil {
		t.Fatal(err)
	}
}
