package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/predict"
	"github.com/ballast-bandits/ballast/internal/report"
)

// prediction is one call of predict.
type prediction struct {
	log     logFlags
	model   string
	actions []string
	out     string
	json    bool
	greedy  bool
	scores  bool
	seed    uint64
	slots   int

	mismatch   *predict.Mismatch
	preference predict.Preference
}

func newPredictCommand() *cobra.Command {
	var p prediction
	cmd := &cobra.Command{
		Use:   "predict --model MODEL FILE...",
		Short: "Decide for each context in a file",
		Long: `Decide for each context in a file, and write the chosen action with every
action's probability. The model learns nothing, and any outcome in the file is
ignored. Give the --context, --ignore and --categorical that it was trained with.

` + logFormatsHelp,
		Example: `  ballast predict --model offers.model visitors.csv --greedy > offers.csv
  ballast predict --model offers.model requests.jsonl --json
  ballast predict --model offers.model customers/ --keep id --scores --out offers.parquet`,
		Args: someFiles("file of contexts"),
		RunE: p.run,
	}
	p.log.add(cmd)
	p.log.options.ContextsOnly = true
	flags := cmd.Flags()
	flags.Uint64Var(&p.seed, "seed", 0, "make the draws repeatable (default: draw afresh)")
	flags.StringVar(&p.model, "model", "", "the model's `file`")
	flags.StringSliceVar(&p.actions, "actions", nil, "the `ids` on offer where a row lists none (default: all that the model knows)")
	flags.StringVar(&p.out, "out", "-", "write to this `file`, which is JSON Lines if it ends in .jsonl and Parquet if in .parquet")
	flags.BoolVar(&p.json, "json", false, "write JSON Lines instead of CSV")
	flags.BoolVar(&p.greedy, "greedy", false, "turn exploration off: choose the best estimate")
	flags.BoolVar(&p.scores, "scores", false, "add each action's estimated mean reward and its 95% interval")
	flags.IntVar(&p.slots, "slots", 0, "choose this many different actions for each context, in order")
	flags.StringSliceVar(&p.log.options.Aside, "keep", nil, "`columns` to copy to the output, and to leave out of the context")
	return cmd
}

func (p *prediction) run(cmd *cobra.Command, paths []string) error {
	if p.model == "" {
		return usagef("give --model, a file that train wrote")
	}
	if !cmd.Flags().Changed("seed") {
		p.seed = ballast.RandomSeed()
	}
	if err := checkSlots(cmd, p.slots); err != nil {
		return err
	}
	if p.json && p.extension() == ".parquet" {
		return usagef("--json and --out %s name two formats: leave one out", p.out)
	}
	if err := checkOutputPath("out", p.out, append([]string{p.model}, paths...)...); err != nil {
		return err
	}
	model, err := loadModel(p.model)
	if err != nil {
		return err
	}
	p.mismatch = predict.NewMismatch(model.Policy)
	usual, err := p.usualActions()
	if err != nil {
		return err
	}
	log, err := p.log.open(cmd, paths...)
	if err != nil {
		return err
	}
	defer log.Close()
	err = writeOutput(cmd, p.out, func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		out := p.writer(buffered)
		return cmp.Or(p.decideAll(cmd, log, model, usual, out), out.Close(), buffered.Flush())
	})
	if err != nil {
		return err
	}
	warnings := slices.Concat(log.Warnings(), p.mismatch.Warnings(), p.preference.Warnings())
	if p.scores && model.Name != catalog.Default {
		warnings = append(warnings, fmt.Sprintf("The policy %s gives estimates but no intervals.", model.Name))
	}
	return report.WriteWarnings(cmd.ErrOrStderr(), warnings)
}

// extension returns that of --out, under any ".gz".
func (p *prediction) extension() string {
	return strings.ToLower(filepath.Ext(strings.TrimSuffix(p.out, ".gz")))
}

func (p *prediction) writer(w io.Writer) predict.Writer {
	switch keep := p.log.options.Aside; {
	case p.json, p.extension() == ".jsonl":
		return predict.NewJSON(w, keep)
	case p.extension() == ".parquet":
		return predict.NewParquet(w, keep)
	default:
		return predict.NewCSV(w, keep)
	}
}

// usualActions returns the offer for rows that list none, which may be empty.
func (p *prediction) usualActions() ([]ballast.Action, error) {
	if len(p.actions) > 0 {
		for i := range p.actions {
			p.actions[i] = strings.TrimSpace(p.actions[i])
		}
		actions := ballast.Actions(p.actions...)
		if err := ballast.Validate(nil, actions); err != nil {
			return nil, usagef("--actions: %w", err)
		}
		return actions, nil
	}
	return p.mismatch.KnownActions(), nil
}

func (p *prediction) decideAll(cmd *cobra.Command, log *logs.Log, model catalog.Model, usual []ballast.Action, out predict.Writer) error {
	var bar progress
	if p.out != "-" {
		bar = newProgress(cmd, "rows", -1)
		defer bar.done()
	}
	var random draw.Stream
	random.Seed(p.seed)
	return log.Each(cmd.Context(), func(e *logs.Event) error {
		d := predict.Decision{Line: e.Line, Kept: e.Aside, Actions: e.Actions, Listed: e.Actions != nil}
		if log.InParts() {
			d.File, d.Line = log.Locate(e.Line)
		}
		if !d.Listed {
			d.Actions = usual
		}
		err := p.decide(model, e.Context, &d, &random)
		if err == nil {
			err = out.Write(&d)
		}
		if err != nil {
			return log.Blame(e, err)
		}
		p.mismatch.Add(e.Context, d.Actions)
		p.preference.Add(model.Policy, e.Context, d.Actions)
		bar.add(1)
		return nil
	})
}

// decide chooses among d's actions.
func (p *prediction) decide(model catalog.Model, context *feature.Set, d *predict.Decision, random *draw.Stream) (err error) {
	if len(d.Actions) == 0 {
		return errors.New("it lists no actions, and the model names none: give --actions")
	}
	policy := model.Policy
	if p.greedy {
		policy = greedyPolicy{policy, model.Minimize}
	}
	if p.slots > 0 {
		return p.decidePage(model, policy, context, d, random)
	}
	if d.Probabilities, err = policy.Probabilities(context, d.Actions); err != nil {
		return err
	}
	if d.Index = draw.Pick(d.Probabilities, random.Float64()); p.scores {
		d.Scores, err = predict.Scores(model.Policy, context, d.Actions)
	}
	return err
}
