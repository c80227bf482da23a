package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/logs"
)

func addLateRewardsFlag(cmd *cobra.Command, options *logs.Options) {
	flag := cmd.Flags().VarPF((*negated)(&options.SkipLate), "late-rewards", "", "count the rewards of a service's export that it only logged")
	flag.NoOptDefVal = "true"
}

// negated is a flag that sets a boolean to its opposite.
type negated bool

func (n *negated) Type() string   { return "bool" }
func (n *negated) String() string { return strconv.FormatBool(!bool(*n)) }

func (n *negated) Set(text string) error {
	value, err := strconv.ParseBool(text)
	*n = negated(!value)
	return err
}
