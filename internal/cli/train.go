package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/catoni"
	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/train"
)

// training is one call of train.
type training struct {
	log      logFlags
	policies policyFlags
	output   outputFlags
	out      string
	from     string
	shuffle  bool
	weighted bool

	rows    int
	weights train.Weights
	review  train.Review
	fixed   *analysis.FixedCheck
}

// trainingResult is what train prints.
type trainingResult struct {
	Rows     int      `json:"rows"`
	Skipped  int      `json:"skipped"`
	Policy   string   `json:"policy"`
	Model    string   `json:"model"`
	Warnings []string `json:"warnings"`
	// Survivors are the models of --class finite that the rewards have not ruled out.
	Survivors []string `json:"survivors,omitempty"`
}

func newTrainCommand() *cobra.Command {
	var t training
	cmd := &cobra.Command{
		Use:   "train LOG... --out MODEL",
		Short: "Learn a model from a log",
		Long:  "Learn a model from a log, in one pass and in the log's order.\n\n" + logFormatsHelp,
		Example: `  ballast train experiment.csv --action variant --reward spend --out offers.model
  ballast train today.jsonl --model offers.model --out offers.model`,
		Args: someFiles("log"),
		RunE: t.run,
	}
	t.log.add(cmd)
	t.log.addSlot(cmd)
	t.log.options.ChosenOnly = true
	t.policies.add(cmd, "the `policy` to train", catalog.Default)
	t.output.addJSON(cmd)
	flags := cmd.Flags()
	flags.StringVar(&t.out, "out", "", "write the model to this `file`")
	flags.StringVar(&t.from, "model", "", "go on from the model in this `file`, with its policy and settings")
	flags.BoolVar(&t.shuffle, "shuffle", false, "learn in a random order: for a log that is sorted by action or reward")
	flags.BoolVar(&t.weighted, "weighted", false, "weigh each row by 1/probability: for a log whose policy knew more than its context shows")
	flags.BoolVar(&t.log.options.LateRewards, "late-rewards", false, "count the late rewards of a service's export")
	return cmd
}

func (t *training) run(cmd *cobra.Command, paths []string) error {
	if t.out == "" || t.out == "-" {
		return usagef("give --out, the file to write the model to")
	}
	if err := checkOutputPath("out", t.out, paths...); err != nil {
		return err
	}
	model, err := t.start(cmd, 1) // a wrong call should not wait for the log to be read
	if err != nil {
		return err
	}
	log, err := t.log.open(cmd, paths...)
	if err != nil {
		return err
	}
	defer log.Close()
	defer tuneCollector()()
	t.fixed = analysis.NewFixedCheck(log, t.policies.config.Minimize, t.policies.config.Seed)
	if t.from != "" || model.Name != catalog.Default { // it would judge another model
		t.fixed.GiveUp()
	}
	bar := newProgress(cmd, "rows", -1)
	err = t.learn(cmd, log, &model, bar)
	// Ctrl-C also stops the writer of a pipe, which must not pass for the log's end.
	if bar.done(); err != nil || cmd.Context().Err() != nil {
		return cmp.Or(cmd.Context().Err(), err)
	}
	if err := ballast.SaveFile(t.out, model.Policy); err != nil {
		return err
	}
	result := trainingResult{t.rows, log.Skipped(), model.Name, t.out, append([]string{}, log.Warnings()...), nil}
	if policy, ok := model.Policy.(*catoni.Policy); ok {
		result.Survivors = policy.Survivors()
	}
	result.Warnings = append(result.Warnings, t.review.Warnings(model, t.weighted)...)
	result.Warnings = append(result.Warnings, t.fixed.Warnings(cmd.Context())...)
	return t.output.print(cmd, result, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "Wrote %s (policy: %s, rows learned: %s)\n", t.out, model.Name, report.Count(result.Rows))
		if err == nil && result.Survivors != nil {
			_, err = fmt.Fprintf(w, "Models that the rewards have not ruled out: %q\n", result.Survivors)
		}
		return cmp.Or(err, report.WriteWarnings(w, result.Warnings))
	})
}

// start returns the model to train on so many events.
func (t *training) start(cmd *cobra.Command, events int) (catalog.Model, error) {
	if t.from != "" {
		return t.resume(cmd)
	}
	choice, err := t.policies.chooseOne(events)
	if err != nil {
		return catalog.Model{}, err
	}
	policy, err := choice.build(choice.config.Seed)
	return catalog.Model{Policy: policy, Name: choice.policy, Minimize: choice.config.Minimize}, err
}

// resume loads --model. A flag may repeat what the model is, and may change
// only the default policy's forgetting and exploration.
func (t *training) resume(cmd *cobra.Command) (catalog.Model, error) {
	model, err := loadModel(t.from)
	if err != nil {
		return model, err
	}
	given, config := cmd.Flags().Changed, t.policies.config
	bandit, isDefault := model.Policy.(*ballast.Bandit)
	fixed := map[string]bool{
		"policy":   len(t.policies.names) != 1 || t.policies.names[0] != model.Name,
		"minimize": config.Minimize != model.Minimize,
		"param":    true,
	}
	for _, setting := range catalog.Settings() {
		fixed[setting.Name] = !setting.Tunable || !isDefault
	}
	for flag, conflicts := range fixed {
		if conflicts && given(flag) {
			return model, usagef("--%s cannot be changed in %s (policy %s, minimize %t): leave it out, or start afresh without --model", flag, t.from, model.Name, model.Minimize)
		}
	}
	if given("half-life") {
		err = bandit.SetHalfLife(config.HalfLife)
	}
	if given("min-exploration") {
		err = cmp.Or(err, bandit.SetMinExploration(config.MinExploration))
	}
	if err != nil {
		return model, usageError{err}
	}
	return model, nil
}

func (t *training) learn(cmd *cobra.Command, log *logs.Log, model *catalog.Model, bar progress) (err error) {
	learn := func(e *logs.Event) error {
		if t.fixed.Add(e); t.weighted {
			if err := t.weights.Apply(e); err != nil {
				return log.Blame(e, err)
			}
		}
		if err := model.Policy.Learn(e.Outcome()); err != nil {
			return log.Blame(e, err)
		}
		t.rows++
		t.review.Add(e)
		bar.add(1)
		return nil
	}
	mustCount := t.from == "" && t.policies.needHorizon()
	if !t.shuffle && !mustCount {
		return log.Each(cmd.Context(), learn)
	}
	spool := logs.NewSpool()
	if t.shuffle {
		spool = logs.NewShuffledSpool(t.policies.config.Seed)
	}
	defer spool.Close()
	if err := log.Each(cmd.Context(), spool.Add); err != nil {
		return err
	}
	if mustCount {
		if *model, err = t.start(cmd, spool.Len()); err != nil {
			return err
		}
	}
	return spool.Each(func(e logs.Event) (bool, error) { return true, cmp.Or(cmd.Context().Err(), learn(&e)) })
}
