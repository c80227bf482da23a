package design

import (
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

func vector(t *testing.T, known *Coordinates, context ballast.Features, action ballast.Action, admit bool) []float64 {
	t.Helper()
	contextSet, contextErr := feature.Freeze(context)
	actionSet, actionErr := feature.Freeze(action.Features)
	if contextErr != nil || actionErr != nil {
		t.Fatal(contextErr, actionErr)
	}
	phi, keep := New(nil, contextSet.Items()).Vector(known, action.ID, actionSet.Items())
	if admit {
		keep()
	}
	return phi
}

func TestTerms(t *testing.T) {
	for name, c := range map[string]struct {
		context ballast.Features
		action  ballast.Action
		want    []float64
	}{
		"features alone":       {nil, ballast.Action{Features: ballast.Features{"x": 3}}, []float64{3}},
		"an id":                {nil, ballast.Action{ID: "a"}, []float64{1}},
		"an id in a context":   {ballast.Features{"c": 2}, ballast.Action{ID: "a"}, []float64{1, 2}},
		"features and context": {ballast.Features{"c": 2}, ballast.Action{Features: ballast.Features{"x": 3}}, []float64{1, 2, 3, 6}},
	} {
		if got := vector(t, new(Coordinates), c.context, c.action, false); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOnlyAdmittedTermsKeepTheirPlaces(t *testing.T) {
	var known Coordinates
	context := ballast.Features{"c": 2}
	vector(t, &known, context, ballast.Action{ID: "a"}, true)
	vector(t, &known, context, ballast.Action{ID: "b"}, false)
	if got, want := vector(t, &known, context, ballast.Action{ID: "c"}, true), []float64{0, 0, 1, 2}; !slices.Equal(got, want) {
		t.Errorf("a new action: got %v, want %v", got, want)
	}
	if got, want := vector(t, &known, nil, ballast.Action{ID: "a"}, false), []float64{1, 0, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("an old action: got %v, want %v", got, want)
	}
}

func TestTermsPastTheLimitAreHashed(t *testing.T) {
	var known Coordinates
	for i := range 2 * MaxDimension {
		if phi := vector(t, &known, nil, ballast.Action{ID: strconv.Itoa(i)}, true); len(phi) != min(i+1, MaxDimension) || floats.Sum(phi) != 1 {
			t.Fatalf("action %d has %d coordinates that sum to %v", i, len(phi), floats.Sum(phi))
		}
	}
}

func TestBlocks(t *testing.T) {
	if got := new(Blocks).Of("a", 0); got != 0 {
		t.Errorf("without a split, an action is in block %d", got)
	}
	blocks := Blocks{Split: true}
	for i := range MaxBlocks {
		id := strconv.Itoa(i)
		before := blocks.Of(id, 0)
		blocks.Add(id)
		if before != i+1 || blocks.Of(id, 0) != before || blocks.ID(before) != id || blocks.Of(id, 1) != 0 {
			t.Fatalf("action %d is in block %d, then %d, and with features %d", i, before, blocks.Of(id, 0), blocks.Of(id, 1))
		}
	}
	if got := blocks.Of("one too many", 0); got != 0 {
		t.Errorf("past the limit, an action is in block %d", got)
	}
}
