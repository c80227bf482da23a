// Package cli is the command line, with one file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// Run executes a command line and returns its exit status: 0 for success, 1
// for a failure, 2 for a wrong call, and 128 more than a signal that stopped it.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, args = tether(ctx, args, stdin)
	root := &cobra.Command{
		Use:           "ballast",
		Short:         "Contextual bandits for heavy-tailed rewards",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newSimulateCommand(),
		newReproduceCommand(),
		newEvaluateCommand(),
		newExplainCommand(),
		newPlanCommand(),
		newTrainCommand(),
		newPredictCommand(),
		newServeCommand(),
		newPipeCommand(),
		newResearchPipeCommand(),
		newVersionCommand(),
	)
	root.SetVersionTemplate("ballast {{.Version}}\n")
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Whatever cobra refuses before a command's RunE starts is a wrong call.
	started := false
	for _, command := range root.Commands() {
		setResearchFlagsApart(command)
		run := command.RunE
		command.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			if report := cmd.Flags().Lookup("report"); report != nil {
				if err := checkOutputPath("report", report.Value.String()); err != nil {
					return err
				}
			}
			if cmd.Name() == "serve" { // a signal is how it ends, and it takes its time to
				return run(cmd, args)
			}
			return untilInterrupted(ctx, func() error { return run(cmd, args) })
		}
	}
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return interruptedStatus(ctx)
	}
	fmt.Fprintf(stderr, "ballast: %v\n", err)
	if started && !errors.As(err, new(usageError)) {
		return 1
	}
	fmt.Fprintf(stderr, "See '%s --help'.\n", command.CommandPath())
	return 2
}

// usageError is a wrong call, as opposed to a failure.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }
