package cli

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/draw"
)

func addSeedFlag(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", 1, "the seed of every random choice")
}

// policyFlags are --policy, --seed, --minimize and the policies' settings.
type policyFlags struct {
	names  []string
	params []string
	config catalog.Config
}

// add registers the flags. usage is the help of --policy, and defaults its value.
func (f *policyFlags) add(cmd *cobra.Command, usage string, defaults ...string) {
	var known []string
	for _, info := range catalog.Policies() {
		known = append(known, info.Name)
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.names, "policy", defaults, usage+": "+strings.Join(known, ", ")+"; a name may carry its own settings, as in adaoful:beta=1:tau0=3")
	addSeedFlag(cmd, &f.config.Seed)
	flags.BoolVar(&f.config.Minimize, "minimize", false, "rewards are costs: lower is better")
	flags.Float64Var(&f.config.HalfLife, "half-life", 0, "forget half of what was learned after this many `events`")
	flags.Float64Var(&f.config.MinExploration, "min-exploration", 0, "the least `share` of uniform play")
	flags.IntVar(&f.config.Horizon, "horizon", 0, "the number of `events` to come, for policies that need it")
	flags.StringVar(&f.config.Constants, "constants", "", "the papers' algorithms' `constants`: practical (the default) or theory")
	flags.StringVar(&f.config.Class, "class", "", "the Catoni algorithms' function `class`: "+strings.Join(catalog.Classes(), ", "))
	flags.StringSliceVar(&f.params, "param", nil, "a policy's parameter, as `name=value`; may be repeated")
}

// policyChoice is a policy with settings that it is known to accept.
type policyChoice struct {
	name   string // as given, with its own settings
	policy string
	config catalog.Config
}

// build makes a fresh policy whose draws are repeatable.
func (c policyChoice) build(seed uint64) (ballast.Policy, error) {
	c.config.Seed = seed
	policy, err := catalog.New(c.policy, c.config)
	if err == nil {
		policy.(draw.Reseeder).Reseed(seed) // --seed 0 is a seed too
	}
	return policy, err
}

// settings returns the flags as one Config.
func (f *policyFlags) settings() (catalog.Config, error) {
	config := f.config
	config.Params = map[string]float64{}
	for _, param := range f.params {
		name, text, _ := strings.Cut(param, "=")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return config, usagef("--param %s: write it as name=number", param)
		}
		config.Params[strings.TrimSpace(name)] = value
	}
	return config, nil
}

// needHorizon reports whether a chosen policy needs a horizon that --horizon
// does not give, so that the caller should count its events.
func (f *policyFlags) needHorizon() bool {
	specs, _ := f.specs() // choose reports what is wrong with them
	return f.config.Horizon == 0 && slices.ContainsFunc(specs, func(spec policySpec) bool {
		info, _ := catalog.Lookup(spec.policy)
		return info.NeedsHorizon && spec.own.Horizon == 0
	})
}

// choose returns the policies of --policy. Each gets the settings that it
// takes, and a setting that none takes is a wrong call. events stands in for
// --horizon, and is 0 if unknown.
func (f *policyFlags) choose(events int) ([]policyChoice, error) {
	config, err := f.settings()
	if err != nil {
		return nil, err
	}
	specs, err := f.specs()
	if err != nil {
		return nil, err
	}
	var choices []policyChoice
	unused := config
	unused.Params = maps.Clone(config.Params)
	for _, spec := range specs {
		info, err := catalog.Lookup(spec.policy)
		if err != nil {
			return nil, usageError{err}
		}
		own := info.Narrow(config)
		strike(&unused, own)
		if own = spec.over(own); info.NeedsHorizon {
			if own.Horizon = cmp.Or(own.Horizon, events); own.Horizon == 0 {
				return nil, usagef("policy %s needs the number of events to come: give --horizon", info.Name)
			}
		}
		choices = append(choices, policyChoice{spec.label, info.Name, own})
	}
	for _, choice := range choices {
		if _, err := choice.build(config.Seed); err != nil {
			return nil, usageError{err}
		}
	}
	return choices, refuseUnused(unused, choices)
}

// chooseOne is choose for a command that runs a single policy.
func (f *policyFlags) chooseOne(events int) (policyChoice, error) {
	if len(f.names) > 1 {
		return policyChoice{}, usagef("--policy names %d policies, and only one can run here", len(f.names))
	}
	choices, err := f.choose(events)
	if err != nil {
		return policyChoice{}, err
	}
	return choices[0], nil
}

// strike clears from unused the settings that taken has.
func strike(unused *catalog.Config, taken catalog.Config) {
	clearIf(&unused.HalfLife, taken.HalfLife)
	clearIf(&unused.MinExploration, taken.MinExploration)
	clearIf(&unused.Horizon, taken.Horizon)
	clearIf(&unused.Constants, taken.Constants)
	clearIf(&unused.Class, taken.Class)
	for name := range taken.Params {
		delete(unused.Params, name)
	}
}

func clearIf[T comparable](setting *T, taken T) {
	if zero := *new(T); taken != zero {
		*setting = zero
	}
}

func refuseUnused(unused catalog.Config, choices []policyChoice) error {
	var flag, hint string
	var names, params []string
	for _, choice := range choices {
		info, _ := catalog.Lookup(choice.policy)
		names, params = append(names, info.Name), append(params, info.Params...)
	}
	switch {
	case unused.HalfLife != 0:
		flag = "--half-life"
	case unused.MinExploration != 0:
		flag = "--min-exploration"
	case unused.Horizon != 0:
		flag = "--horizon"
	case unused.Constants != "":
		flag = "--constants"
	case unused.Class != "":
		flag = "--class"
	case len(unused.Params) > 0:
		flag = "--param " + slices.Sorted(maps.Keys(unused.Params))[0]
		if slices.Sort(params); len(params) > 0 {
			hint = ": the parameters are " + strings.Join(slices.Compact(params), ", ")
		}
	default:
		return nil
	}
	return usagef("%s does not apply to %s%s", flag, strings.Join(names, " or "), hint)
}
