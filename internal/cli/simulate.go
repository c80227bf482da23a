package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
	"github.com/ballast-bandits/ballast/internal/sim/episodic"
	"github.com/ballast-bandits/ballast/internal/sim/routing"
	"github.com/ballast-bandits/ballast/internal/sim/view"
)

const scenarioSeeds, tableSeeds, maxSeeds = 10, 5, 1000

// simulation is one call of simulate.
type simulation struct {
	policies    policyFlags
	output      outputFlags
	seeds       int
	rounds      int
	delay       int
	categorical []string
	choices     string
	export      string
	log         string
	noise       string
	slots       int
	form        sim.Form
	warnings    []string // on a table, once it is read
}

func newSimulateCommand() *cobra.Command {
	var s simulation
	cmd := &cobra.Command{
		Use:   "simulate SCENARIO-OR-TABLE",
		Short: "Play policies on a built-in scenario, or on a table of every action's reward",
		Long: `Play policies on a built-in scenario, or on a table of every action's reward.

A table is CSV, with a column reward:NAME for each action and the context in the
others, or JSON Lines. It may be gzipped, and - is standard input.

An MDP, built in or in a JSON file, is played for --rounds episodes by vara,
lsvi-ucb and lsvi-ucb++. A routing scenario is played by package balance and
the usual load balancers.

Scenarios:
` + scenarioList(),
		Example: `  ballast simulate revenue --report revenue.html
  ballast simulate outage --half-life 1000 --delay 50
  ballast simulate timings.csv --minimize --policy default,linucb`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one table or one scenario: %s", scenarioNames())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return s.run(cmd, args[0]) },
	}
	s.policies.add(cmd, "the `policies` to compare", catalog.Default, "linucb", "lints", "epsilon-greedy", "uniform")
	s.output.addJSON(cmd)
	s.output.addReport(cmd)
	flags := cmd.Flags()
	flags.IntVar(&s.seeds, "seeds", 0, "how many seeds to play, from --seed on (default 10, or 5 for a table)")
	flags.IntVar(&s.rounds, "rounds", 0, "a scenario's length, or the most rows to play of a table")
	flags.IntVar(&s.delay, "delay", 0, "hold each reward back for this many `rounds`")
	flags.IntVar(&s.slots, "slots", 0, "choose this many different actions in each round, in order")
	flags.StringSliceVar(&s.categorical, "categorical", nil, "`columns` whose numbers are codes")
	flags.StringVar(&s.choices, "choices", "", "play one policy once, and write each chosen position, from 0, to this `file`")
	flags.StringVar(&s.export, "export", "", "write the scenario to this `file` as a JSON Lines table, and play nothing")
	flags.StringVar(&s.log, "log", "", "write a randomised experiment on the scenario to this `file`, as JSON Lines or .csv, and play nothing")
	flags.StringVar(&s.noise, "noise", "", "an MDP's reward `noise`: gaussian, student-t:DEGREES or pareto:SHAPE")
	return cmd
}

type builtIn struct{ name, summary string }

// builtIns lists the scenarios of every kind.
func builtIns() (all []builtIn) {
	for _, s := range sim.Scenarios() {
		all = append(all, builtIn{s.Name, s.Summary})
	}
	for _, s := range slices.Concat(sim.FormScenarios(), sim.CappedScenarios()) {
		all = append(all, builtIn{s.Name, s.Summary})
	}
	for _, s := range routing.Scenarios() {
		all = append(all, builtIn{routingPrefix + s.Name, s.Summary})
	}
	for _, s := range episodic.Builtins() {
		all = append(all, builtIn{s.Name, s.Summary})
	}
	return all
}

func scenarioList() string {
	var table report.Table
	for _, b := range builtIns() {
		table.Add("  "+b.name, " "+b.summary)
	}
	var list strings.Builder
	_ = table.WriteText(&list) // a Builder cannot fail
	return list.String()
}

func scenarioNames() string {
	var names []string
	for _, b := range builtIns() {
		names = append(names, b.name)
	}
	return strings.Join(names, ", ")
}

// run picks the kind of simulation that target names.
func (s *simulation) run(cmd *cobra.Command, target string) error {
	if err := s.checkFlags(cmd, target); err != nil {
		return err
	}
	if s.namesMDP(target) {
		return s.runMDP(cmd, target)
	}
	if s.noise != "" {
		return usagef("--noise applies only to an MDP")
	}
	if scenario, ok := sim.FindScenario(target); ok {
		return s.runScenario(cmd, scenario)
	}
	for _, scenario := range slices.Concat(sim.FormScenarios(), sim.CappedScenarios()) {
		if scenario.Name == target {
			s.form = scenario.Form
			return s.runScenario(cmd, scenario.Scenario)
		}
	}
	for _, scenario := range routing.Scenarios() {
		if routingPrefix+scenario.Name == target {
			return s.runRouting(cmd, scenario)
		}
	}
	return s.runTable(cmd, target)
}

