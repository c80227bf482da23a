package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/evaluate"
	"github.com/ballast-bandits/ballast/ope"
)

// evaluation is one call of evaluate.
type evaluation struct {
	log       logFlags
	policies  policyFlags
	output    outputFlags
	estimator string
	model     string
	greedy    bool
	top       int
}

func newEvaluateCommand() *cobra.Command {
	var e evaluation
	cmd := &cobra.Command{
		Use:   "evaluate LOG",
		Short: "Estimate what other policies would have earned on a log",
		Long: `Estimate what other policies would have earned on a log, and how sure that is.

It compares the logged policy with uniform play, with each fixed action, and with
a policy that learns from the log and is scored only on rows that it has not seen.

` + logFormatsHelp,
		Example: `  ballast evaluate experiment.csv --action variant --reward spend --ignore user_id
  ballast evaluate decisions.jsonl.gz --cluster unit --report decisions.html
  ballast evaluate december.parquet --model november.model`,
		Args: someFiles("log"),
		RunE: func(cmd *cobra.Command, args []string) error { return e.run(cmd, args) },
	}
	e.log.add(cmd)
	e.policies.add(cmd, "the `policies` to learn from the log", catalog.Default)
	e.output.addJSON(cmd)
	e.output.addReport(cmd)
	flags := cmd.Flags()
	flags.StringVar(&e.estimator, "estimator", string(ope.CatoniDR), "the estimator's `name`: ips, snips, dm, dr or catoni-dr")
	flags.StringVar(&e.model, "model", "", "also score the saved model in this `file`, which must not have learned from the log")
	flags.StringVar(&e.log.options.Cluster, "cluster", "", "the `column` that marks one visitor's rows, which are not independent")
	flags.BoolVar(&e.greedy, "greedy", false, "score the learned policies and the model without their exploration")
	flags.IntVar(&e.top, "top", 10, "how many of the best fixed actions to show")
	return cmd
}

func (e *evaluation) run(cmd *cobra.Command, paths []string) error {
	if _, err := ope.New(ope.Estimator(e.estimator)); err != nil {
		return usageError{err}
	}
	if e.top < 0 {
		return usagef("--top is %d: it must be at least 0", e.top)
	}
	_, err := e.policies.choose(1) // a wrong call should not wait for the log to be read
	if err := cmp.Or(err, checkOutputPath("report", e.output.report, paths...), checkOutputPath("report", e.output.report, e.model)); err != nil {
		return err
	}
	saved, err := e.savedContenders()
	if err != nil {
		return err
	}
	log, err := e.log.open(cmd, paths...)
	if err != nil {
		return err
	}
	defer log.Close()
	defer tuneCollector()()
	bar := newProgress(cmd, "reading", -1)
	result, err := evaluate.Run(cmd.Context(), log, evaluate.Config{
		Estimator: ope.Estimator(e.estimator), Minimize: e.policies.config.Minimize, Seed: e.policies.config.Seed, Top: e.top,
		Progress: func() { bar.add(1) },
		Contenders: func(rows int) ([]evaluate.Contender, error) {
			bar.done()
			bar = newProgress(cmd, "scoring", int64(rows))
			learners, err := e.learners(rows)
			return append(learners, saved...), err
		},
	})
	if bar.done(); err != nil {
		return err
	}
	if e.model != "" {
		result.Warnings = append(result.Warnings, "The saved model is scored as it is. If it was trained on rows of this log, its value is too good.")
	}
	view := evaluationView{result, log}
	return errors.Join(e.output.print(cmd, result, view.writeText), e.output.writeReport(view.page))
}

func (e *evaluation) learners(rows int) ([]evaluate.Contender, error) {
	choices, err := e.policies.choose(rows)
	var contenders []evaluate.Contender
	for _, choice := range choices {
		if choice.name == "uniform" { // it is always scored
			continue
		}
		contenders = append(contenders, evaluate.Contender{
			Name:          choice.name,
			IsRewardModel: choice.name == catalog.Default && choice.config.HalfLife == 0,
			New: func() (ballast.Policy, error) {
				policy, err := choice.build(choice.config.Seed)
				return e.played(policy), err
			},
		})
	}
	return contenders, err
}

// savedContenders returns the model of --model, if there is one.
func (e *evaluation) savedContenders() ([]evaluate.Contender, error) {
	if e.model == "" {
		return nil, nil
	}
	model, err := loadModel(e.model)
	switch {
	case err != nil:
		return nil, err
	case model.Minimize && !e.policies.config.Minimize:
		return nil, usagef("%s minimizes its rewards: give --minimize, so that the verdicts agree with it", e.model)
	case !model.Minimize && e.policies.config.Minimize:
		return nil, usagef("%s maximizes its rewards, so --minimize does not suit it", e.model)
	}
	return []evaluate.Contender{{Name: "model", Frozen: true, New: func() (ballast.Policy, error) { return e.played(model.Policy), nil }}}, nil
}

func (e *evaluation) played(policy ballast.Policy) ballast.Policy {
	if e.greedy {
		return greedyPolicy{policy, e.policies.config.Minimize}
	}
	return policy
}
