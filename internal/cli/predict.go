package cli

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/predict"
)

// prediction is one call of predict.
type prediction struct {
	log     logFlags
	model   string
	actions []string
	out     string
	json    bool
	greedy  bool
	seed    uint64

	unseen unseen
}

func newPredictCommand() *cobra.Command {
	var p prediction
	cmd := &cobra.Command{
		Use:   "predict --model MODEL FILE",
		Short: "Decide for each context in a file",
		Long: `Decide for each context in a file, and write the chosen action with every
action's probability. The model learns nothing, and any outcome in the file is
ignored. Give the --context, --ignore and --categorical that it was trained with.

` + logFormatsHelp,
		Example: `  ballast predict --model offers.model visitors.csv --greedy > offers.csv
  ballast predict --model offers.model requests.jsonl --json`,
		Args: someFiles("file of contexts"),
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd, args) },
	}
	p.log.add(cmd)
	p.log.options.ContextsOnly = true
	addSeedFlag(cmd, &p.seed)
	flags := cmd.Flags()
	flags.StringVar(&p.model, "model", "", "the model's `file`")
	flags.StringSliceVar(&p.actions, "actions", nil, "the `ids` on offer where a row lists none (default: all that the model knows)")
	flags.StringVar(&p.out, "out", "-", "write to this `file`, which is JSON Lines if it ends in .jsonl")
	flags.BoolVar(&p.json, "json", false, "write JSON Lines instead of CSV")
	flags.BoolVar(&p.greedy, "greedy", false, "turn exploration off: choose the best estimate")
	return cmd
}

func (p *prediction) run(cmd *cobra.Command, paths []string) error {
	if p.model == "" {
		return usagef("give --model, a file that train wrote")
	}
	if err := cmp.Or(checkOutputPath("out", p.out, paths...), checkOutputPath("out", p.out, p.model)); err != nil {
		return err
	}
	model, err := loadModel(p.model)
	if err != nil {
		return err
	}
	policy := model.Policy
	if p.unseen = newUnseen(policy); p.greedy {
		policy = greedyPolicy{policy, model.Minimize}
	}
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
		err := p.decideAll(cmd, log, policy, usual, buffered)
		return cmp.Or(err, buffered.Flush())
	})
	if err != nil {
		return err
	}
	return writeWarnings(cmd.ErrOrStderr(), append(log.Warnings(), p.unseen.warnings()...))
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
	return ballast.Actions(p.unseen.knownIDs...), nil
}

func (p *prediction) decideAll(cmd *cobra.Command, log *logs.Log, policy ballast.Policy, usual []ballast.Action, w io.Writer) error {
	write := predict.CSVDecisions(w)
	if p.json || filepath.Ext(strings.TrimSuffix(p.out, ".gz")) == ".jsonl" {
		write = predict.JSONDecisions(w)
	}
	var bar progress
	if p.out != "-" {
		bar = newProgress(cmd, "rows", -1)
		defer bar.done()
	}
	var random draw.Stream
	random.Seed(p.seed)
	return log.Each(cmd.Context(), func(e *logs.Event) (err error) {
		d := predict.Decision{Line: e.Line, Actions: e.Actions, Listed: e.Actions != nil}
		if !d.Listed {
			if d.Actions = usual; len(usual) == 0 {
				return log.Blame(e, errors.New("it lists no actions, and the model names none: give --actions"))
			}
		}
		if d.Probabilities, err = policy.Probabilities(e.Context, d.Actions); err != nil {
			return log.Blame(e, err)
		}
		p.unseen.add(e.Context, d.Actions)
		d.Index = draw.Pick(d.Probabilities, random.Float64())
		bar.add(1)
		return write(d)
	})
}
