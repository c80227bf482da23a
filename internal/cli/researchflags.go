package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// setResearchFlagsApart lists the flags that only the papers' algorithms and
// the baselines need at the end of a command's help, under their own heading.
func setResearchFlagsApart(cmd *cobra.Command) {
	usage := cmd.UsageFunc()
	cmd.SetUsageFunc(func(cmd *cobra.Command) error {
		research := pflag.NewFlagSet("research", pflag.ContinueOnError)
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if isForResearch(cmd, flag) {
				shown := *flag
				research.AddFlag(&shown)
				flag.Hidden = true
			}
		})
		err := usage(cmd)
		if research.HasAvailableFlags() {
			cmd.Print("\nFlags for researchers:\n", research.FlagUsages())
		}
		return err
	})
}

func isForResearch(cmd *cobra.Command, flag *pflag.Flag) bool {
	if value, ok := flag.Value.(settingFlag); ok {
		return value.setting.Research
	}
	if flag.Name == "policy" {
		return cmd.Name() != "simulate" // whose job is to compare them
	}
	return slices.Contains([]string{"param", "variance"}, flag.Name)
}
