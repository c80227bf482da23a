package cli

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/view"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/ope"
)

// analysisFlags are those of every command that draws conclusions from a log.
type analysisFlags struct {
	log    logFlags
	output outputFlags
}

func (f *analysisFlags) add(cmd *cobra.Command) {
	f.log.add(cmd)
	f.output.addJSON(cmd)
	f.output.addReport(cmd)
	flags, o := cmd.Flags(), &f.log.options
	flags.StringVar(&o.Cluster, "cluster", "", "the `column` that marks one visitor's rows, which are not independent")
	addLateRewardsFlag(cmd, o)
}

// source describes the call for a page, with no folder of the caller's.
func (f *analysisFlags) source(cmd *cobra.Command, log *logs.Log) view.Source {
	var given []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		}
		switch {
		case flag.Name == "report" || flag.Name == "json":
		case flag.Name == "model":
			given = append(given, "--model", filepath.Base(value))
		case value == flag.NoOptDefVal:
			given = append(given, "--"+flag.Name)
		default:
			given = append(given, "--"+flag.Name, value)
		}
	})
	return view.Source{Name: log.Name(), Reward: cmp.Or(f.log.options.Reward, "reward"), Flags: strings.Join(given, " "), Place: log.Place}
}

// comparisonFlags are those that evaluate and explain share.
type comparisonFlags struct {
	analysisFlags
	policies  policyFlags
	config    analysis.Config
	estimator string
	model     string
	greedy    bool
}

func (f *comparisonFlags) add(cmd *cobra.Command) {
	f.analysisFlags.add(cmd)
	f.log.addSlot(cmd)
	f.policies.add(cmd, "the `policies` to learn from the log", catalog.Default)
	flags := cmd.Flags()
	flags.StringVar(&f.estimator, "estimator", string(ope.CatoniDR), "the estimator's `name`: ips, snips, dm, dr or catoni-dr")
	flags.StringVar(&f.model, "model", "", "also score the saved model in this `file`, which must not have learned from the log")
	flags.BoolVar(&f.greedy, "greedy", false, "score the learned policies and the model without their exploration")
	flags.IntVar(&f.config.Top, "top", 10, "how many of the best fixed actions to show")
	flags.StringSliceVar(&f.config.Targets, "target", nil, "also score your own policy: the column `NAME` holds its action, or the columns NAME:ACTION its probabilities")
	flags.StringVar(&f.config.Against, "against", "", "measure lifts from this `policy`, such as always:control (default \"logged\")")
	flags.StringSliceVar(&f.config.Strata, "strata", nil, "the `columns` within whose values a log without probabilities was randomised")
}

func (f *comparisonFlags) check(paths []string) error {
	if _, err := ope.New(ope.Estimator(f.estimator)); err != nil {
		return usageError{err}
	}
	if f.config.Top < 0 {
		return usagef("--top is %d: it must be at least 0", f.config.Top)
	}
	seen := map[string]bool{}
	for _, name := range f.config.Targets {
		if seen[strings.ToLower(name)] {
			return usagef("--target names %q twice", name)
		}
		seen[strings.ToLower(name)] = true
	}
	_, err := f.policies.choose(1) // a wrong call should not wait for the log to be read
	return cmp.Or(err, checkOutputPath("report", f.output.report, paths...), checkOutputPath("report", f.output.report, f.model))
}

// compare opens the log, and hands it to run with what the flags ask for.
func (f *comparisonFlags) compare(cmd *cobra.Command, paths []string, run func(*logs.Log, analysis.Config) error) error {
	if err := f.check(paths); err != nil {
		return err
	}
	saved, err := f.savedContenders()
	if err != nil {
		return err
	}
	f.log.options.Aside = f.config.Targets
	log, err := f.log.open(cmd, paths...)
	if err != nil {
		return err
	}
	defer log.Close()
	defer tuneCollector()()
	config, bar := f.config, progress{}
	config.Estimator, config.Minimize, config.Seed = ope.Estimator(f.estimator), f.policies.config.Minimize, f.policies.config.Seed
	config.Contenders = func(rows int) ([]analysis.Contender, error) {
		learners, err := f.learners(rows)
		return append(learners, saved...), err
	}
	config.Progress = func(pass string, rows int) func() {
		bar.done()
		bar = newProgress(cmd, pass, int64(rows))
		return func() { bar.add(1) }
	}
	if err = run(log, config); errors.As(err, new(analysis.UnknownPolicyError)) {
		return usageError{err}
	}
	return err
}

func (f *comparisonFlags) learners(rows int) ([]analysis.Contender, error) {
	choices, err := f.policies.choose(rows)
	var contenders []analysis.Contender
	for _, choice := range choices {
		if choice.name == "uniform" { // it is always scored
			continue
		}
		contenders = append(contenders, analysis.Contender{
			Name:          choice.name,
			IsRewardModel: choice.name == catalog.Default && choice.config.HalfLife == 0,
			New: func() (ballast.Policy, error) {
				policy, err := choice.build(choice.config.Seed)
				return f.played(policy), err
			},
		})
	}
	return contenders, err
}

// savedContenders returns the model of --model, if there is one.
func (f *comparisonFlags) savedContenders() ([]analysis.Contender, error) {
	if f.model == "" {
		return nil, nil
	}
	model, err := f.log.loadModel(f.model)
	switch {
	case err != nil:
		return nil, err
	case model.Minimize && !f.policies.config.Minimize:
		return nil, usagef("%s minimizes its rewards: give --minimize, so that the verdicts agree with it", f.model)
	case !model.Minimize && f.policies.config.Minimize:
		return nil, usagef("%s maximizes its rewards, so --minimize does not suit it", f.model)
	}
	return []analysis.Contender{{Name: "model", Frozen: true, New: func() (ballast.Policy, error) { return f.played(model.Policy), nil }}}, nil
}

func (f *comparisonFlags) played(policy ballast.Policy) ballast.Policy {
	if f.greedy {
		return greedyPolicy{policy, f.policies.config.Minimize}
	}
	return policy
}
