package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/plan"
	"github.com/ballast-bandits/ballast/internal/analysis/view"
)

// planning is one call of plan.
type planning struct {
	analysisFlags
	test plan.Config
}

func newPlanCommand() *cobra.Command {
	var p planning
	cmd := &cobra.Command{
		Use:   "plan LOG... --lift SHARE",
		Short: "Say how many rows and days a test needs",
		Long: `Say how many rows and days a test of two actions needs to find a lift four times
in five, at the 5% level, on rewards like those of a log.

` + logFormatsHelp,
		Example: `  ballast plan experiment.csv --action variant --reward spend --lift 0.05 --per-day 20000`,
		Args:    someFiles("log"),
		RunE:    p.size,
	}
	p.add(cmd)
	flags := cmd.Flags()
	addSeedFlag(cmd, &p.config.Seed)
	flags.Float64Var(&p.test.Lift, "lift", 0.05, "the improvement to find, as a `share` of the mean")
	flags.Float64Var(&p.test.PerDay, "per-day", 0, "how many `rows` a day brings")
	flags.BoolVar(&p.config.Minimize, "minimize", false, "rewards are costs: a lift lowers them")
	flags.StringVar(&p.config.Against, "against", analysis.Logged, "start from the rewards of this `policy`: logged, or always:ACTION")
	return cmd
}

func (p *planning) size(cmd *cobra.Command, paths []string) error {
	c := &p.test
	switch {
	case !(c.Lift > 0 && c.Lift <= 1000):
		return usagef("--lift is %v: it must be a share above 0, such as 0.05 for 5%%, and at most 1000", c.Lift)
	case cmd.Flags().Changed("per-day") && (!(c.PerDay > 0) || math.IsInf(c.PerDay, 1)):
		return usagef("--per-day is %v: it must be a positive number of rows", c.PerDay)
	}
	c.Seed = p.config.Seed
	return p.run(cmd, paths, plan.NewGatherer(cmd.Context()), func(found findings) error {
		result, err := found.Plan.Plan(found.Judge, *c)
		if err != nil {
			return fmt.Errorf("%s: %w", found.Source.Name, err)
		}
		control := "always:CONTROL"
		if found.Judge.Baseline.Name != analysis.Logged {
			control = shellWord(found.Judge.Baseline.Name)
		}
		result.Command = strings.TrimSpace("ballast evaluate LOG "+givenFlags(cmd, "lift", "per-day", "against")) + " --against " + control
		shown := view.Plan{Plan: result, Source: found.Source}
		return errors.Join(p.output.print(cmd, result, shown.WriteText), p.output.writeReport(shown.Page))
	})
}
