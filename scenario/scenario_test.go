package scenario_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/scenario"
)

// always plays one position, and learns nothing.
type always int

func (a always) Decide(ballast.Context, []ballast.Action) (ballast.Decision, error) {
	return ballast.Decision{Index: int(a)}, nil
}

func (always) Learn(ballast.Outcome) error { return nil }

func Example() {
	options := scenario.Options{Rounds: 500, Seeds: 5}
	mine, err := scenario.Play(context.Background(), "gaussian", options, func(scenario.Setup) (scenario.Player, error) {
		return always(0), nil
	})
	if err != nil {
		log.Fatal(err)
	}
	linUCB, err := scenario.Play(context.Background(), "gaussian", options, func(s scenario.Setup) (scenario.Player, error) {
		return catalog.New("linucb", catalog.Config{Seed: s.Seed, Minimize: s.Minimize})
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("LinUCB is clearly better:", linUCB.Regret.High < mine.Regret.Low)
	// Output: LinUCB is clearly better: true
}

// Between them, the fixed actions lose what uniform play expects to.
func TestFixedActionsAverageToUniformPlay(t *testing.T) {
	const backends = 6
	total := 0.0
	for index := range backends {
		result, err := scenario.Play(t.Context(), "latency", scenario.Options{Rounds: 200, Seeds: 1}, func(s scenario.Setup) (scenario.Player, error) {
			if s != (scenario.Setup{Seed: 1, Rounds: 200, Minimize: true}) {
				t.Errorf("got %+v", s)
			}
			return always(index), nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if last := result.Curve[len(result.Curve)-1]; last.Round != 200 || math.Abs(last.Regret.Mean/result.Regret.Mean-1) > 1e-9 {
			t.Errorf("the curve ends at %+v, and the regret is %v", last, result.Regret)
		}
		total += result.RegretShare.Mean
	}
	if math.Abs(total-backends) > 1e-9 {
		t.Errorf("the shares sum to %v", total)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	play := func(name string, options scenario.Options) error {
		_, err := scenario.Play(t.Context(), name, options, func(scenario.Setup) (scenario.Player, error) { return always(5), nil })
		return err
	}
	for want, err := range map[string]error{
		"use revenue":  play("revenues", scenario.Options{}),
		"rounds is -1": play("revenue", scenario.Options{Rounds: -1}),
		"seeds is -1":  play("revenue", scenario.Options{Seeds: -1}),
		"index 5 of 5": play("revenue", scenario.Options{}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
