package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/cli/pipe"
)

// newPipeCommand is hidden because only the Python package calls it.
func newPipeCommand() *cobra.Command {
	var t training
	cmd := &cobra.Command{
		Use:    "pipe",
		Short:  "Serve one model to the Python package, on standard input and output",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			model, err := t.start(cmd, 0)
			if err != nil {
				return err
			}
			defer tuneCollector()()
			return pipe.Serve(model, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	t.policies.add(cmd, "the `policy` to start with", catalog.Default)
	cmd.Flags().StringVar(&t.from, "model", "", "go on from the model in this `file`")
	return cmd
}

// tether takes a first argument of --tethered, and then ends the context when
// stdin closes. So a command that Python started does not outlive it.
func tether(ctx context.Context, args []string, stdin io.Reader) (context.Context, []string) {
	if len(args) == 0 || args[0] != "--tethered" {
		return ctx, args
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, stdin) // a failure is an end too
	}()
	return ctx, args[1:]
}
