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
	"github.com/ballast-bandits/ballast/internal/core/draw"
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
	for _, setting := range catalog.Settings() {
		usage := strings.ToLower(setting.Summary[:1]) + strings.TrimSuffix(setting.Summary[1:], ".")
		if len(setting.Choices) > 0 {
			usage += ": " + setting.Choices[0] + " (the default), " + strings.Join(setting.Choices[1:], ", ")
		}
		flags.Var(settingFlag{setting, &f.config}, setting.Name, usage)
	}
	flags.StringSliceVar(&f.params, "param", nil, "a policy's parameter, as `name=value`; may be repeated")
}

// settingFlag is a row of the catalog's table of settings, as a flag.
type settingFlag struct {
	setting catalog.Setting
	config  *catalog.Config
}

func (f settingFlag) Set(text string) error { return f.config.Set(f.setting.Name, text) }
func (f settingFlag) String() string        { return f.config.Given()[f.setting.Name] }
func (f settingFlag) Type() string          { return f.setting.Value }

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
		name = strings.TrimSpace(name)
		if slices.ContainsFunc(catalog.Settings(), func(s catalog.Setting) bool { return s.Name == name }) {
			return config, usagef("--param %s: give it as --%s", param, name)
		}
		config.Params[name] = value
	}
	return config, nil
}

// needHorizon reports whether a chosen policy needs a horizon that --horizon
// does not give, so that the caller should count its events.
func (f *policyFlags) needHorizon() bool {
	specs, _ := f.specs() // choose reports what is wrong with them
	return f.config.Horizon == 0 && slices.ContainsFunc(specs, func(spec policySpec) bool {
		info, _ := catalog.Lookup(spec.policy)
		return info.NeedsHorizon() && spec.own.Horizon == 0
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
	unused := config.Given()
	for _, spec := range specs {
		info, err := catalog.Lookup(spec.policy)
		if err != nil {
			return nil, usageError{err}
		}
		maps.DeleteFunc(unused, func(name, _ string) bool { return info.Takes(name) })
		own := spec.over(narrow(config, info))
		if info.NeedsHorizon() {
			own.Horizon = cmp.Or(own.Horizon, events)
			if own.Horizon == 0 {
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
	return choices, refuseUnused(unused, config, choices)
}

// narrow returns shared without the settings that a policy does not take.
func narrow(shared catalog.Config, info catalog.Info) catalog.Config {
	own := catalog.Config{Seed: shared.Seed, Minimize: shared.Minimize}
	for name, text := range shared.Given() {
		if info.Takes(name) {
			_ = own.Set(name, text) // Set takes all that Given returns
		}
	}
	return own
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

// refuseUnused names the first of the settings and parameters that no policy took.
func refuseUnused(unused map[string]string, config catalog.Config, choices []policyChoice) error {
	if len(unused) == 0 {
		return nil
	}
	var names, params []string
	for _, choice := range choices {
		info, _ := catalog.Lookup(choice.policy)
		names, params = append(names, info.Name), append(params, info.Params...)
	}
	flag, hint := slices.Sorted(maps.Keys(unused))[0], ""
	if _, isParam := config.Params[flag]; isParam {
		flag = "param " + flag
		slices.Sort(params)
		if len(params) > 0 {
			hint = ": the parameters are " + strings.Join(slices.Compact(params), ", ")
		}
	}
	return usagef("--%s does not apply to %s%s", flag, strings.Join(names, " or "), hint)
}
