package cli

import (
	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/cli/pipe/research"
)

// newResearchPipeCommand is hidden because only the Python package calls it.
func newResearchPipeCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "research-pipe",
		Short:  "Serve an MDP's agent and the robust estimators to the Python package",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			defer tuneCollector()()
			return research.Serve(cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
