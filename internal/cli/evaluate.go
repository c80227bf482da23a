package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/view"
	"github.com/ballast-bandits/ballast/internal/logs"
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
  ballast evaluate decisions.jsonl.gz --cluster unit --report decisions.html
  ballast evaluate december.parquet --model november.model`,
		Args: someFiles("log"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return f.compare(cmd, paths, func(log *logs.Log, config analysis.Config) error {
				result, err := analysis.Run(cmd.Context(), log, config)
				if err != nil {
					return err
				}
				if f.model != "" {
					result.Warnings = append(result.Warnings, "The saved model is scored as it is. If it was trained on rows of this log, its value is too good.")
				}
				shown := view.Evaluation{Report: result, Source: f.source(cmd, log)}
				return errors.Join(f.output.print(cmd, result, shown.WriteText), f.output.writeReport(shown.Page))
			})
		},
	}
	f.add(cmd)
	return cmd
}
