// Package sim plays policies on problems that show every action's reward, and
// measures their regret.
package sim

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// Source is a stream of rounds, which ends with io.EOF.
type Source interface {
	Next() (logs.Row, error)
}

// Scenario is a family of problems whose true means are known. A seed picks
// one of them, and its rounds.
type Scenario struct {
	Name     string
	Summary  string
	Rounds   int
	Minimize bool // its rewards are costs

	world func(dice) world
}

// world makes the next round. elapsed runs from 0 to 1 over the whole play.
type world func(elapsed float64) round

type round struct {
	context ballast.Features
	actions []ballast.Action
	payoff  func(action int) payoff
}

// Scenarios lists the built-in scenarios.
func Scenarios() []Scenario {
	return []Scenario{
		{"revenue", "5 offers; most visitors buy nothing, and orders are log-normal", 20_000, false, revenue},
		{"latency", "6 backends with Pareto delays; the best median is seldom the best mean", 20_000, true, latency},
		{"returns", "8 strategies with Student-t returns", 20_000, false, returns},
		{"jackpot", "the best of 4 actions is usually the worst, and rarely pays a fortune", 20_000, false, jackpot},
		{"chargeback", "the worst of 4 actions is usually the best, and rarely costs a fortune", 20_000, false, chargeback},
		{"glitch", "5 actions; one reward in 500 is wildly wrong, either way", 20_000, false, glitch},
		{"gaussian", "5 actions with normal noise, where least squares is at home", 20_000, false, gaussian},
		{"clicks", "6 banners that are clicked or not", 20_000, false, clicks},
		{"drift", "5 actions whose effects slowly turn round", 20_000, false, drift},
		{"outage", "the fastest of 4 backends times out for a while, then heals", 20_000, true, outage},
		{"catalogue", "20 items with ids and features, which come and go", 10_000, false, catalogue},
		{"crosses", "10 new items a round, whose worth is a product of their features and the context", 10_000, false, crosses},
		{"raw-features", "5 plans; categories, tags, missing values and heavy-tailed numbers, all unscaled", 10_000, false, rawFeatures},
		{"many-actions", "200 named actions", 10_000, false, manyActions},
		{"many-products", "250 actions described by features", 2_000, false, manyProducts},
		{"thresholds", "4 actions, each with a gain where two numbers are on the same side of a threshold", 20_000, false, thresholds},
		{"dayparts", "6 campaigns, each best at one time of day; orders are rare and log-normal", 20_000, false, dayparts},
		{"ladder", "16 prices without ids; the best is in the middle, and follows the basket", 10_000, false, ladder},
		{"corner", "the best of 3 actions rarely costs a fortune, in one corner of the contexts", 20_000, false, corner},
		{"relaunch", "5 actions whose effects are all new halfway", 20_000, false, relaunch},
		{"redesign", "thresholds, with all of them new halfway", 20_000, false, redesign},
		{"streaks", "5 servers whose delay to each of 40 clients wanders", 20_000, true, streaks},
		{"silent-start", "the first 1,000 rewards are reported as 0", 20_000, false, silentStart},
		{"silent-spell", "1,000 rewards in the middle are reported as 0", 20_000, false, silentSpell},
		{"cents", "rewards go from dollars to cents", 20_000, false, cents},
		{"test-traffic", "the features of the first 400 rounds are unlike all later ones", 20_000, false, testTraffic},
	}
}

// FindScenario returns the scenario of that name, if there is one.
func FindScenario(name string) (Scenario, bool) {
	all := Scenarios()
	if i := slices.IndexFunc(all, func(s Scenario) bool { return s.Name == name }); i >= 0 {
		return all[i], true
	}
	return Scenario{}, false
}

// Open starts the problem that seed picks. Its rows give each reward's true
// mean and variance.
func (s Scenario) Open(seed uint64) Source {
	d := dice{rand.New(rand.NewPCG(feature.Mix(seed), feature.Hash(s.Name)))}
	return &scenarioSource{world: s.world(d), rounds: s.Rounds}
}

type scenarioSource struct {
	world          world
	played, rounds int
	builder        feature.Builder
}

func (s *scenarioSource) Next() (logs.Row, error) {
	if s.played == s.rounds {
		return logs.Row{}, io.EOF
	}
	r := s.world(float64(s.played) / float64(s.rounds))
	s.played++
	n := len(r.actions)
	numbers := make([]float64, 3*n)
	row := logs.Row{Line: s.played, Actions: r.actions, Rewards: numbers[:n], Means: numbers[n : 2*n], Variances: make([]*float64, n)}
	for i := range n {
		p := r.payoff(i)
		row.Rewards[i], row.Means[i], numbers[2*n+i] = p.reward, p.mean, p.variance
		row.Variances[i] = &numbers[2*n+i]
	}
	var err error
	row.Context, err = s.builder.Freeze(r.context)
	return row, err
}

// Export writes the problem that seed picks as a JSON Lines table. Costs are
// negated, so that in every exported table higher is better.
func (s Scenario) Export(ctx context.Context, w io.Writer, seed uint64) error {
	type action struct {
		ballast.Action
		Reward   float64  `json:"reward"`
		Mean     float64  `json:"mean"`
		Variance *float64 `json:"variance"`
	}
	type line struct {
		Context map[string]any `json:"context"`
		Actions []action       `json:"actions"`
	}
	buffer := bufio.NewWriter(w)
	encoder, source, sign := json.NewEncoder(buffer), s.Open(seed), signOf(s.Minimize)
	for ctx.Err() == nil {
		row, err := source.Next()
		if errors.Is(err, io.EOF) {
			return buffer.Flush()
		}
		if err != nil {
			return err
		}
		actions := make([]action, len(row.Actions))
		for i, a := range row.Actions {
			actions[i] = action{a, sign * row.Rewards[i], sign * row.Means[i], row.Variances[i]}
		}
		if err := encoder.Encode(line{row.Context.Map(), actions}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// signOf returns the factor that makes higher better.
func signOf(minimize bool) float64 {
	if minimize {
		return -1
	}
	return 1
}

// numbered returns the names prefix1 to prefixN.
func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	return names
}
