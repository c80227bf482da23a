package catalog

import (
	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/baseline"
)

var (
	uniformEntry       = baselineEntry(baseline.Uniform, "every action equally often", "", 0)
	epsilonGreedyEntry = baselineEntry(baseline.EpsilonGreedy, "ridge regression, with a fixed share of uniform play", "epsilon", 0.1)
	linUCBEntry        = baselineEntry(baseline.LinUCB, "ridge regression with an upper confidence bound", "alpha", 1)
	linTSEntry         = baselineEntry(baseline.LinTS, "ridge regression with Thompson sampling", "v", 1)
)

// baselineEntry is the row of a textbook policy whose exploration is set by
// the named parameter, if it has one.
func baselineEntry(rule baseline.Rule, summary, exploration string, fallback float64) entry {
	info := Info{Name: string(rule), Summary: summary, Settings: []string{"min-exploration"}}
	if exploration != "" {
		info.Params = []string{exploration, "lambda"}
	}
	return entry{
		Info: info,
		build: func(c Config) (ballast.Policy, error) {
			return baseline.New(baseline.Options{
				Rule: rule, Seed: c.Seed, Minimize: c.Minimize, MinExploration: c.MinExploration,
				Exploration: c.param(exploration, fallback), Penalty: c.param("lambda", 1),
			})
		},
		load: loader(baseline.Load),
	}
}
