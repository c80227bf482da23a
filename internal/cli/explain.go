package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/view"
	"github.com/ballast-bandits/ballast/internal/logs"
)

func newExplainCommand() *cobra.Command {
	var f comparisonFlags
	cmd := &cobra.Command{
		Use:   "explain LOG...",
		Short: "Say who should get what, in a few readable rules",
		Long: `Say who should get what, in a few readable rules.

The rules are chosen on one part of the log and measured on the rest. Where
choosing by the context does not pay, there is one rule. The flags are those of
evaluate; --policy, --model and --target matter only as what --against may name.

` + logFormatsHelp,
		Example: `  ballast explain experiment.csv --action variant --reward spend --ignore user_id
  ballast explain experiment.csv --against always:control --report rules.html`,
		Args: someFiles("log"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return f.compare(cmd, paths, func(log *logs.Log, config analysis.Config) error {
				result, err := analysis.Explain(cmd.Context(), log, config)
				if err != nil {
					return err
				}
				shown := view.Explanation{Explanation: result, Source: f.source(cmd, log)}
				return errors.Join(f.output.print(cmd, result, shown.WriteText), f.output.writeReport(shown.Page))
			})
		},
	}
	f.add(cmd)
	return cmd
}
