package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
	"github.com/ballast-bandits/ballast/internal/sim/episodic"
	"github.com/ballast-bandits/ballast/internal/sim/view"
	"github.com/ballast-bandits/ballast/mdp"
)

const mdpEpisodes, maxEpisodes = 2000, 10_000_000

var mdpPolicies = []string{string(mdp.VARA), string(mdp.LSVIUCB), string(mdp.LSVIUCBPlusPlus)}

// namesMDP reports whether simulate's target is an MDP: a built-in one, a .json
// file that is not a table, or anything that an MDP's policy is to play.
func (s *simulation) namesMDP(target string) bool {
	if _, ok := episodic.Find(target); ok {
		return true
	}
	if slices.ContainsFunc(s.policies.names, func(name string) bool { return slices.Contains(mdpPolicies, policyOf(name)) }) {
		return true
	}
	if !strings.HasSuffix(strings.TrimSuffix(strings.ToLower(target), ".gz"), ".json") {
		return false
	}
	text, err := logs.ReadDocument(target, nil)
	var keys struct{ States, Actions json.RawMessage }
	if err != nil || json.NewDecoder(bytes.NewReader(text)).Decode(&keys) != nil {
		return bytes.Contains(text, []byte(`"states"`)) // a broken MDP is best described as one
	}
	return keys.States != nil && keys.Actions == nil
}

// banditSettings are the settings that mean nothing to an MDP's policy.
func banditSettings() (names []string) {
	for _, setting := range catalog.Settings() {
		if setting.Name != "constants" {
			names = append(names, setting.Name)
		}
	}
	return names
}

func (s *simulation) runMDP(cmd *cobra.Command, target string) error {
	for _, flag := range append(banditSettings(), "minimize", "delay", "categorical", "choices", "export", "log", "slots") {
		if cmd.Flags().Changed(flag) {
			return usagef("--%s does not apply to an MDP", flag)
		}
	}
	if !cmd.Flags().Changed("policy") {
		s.policies.names = mdpPolicies
	}
	if s.rounds > maxEpisodes {
		return usagef("--rounds is %d: an MDP is played for at most %s episodes", s.rounds, report.Count(maxEpisodes))
	}
	agents, names, err := s.chooseAgents()
	if err != nil {
		return err
	}
	makeWorld, err := s.openMDP(cmd, target)
	if err != nil {
		return err
	}
	contest := episodic.Contest{
		World: makeWorld, Agents: agents, Names: names, Episodes: cmp.Or(s.rounds, mdpEpisodes),
		Seed: s.policies.config.Seed, Seeds: cmp.Or(s.seeds, tableSeeds),
	}
	world := makeWorld(contest.Seed)
	for _, agent := range agents {
		if _, err := mdp.New(world.Describe(agent, contest.Episodes)); err != nil {
			return usagef("policy %s: %w", agent.Algorithm, err)
		}
	}
	bar := newProgress(cmd, "runs", int64(contest.Seeds*len(agents)))
	contest.Progress = func() { bar.add(1) }
	standings, err := contest.Play(cmd.Context())
	bar.done()
	if err != nil {
		return err
	}
	shown := view.MDP{
		Name: target, States: world.States(), Dimension: world.Dimension(), Steps: world.Steps,
		Noise: world.Noise.String(), FiniteFourthMoment: world.Noise.FiniteFourthMoment(),
		Episodes: contest.Episodes, Seed: contest.Seed, Seeds: contest.Seeds, Policies: standings,
	}
	if err := s.output.print(cmd, shown, shown.WriteText); err != nil {
		return err
	}
	return s.output.writeReport(shown.Page)
}

// openMDP returns the world of each seed, with the noise of --noise if given.
func (s *simulation) openMDP(cmd *cobra.Command, target string) (func(seed uint64) *episodic.World, error) {
	noise, err := episodic.ParseNoise(cmp.Or(s.noise, "gaussian"))
	if err != nil {
		return nil, usageError{err}
	}
	if builtin, ok := episodic.Find(target); ok {
		return builtin.With(noise), nil
	}
	if _, ok := sim.FindScenario(target); ok {
		return nil, usagef("%s is a bandit scenario, and %s play only MDPs", target, strings.Join(mdpPolicies, ", "))
	}
	text, err := logs.ReadDocument(target, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	world, err := episodic.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s, read as an MDP: %w", target, err)
	}
	if s.noise != "" {
		world.Noise = noise
	}
	return func(uint64) *episodic.World { return world }, nil
}

// chooseAgents returns the agents of --policy, and their names. Each gets the
// parameters that it takes, and one that none takes is a wrong call.
func (s *simulation) chooseAgents() (agents []mdp.Options, names []string, err error) {
	shared, err := s.policies.settings()
	if err != nil {
		return nil, nil, err
	}
	specs, err := s.policies.specs()
	if err != nil {
		return nil, nil, err
	}
	known := map[string]bool{}
	for _, spec := range specs {
		agent, takes, err := newAgent(spec, spec.over(shared))
		if err = cmp.Or(err, checkAgentParams("--policy "+spec.label+":", spec.own.Params, takes)); err != nil {
			return nil, nil, err
		}
		maps.Copy(known, takes)
		agents, names = append(agents, agent), append(names, spec.label)
	}
	return agents, names, checkAgentParams("--param", shared.Params, known)
}

// newAgent returns an agent's options, and the parameters that it takes.
func newAgent(spec policySpec, config catalog.Config) (agent mdp.Options, takes map[string]bool, err error) {
	switch {
	case !slices.Contains(mdpPolicies, spec.policy):
		return agent, nil, usagef("policy %q cannot play an MDP: use %s", spec.policy, strings.Join(mdpPolicies, ", "))
	case !slices.Contains([]string{"", "practical", "theory"}, config.Constants):
		return agent, nil, usagef("unknown constants %q: use practical or theory", config.Constants)
	case slices.ContainsFunc(banditSettings(), func(name string) bool { return config.Given()[name] != "" }):
		return agent, nil, usagef("--policy %s: an MDP's policy takes only constants and parameters", spec.label)
	}
	agent, takes = mdp.Options{Algorithm: mdp.Algorithm(spec.policy), Theory: config.Constants == "theory"}, map[string]bool{}
	for param, setting := range agent.Parameters() {
		*setting, takes[param] = config.Params[param], true
	}
	if agent.Algorithm != mdp.LSVIUCB {
		agent.Exact, takes["exact"] = config.Params["exact"] == 1, true
	}
	return agent, takes, nil
}

func checkAgentParams(flag string, params map[string]float64, known map[string]bool) error {
	for _, param := range slices.Sorted(maps.Keys(params)) {
		switch value := params[param]; {
		case !known[param]:
			return usagef("%s %s does not apply: the parameters are %s", flag, param, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		case param == "exact" && value != 0 && value != 1:
			return usagef("%s exact is %v: it must be 0 or 1", flag, value)
		case param != "exact" && value == 0: // to mdp, zero would mean the default
			return usagef("%s %s is 0: it must be positive", flag, param)
		}
	}
	return nil
}
