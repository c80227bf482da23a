package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/cli/predict"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/report"
)

// prediction is one call of predict.
type prediction struct {
	log     logFlags
	limits  constraintFlags
	model   string
	actions []string
	out     string
	json    bool
	seed    uint64
	stage   string
	state   string
	decider predict.Decider

	rows        *logs.Log
	usual       []ballast.Action
	constraints allocate.Constraints
	mismatch    *predict.Mismatch
	preference  predict.Preference
}

func newPredictCommand() *cobra.Command {
	var p prediction
	cmd := &cobra.Command{
		Use:   "predict --model MODEL FILE...",
		Short: "Decide for each context in a file",
		Long: `Decide for each context in a file, and write the chosen action with every
action's probability. The model learns nothing, and any outcome in the file is
ignored. Give the --context and --ignore that it was trained with.

With --max-share or --budget it does not explore: it writes the allocation with
the greatest estimated gain, net of costs, that keeps within the limits.

` + logFormatsHelp,
		Example: `  ballast predict --model offers.model visitors.csv --greedy > offers.csv
  ballast predict --model offers.model requests.jsonl --json
  ballast predict --model offers.model customers/ --keep id --scores --out offers.parquet
  ballast predict --model offers.model customers.csv --cost coupon=5 --budget 10000`,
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
	flags.BoolVar(&p.decider.Greedy, "greedy", false, "turn exploration off: choose the best estimate")
	flags.BoolVar(&p.decider.Scores, "scores", false, "add each action's estimated mean reward and its lift, with 95% intervals")
	flags.StringVar(&p.decider.Baseline, "baseline", "", "the `action` that lifts are over (default: a control, or the first without a cost or limit)")
	flags.IntVar(&p.decider.Slots, "slots", 0, "choose this many different actions for each context, in order")
	flags.StringSliceVar(&p.log.options.Aside, "keep", nil, "`columns` to copy to the output, and to leave out of the context")
	p.limits.add(cmd)
	flags.StringVar(&p.stage, "stage", "", "one step of an allocation on shards: summarize, merge or prices")
	flags.StringVar(&p.state, "state", "", "the `file` of prices for a shard")
	flags.Lookup("stage").Hidden, flags.Lookup("state").Hidden = true, true
	return cmd
}

func (p *prediction) run(cmd *cobra.Command, paths []string) (err error) {
	switch {
	case p.stage == stageMerge, p.stage == stagePrices:
		return p.combineSummaries(cmd, paths)
	case p.stage != "" && p.stage != stageSummarize:
		return usagef("--stage is %q: it must be summarize, merge or prices", p.stage)
	case p.stage+p.state != "" && !cmd.Flags().Changed("seed"):
		return usagef("a shard needs a --seed of its own, the same in every pass")
	case p.model == "":
		return usagef("give --model, a file that train wrote")
	}
	if !cmd.Flags().Changed("seed") {
		p.seed = ballast.RandomSeed()
	}
	p.decider.Random.Seed(p.seed)
	if err := checkSlots(cmd, p.decider.Slots); err != nil {
		return err
	}
	if p.json && p.extension() == ".parquet" {
		return usagef("--json and --out %s name two formats: leave one out", p.out)
	}
	if err := checkOutputPath("out", p.out, append([]string{p.model}, paths...)...); err != nil {
		return err
	}
	if p.decider.Model, err = p.log.loadModel(p.model); err != nil {
		return err
	}
	p.mismatch = predict.NewMismatch(p.decider.Model.Policy)
	if p.usual, err = p.usualActions(); err != nil {
		return err
	}
	if err := p.constrain(cmd); err != nil {
		return err
	}
	if p.rows, err = p.log.open(cmd, paths...); err != nil {
		return err
	}
	defer p.rows.Close()
	err = writeOutput(cmd, p.out, func(w io.Writer) error {
		if p.stage == stageSummarize {
			return p.summarizeShard(cmd, w)
		}
		buffered := bufio.NewWriter(w)
		out := p.writer(buffered)
		return cmp.Or(p.decideAll(cmd, out), out.Close(), buffered.Flush())
	})
	if err != nil {
		return err
	}
	warnings := slices.Concat(p.rows.Warnings(), p.mismatch.Warnings(), p.preference.Warnings())
	if name := p.decider.Model.Name; p.decider.Scores && name != catalog.Default {
		warnings = append(warnings, fmt.Sprintf("The policy %s gives estimates but no intervals.", name))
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

func (p *prediction) decideAll(cmd *cobra.Command, out predict.Writer) error {
	switch {
	case p.state != "":
		return p.allocateShard(cmd, out)
	case p.constraints.Limited():
		return p.allocateAll(cmd, out)
	}
	return p.eachRow(cmd, func(context *feature.Set, d *predict.Decision) error {
		if err := p.decider.Decide(context, d); err != nil {
			return err
		}
		return out.Write(d)
	})
}

// eachRow calls answer with each row's context, and a decision that has its offer.
func (p *prediction) eachRow(cmd *cobra.Command, answer func(*feature.Set, *predict.Decision) error) error {
	var bar progress
	if p.out != "-" {
		bar = newProgress(cmd, "rows", -1)
		defer bar.done()
	}
	return p.rows.Each(cmd.Context(), func(e *logs.Event) error {
		d := predict.Decision{Line: e.Line, Kept: e.Aside, Actions: e.Actions, Listed: e.Actions != nil}
		if p.rows.InParts() {
			d.File, d.Line = p.rows.Locate(e.Line)
		}
		if !d.Listed {
			d.Actions = p.usual
		}
		if err := answer(e.Context, &d); err != nil {
			return p.rows.Blame(e, err)
		}
		p.mismatch.Add(e.Context, d.Actions)
		p.preference.Add(p.decider.Model.Policy, e.Context, d.Actions)
		bar.add(1)
		return nil
	})
}
