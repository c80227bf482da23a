package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/view"
)

func newExplainCommand() *cobra.Command {
	var f comparisonFlags
	cmd := &cobra.Command{
		Use:   "explain LOG...",
		Short: "Say who should get what, in a few readable rules",
		Long: `Say who should get what, in a few readable rules.

The rules are chosen on one part of the log and measured on the rest. Where
choosing by the context does not pay, there is one rule. --policy, --model and
--target matter only as what --against may name.

` + logFormatsHelp,
		Example: `  ballast explain experiment.csv --action variant --reward spend --ignore user_id
  ballast explain experiment.csv --against always:control --report rules.html`,
		Args: someFiles("log"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := f.prepare(); err != nil {
				return err
			}
			all := f.config.Contenders
			f.config.Contenders = func(rows int) ([]analysis.Contender, error) {
				contenders, err := all(rows)
				return slices.DeleteFunc(contenders, func(c analysis.Contender) bool { return c.Name != f.config.Against }), err
			}
			return f.run(cmd, paths, new(analysis.RuleSearch), func(found findings) error {
				result, err := found.Rules.Explain(found.Judge)
				if err != nil {
					return fmt.Errorf("%s: %w", found.Source.Name, err)
				}
				shown := view.Explanation{Explanation: result, Source: found.Source}
				return errors.Join(f.output.print(cmd, result, shown.WriteText), f.output.writeReport(shown.Page))
			})
		},
	}
	f.add(cmd)
	return cmd
}
