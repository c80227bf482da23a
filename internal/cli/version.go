package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this build and of its model format",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "ballast", version())
			return err
		},
	}
}

// release is set by the linker in a packaged build.
var release string

func version() string {
	var module string
	if build, ok := debug.ReadBuildInfo(); ok {
		module = build.Main.Version
	}
	return fmt.Sprintf("%s, model format %d, %s %s/%s", cmp.Or(release, module, "(devel)"), modelfile.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
