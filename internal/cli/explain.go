package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/sqltext"
	"github.com/ballast-bandits/ballast/internal/analysis/view"
	"github.com/ballast-bandits/ballast/internal/report"
)

func newExplainCommand() *cobra.Command {
	var f comparisonFlags
	var sql string
	cmd := &cobra.Command{
		Use:   "explain LOG...",
		Short: "Say who should get what, in a few readable rules",
		Long: `Say who should get what, in a few readable rules.

The rules are chosen on one part of the log and measured on the rest. Where
choosing by the context does not pay, there is one rule. --policy, --model and
--target matter only as what --against may name.

With costs or limits the rules keep to them, and a curve shows the gain at each budget.

` + logFormatsHelp,
		Example: `  ballast explain experiment.csv --action variant --reward spend --ignore user_id
  ballast explain experiment.csv --against always:control --report rules.html
  ballast explain experiment.csv --cost coupon=5 --max-share coupon=0.2 --sql`,
		Args: someFiles("log"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := f.prepare(cmd); err != nil {
				return err
			}
			dialect := sqltext.Dialect(sql)
			if dialect != "" && dialect != sqltext.Standard && dialect != sqltext.Spark {
				return usagef("--sql is %q: give it alone, or as --sql=spark", sql)
			}
			f.config.Curve = true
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
				text := shown.WriteText
				if dialect != "" {
					text = func(w io.Writer) error { return writeSQL(w, cmd.ErrOrStderr(), result, dialect) }
				}
				return errors.Join(f.output.print(cmd, result, text), f.output.writeReport(shown.Page))
			})
		},
	}
	f.add(cmd)
	cmd.Flags().StringVar(&sql, "sql", "", "print the rules as one SQL expression, in this `dialect`: standard or spark")
	cmd.Flags().Lookup("sql").NoOptDefVal = string(sqltext.Standard)
	return cmd
}

// writeSQL keeps all but the expression off the output, so that it can be pasted into a query.
func writeSQL(w, aside io.Writer, e *analysis.Explanation, dialect sqltext.Dialect) error {
	sql := e.Standard
	if dialect == sqltext.Spark {
		sql = e.Spark
	}
	if sql == "" {
		return errors.New(e.Verdict)
	}
	_, err := fmt.Fprintln(w, sql)
	return errors.Join(err, report.WriteWarnings(aside, e.Caveats()))
}
