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

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
	"github.com/ballast-bandits/ballast/internal/sim/episodic"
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
	if slices.ContainsFunc(s.policies.names, func(name string) bool { return slices.Contains(mdpPolicies, strings.TrimSpace(name)) }) {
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

func (s *simulation) runMDP(cmd *cobra.Command, target string) error {
	for _, flag := range []string{"minimize", "half-life", "min-exploration", "horizon", "class", "delay", "categorical", "choices", "export", "slots"} {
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
	agents, err := s.chooseAgents()
	if err != nil {
		return err
	}
	makeWorld, err := s.openMDP(cmd, target)
	if err != nil {
		return err
	}
	contest := episodic.Contest{
		World: makeWorld, Agents: agents, Episodes: cmp.Or(s.rounds, mdpEpisodes),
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
	if bar.done(); err != nil {
		return err
	}
	view := mdpView{
		Name: target, States: world.States(), Dimension: world.Dimension(), Steps: world.Steps,
		Noise: world.Noise.String(), FiniteFourthMoment: world.Noise.FiniteFourthMoment(),
		Episodes: contest.Episodes, Seed: contest.Seed, Seeds: contest.Seeds, Policies: standings,
	}
	if err := s.output.print(cmd, view, view.writeText); err != nil {
		return err
	}
	return s.output.writeReport(view.page)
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

// chooseAgents returns the agents of --policy. Each gets the parameters that it
// takes, and one that none takes is a wrong call.
func (s *simulation) chooseAgents() ([]mdp.Options, error) {
	config, err := s.policies.settings()
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "practical", "theory"}, config.Constants) {
		return nil, usagef("unknown constants %q: use practical or theory", config.Constants)
	}
	if len(s.policies.names) == 0 {
		return nil, usagef("--policy names no policy")
	}
	var agents []mdp.Options
	known := map[string]bool{}
	for _, name := range s.policies.names {
		agent := mdp.Options{Algorithm: mdp.Algorithm(strings.TrimSpace(name)), Theory: config.Constants == "theory"}
		if !slices.Contains(mdpPolicies, string(agent.Algorithm)) {
			return nil, usagef("policy %q cannot play an MDP: use %s", name, strings.Join(mdpPolicies, ", "))
		}
		if slices.ContainsFunc(agents, func(other mdp.Options) bool { return other.Algorithm == agent.Algorithm }) {
			return nil, usagef("--policy names %s twice", agent.Algorithm)
		}
		for param, setting := range agent.Parameters() {
			*setting, known[param] = config.Params[param], true
		}
		if agent.Algorithm != mdp.LSVIUCB {
			agent.Exact, known["exact"] = config.Params["exact"] == 1, true
		}
		agents = append(agents, agent)
	}
	for _, param := range slices.Sorted(maps.Keys(config.Params)) {
		switch value := config.Params[param]; {
		case !known[param]:
			return nil, usagef("--param %s does not apply: the parameters are %s", param, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		case param == "exact" && value != 0 && value != 1:
			return nil, usagef("--param exact is %v: it must be 0 or 1", value)
		case param != "exact" && value == 0: // to mdp, zero would mean the default
			return nil, usagef("--param %s is 0: it must be positive", param)
		}
	}
	return agents, nil
}
