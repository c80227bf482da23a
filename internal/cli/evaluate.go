package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/analysis/view"
)

func newEvaluateCommand() *cobra.Command {
	var f comparisonFlags
	cmd := &cobra.Command{
		Use:   "evaluate LOG...",
		Short: "Estimate what other policies would have earned on a log",
		Long: `Estimate what other policies would have earned on a log, and how sure that is.

It compares the logged policy with uniform play, with each fixed action, and with
a policy that learns from the log and is scored only on rows that it has not seen.
It also says whether choosing by the context beats the best fixed action.

` + logFormatsHelp,
		Example: `  ballast evaluate experiment.csv --action variant --reward spend --ignore user_id
  ballast evaluate experiment.csv --target my_choice --against always:control
  ballast evaluate decisions.jsonl.gz --metrics margin --guardrail 'returned<=+2%' --report decisions.html
  ballast evaluate december.parquet --model november.model`,
		Args: someFiles("log"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if f.config.Top < 0 {
				return usagef("--top is %d: it must be at least 0", f.config.Top)
			}
			if err := f.prepare(cmd); err != nil {
				return err
			}
			return f.run(cmd, paths, nil, func(found findings) error {
				result := found.Judge.Report(f.config.Top, found.Fit.FirstPlace)
				if f.model != "" {
					result.Warnings = append(result.Warnings, "The saved model is scored as it is. If it was trained on rows of this log, its value is too good.")
				}
				shown := view.Evaluation{Report: result, Source: found.Source}
				return errors.Join(f.output.print(cmd, result, shown.WriteText), f.output.writeReport(shown.Page))
			})
		},
	}
	f.add(cmd)
	cmd.Flags().IntVar(&f.config.Top, "top", 10, "how many of the best fixed actions to show")
	return cmd
}