func (s *simulation) checkFlags(cmd *cobra.Command, target string) error {
	given := cmd.Flags().Changed
	switch {
	case given("seeds") && s.seeds < 1 || s.seeds > maxSeeds:
		return usagef("--seeds is %d: it must be from 1 to %d", s.seeds, maxSeeds)
	case given("rounds") && s.rounds < 1:
		return usagef("--rounds is %d: it must be at least 1", s.rounds)
	case s.delay < 0:
		return usagef("--delay is %d: it must be at least 0", s.delay)
	case s.choices != "" && (s.seeds > 1 || given("policy") && len(s.policies.names) > 1):
		return usagef("--choices plays one policy once: give it one --policy and no --seeds")
	case s.choices == "-" && s.output.json:
		return usagef("--choices - and --json would both write to standard output")
	}
	if s.choices != "" {
		s.seeds = 1
		if !given("policy") {
			s.policies.names = []string{catalog.Default}
		}
	}
	return errors.Join(checkSlots(cmd, s.slots), checkOutputPath("choices", s.choices, target), checkOutputPath("report", s.output.report, target))
}

func (s *simulation) runScenario(cmd *cobra.Command, scenario sim.Scenario) error {
	if len(s.categorical) > 0 {
		return usagef("--categorical applies to a table, and %s is a scenario", scenario.Name)
	}
	scenario.Rounds, s.seeds = cmp.Or(s.rounds, scenario.Rounds), cmp.Or(s.seeds, scenarioSeeds)
	if s.slots > 0 && s.form.Range != (ballast.Range{}) {
		return usagef("--slots does not apply to %s, which chooses an amount", scenario.Name)
	}
	if s.form.Cap > 0 && (s.slots > 0 || s.policies.config.Minimize) {
		return usagef("neither --slots nor --minimize applies to %s, which has a cap", scenario.Name)
	}
	switch {
	case s.export != "":
		return s.writeScenario(cmd, "export", s.export, scenario.Export)
	case strings.HasSuffix(strings.TrimSuffix(strings.ToLower(s.log), ".gz"), ".csv"):
		return s.writeScenario(cmd, "log", s.log, scenario.WriteCSVLog)
	case s.log != "":
		return s.writeScenario(cmd, "log", s.log, scenario.WriteLog)
	}
	s.policies.config.Minimize = s.policies.config.Minimize || scenario.Minimize
	return s.play(cmd, scenario.Name, scenario.Summary, scenario.Rounds, func(contest sim.Contest) (*sim.Result, error) {
		return contest.PlayScenario(cmd.Context(), scenario)
	})
}

// writeScenario serves a flag that writes a scenario to path, in place of playing it.
func (s *simulation) writeScenario(cmd *cobra.Command, flag, path string, write func(context.Context, io.Writer, uint64) error) error {
	given := cmd.Flags().NFlag()
	for _, name := range []string{flag, "seed", "rounds"} {
		if cmd.Flags().Changed(name) {
			given--
		}
	}
	if given > 0 {
		return usagef("--%s plays nothing, and goes only with --seed and --rounds", flag)
	}
	return writeOutput(cmd, path, func(w io.Writer) error {
		return write(cmd.Context(), w, s.policies.config.Seed)
	})
}

// play runs the chosen policies and writes every output. rounds is 0 if unknown.
func (s *simulation) play(cmd *cobra.Command, name, summary string, rounds int, run func(sim.Contest) (*sim.Result, error)) error {
	chosen, err := s.policies.choose(rounds)
	if err != nil {
		return err
	}
	if s.slots > 0 {
		s.form = s.form.WithSlots(s.slots)
	}
	bar := newProgress(cmd, "decisions", cmp.Or(int64(rounds)*int64(s.seeds*len(chosen)), -1))
	contest := sim.Contest{
		Seed: s.policies.config.Seed, Seeds: s.seeds, Minimize: s.policies.config.Minimize, Delay: s.delay,
		Form: s.form, KeepChoices: s.choices != "", Progress: bar.add,
	}
	for _, choice := range chosen {
		contest.Contenders = append(contest.Contenders, sim.Contender{Name: choice.name, New: choice.build})
	}
	result, err := run(contest)
	bar.done()
	if err != nil {
		return err
	}
	shown := view.Contest{Name: name, Result: result, Warnings: append([]string{}, s.warnings...), Summary: summary, Settings: givenSettings(chosen)}
	if s.choices != "" {
		var lines bytes.Buffer
		for round := range slices.Chunk(result.Policies[0].Choices, max(result.Slots, 1)) {
			lines.WriteString(strings.Trim(fmt.Sprint(round), "[]") + "\n")
		}
		if err := writeOutput(cmd, s.choices, func(w io.Writer) error { _, err := lines.WriteTo(w); return err }); err != nil {
			return err
		}
	}
	if s.choices != "-" {
		if err := s.output.print(cmd, shown, shown.WriteText); err != nil {
			return err
		}
	}
	return s.output.writeReport(shown.Page)
}
