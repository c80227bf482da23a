// Package scenario plays a policy of your own on the built-in scenarios of
// ballast simulate. For the same seeds it meets the same rounds as there, so the
// regrets can be compared seed by seed.
package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// Player is the part of [ballast.Policy] that playing needs. Of a decision, only
// the Index is read. Every outcome comes with its reward's true variance.
type Player interface {
	Decide(context ballast.Context, actions []ballast.Action) (ballast.Decision, error)
	Learn(outcome ballast.Outcome) error
}

// Options say how to play. Zero means the default.
type Options struct {
	Rounds int    // the scenario's own length by default
	Seed   uint64 // the first of Seeds in a row, 1 by default
	Seeds  int    // 10 by default, and at most 1,000
	Delay  int    // how many further decisions come before a reward is learned
}

// Setup is what a new player is told.
type Setup struct {
	Seed     uint64
	Rounds   int
	Minimize bool // the rewards are costs
}

// Result is how a player did. Regret is measured on the true means. Intervals
// are 95% over the seeds, and for one seed their ends are NaN.
type Result struct {
	Regret       ballast.Interval
	RegretShare  ballast.Interval // of what uniform play expects
	RegretBySeed []float64
	Curve        []Point
}

// Point is the regret after so many rounds.
type Point struct {
	Round  int
	Regret ballast.Interval
}

const maxSeeds = 1000

// Names lists the scenarios.
func Names() (names []string) {
	for _, s := range sim.Scenarios() {
		names = append(names, s.Name)
	}
	return names
}

// Play plays the named scenario once for each seed, in parallel, each time with
// a player from newPlayer.
func Play(ctx context.Context, name string, o Options, newPlayer func(Setup) (Player, error)) (Result, error) {
	scenario, known := sim.FindScenario(name)
	switch {
	case !known:
		return Result{}, fmt.Errorf("unknown scenario %q: use %s", name, strings.Join(Names(), ", "))
	case o.Rounds < 0 || o.Delay < 0:
		return Result{}, fmt.Errorf("rounds is %d and delay %d: neither may be negative", o.Rounds, o.Delay)
	case o.Seeds < 0 || o.Seeds > maxSeeds:
		return Result{}, fmt.Errorf("seeds is %d: it must be from 1 to %d", o.Seeds, maxSeeds)
	case newPlayer == nil:
		return Result{}, errors.New("newPlayer is nil")
	}
	scenario.Rounds = cmp.Or(o.Rounds, scenario.Rounds)
	contender := sim.Contender{Name: "under test", New: func(seed uint64) (ballast.Policy, error) {
		player, err := newPlayer(Setup{seed, scenario.Rounds, scenario.Minimize})
		return checked{player: player}, err
	}}
	played, err := sim.Contest{
		Contenders: []sim.Contender{contender}, Seed: cmp.Or(o.Seed, 1), Seeds: cmp.Or(o.Seeds, 10), Minimize: scenario.Minimize, Delay: o.Delay,
	}.PlayScenario(ctx, scenario)
	if err != nil {
		return Result{}, err
	}
	standing := played.Policies[0]
	result := Result{Regret: interval(standing.Regret), RegretShare: interval(standing.RegretShare), RegretBySeed: standing.RegretBySeed}
	for _, point := range standing.RegretByRound {
		result.Curve = append(result.Curve, Point{point.Round, interval(point.Estimate)})
	}
	return result, nil
}

func interval(e sim.Estimate) ballast.Interval {
	low, high := e.Bounds()
	return ballast.Interval{Mean: e.Value, Low: low, High: high}
}

// checked makes a Policy of a Player. A contest of single actions calls nothing
// but Decide and Learn.
type checked struct {
	ballast.Policy
	player Player
}

func (c checked) Decide(context ballast.Context, actions []ballast.Action) (ballast.Decision, error) {
	d, err := c.player.Decide(context, actions)
	if err == nil && (d.Index < 0 || d.Index >= len(actions)) {
		err = fmt.Errorf("it chose index %d of %d actions", d.Index, len(actions))
	}
	if err != nil {
		return ballast.Decision{}, err
	}
	return d, nil
}

func (c checked) Learn(outcome ballast.Outcome) error { return c.player.Learn(outcome) }
