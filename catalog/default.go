package catalog

import "github.com/ballast-bandits/ballast"

var defaultEntry = entry{
	Info: Info{
		Name: Default, Summary: "Ballast's own policy, which needs no settings",
		Settings: []string{"half-life", "min-exploration"},
	},
	build: func(c Config) (ballast.Policy, error) {
		return ballast.NewWithOptions(ballast.Options{
			Seed: c.Seed, Minimize: c.Minimize, HalfLife: c.HalfLife, MinExploration: c.MinExploration,
		})
	},
	load: loader(ballast.Load),
}
