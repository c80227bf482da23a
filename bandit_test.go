package ballast_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// What all policies share is tested by the conformance suite in package catalog.

func TestErrorsNameTheCause(t *testing.T) {
	bandit := ballast.New()
	decide := func(context ballast.Features, actions []ballast.Action) error {
		_, err := bandit.Decide(context, actions)
		return err
	}
	cycle := ballast.Features{}
	cycle["self"] = cycle
	_, badOptions := ballast.NewWithOptions(ballast.Options{HalfLife: -1})
	_, badSum := ballast.Draw(nil, threeActions, []float64{0.5, 0.1, 0.1}, 0)
	for want, err := range map[string]error{
		"the list of actions is empty":        decide(nil, nil),
		`duplicate action id "a"`:             decide(nil, ballast.Actions("a", "b", "a")),
		"actions[1]: it has neither":          decide(nil, ballast.Actions("a", "")),
		"more than the limit of 5000":         decide(nil, make([]ballast.Action, 5001)),
		`context: feature "user.age" is NaN`:  decide(ballast.Features{"user": ballast.Features{"age": math.NaN()}}, threeActions),
		"nested more than 16 deep":            decide(cycle, threeActions),
		`actions[0]: feature "price" is +Inf`: decide(nil, []ballast.Action{{Features: ballast.Features{"price": math.Inf(1)}}}),
		"reward is -Inf":                      bandit.Learn(ballast.Outcome{Action: threeActions[0], Reward: math.Inf(-1)}),
		"weight is -1":                        bandit.Learn(ballast.Outcome{Action: threeActions[0], Weight: -1}),
		"half-life is -1":                     badOptions,
		"minimum exploration is 2":            bandit.SetMinExploration(2),
		"the probabilities sum to 0.7":        badSum,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDecisionSurvivesJSON(t *testing.T) {
	direct, restored := newBandit(t, ballast.Options{}), newBandit(t, ballast.Options{})
	offers := []ballast.Action{{ID: "a", Features: ballast.Features{"price": 3}}, {Features: ballast.Features{"size": []int{1, 2}}}}
	context := func(i int) ballast.Features {
		return ballast.Features{"user": ballast.Features{"age": i, "tags": []string{"x", "y"}}, "member": i%2 == 0}
	}
	for i := range 100 {
		d, err := direct.Decide(context(i), offers)
		if err != nil {
			t.Fatal(err)
		}
		var read ballast.Decision
		data, err := json.Marshal(d)
		if err != nil || json.Unmarshal(data, &read) != nil || read.Probability != d.Probability {
			t.Fatalf("%s became %+v: %v", data, read, err)
		}
		if reward := float64(i % 7); direct.Learn(d.Outcome(reward)) != nil || restored.Learn(read.Outcome(reward)) != nil {
			t.Fatal("an outcome was refused")
		}
	}
	want, _ := direct.Estimate(context(40), offers)
	if got, err := restored.Estimate(context(40), offers); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestSummaryCountsTheFirstEvents(t *testing.T) {
	bandit := ballast.New()
	learn(t, bandit, nil, "a", 3)
	learn(t, bandit, nil, "a", 5)
	if got := bandit.Summary(); len(got) != 1 || got[0].Count != 2 || got[0].Mean != 4 {
		t.Errorf("got %+v", got)
	}
}
