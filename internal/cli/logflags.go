package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/logs"
)

const logFormatsHelp = `The file is CSV or TSV, JSON Lines, Parquet, Vowpal Wabbit text (--cb or
--cb_adf) or DSJSON. It may be compressed, and - is standard input. Several files,
or a folder of parts, are read as one.`

// logFlags say how to read a log.
type logFlags struct {
	options logs.Options
}

func (f *logFlags) add(cmd *cobra.Command) {
	flags, o := cmd.Flags(), &f.options
	flags.StringVar(&o.Action, "action", "", "the `column` of the chosen action (default \"action\")")
	flags.StringVar(&o.Reward, "reward", "", "the `column` of the reward (default \"reward\")")
	flags.StringVar(&o.Probability, "probability", "", "the `column` of the chosen action's probability (default \"probability\")")
	flags.StringVar(&o.Variance, "variance", "", "the `column` of the reward's variance, for policies that use one")
	flags.StringVar(&o.Eligible, "eligible", "", "the `column` that lists the actions that each row may get (default \"actions\")")
	flags.StringSliceVar(&o.Context, "context", nil, "the `columns` known before deciding (default: all the others)")
	flags.StringSliceVar(&o.Ignore, "ignore", nil, "`columns` to leave out of the context")
	flags.StringSliceVar(&o.Categorical, "categorical", nil, "`columns` whose numbers are codes")
	flags.StringVar(&o.Format, "format", "", "the file's `format`, if it is not detected: "+strings.Join(logs.Formats, ", "))
	flags.BoolVar(&o.SkipBad, "skip-bad", false, "count the bad rows and go on, where one would stop the run")
}

func (f *logFlags) open(cmd *cobra.Command, paths ...string) (*logs.Log, error) {
	o := f.options
	if o.Format != "" && !slices.Contains(logs.Formats, o.Format) {
		return nil, usagef("--format is %q: it must be one of %s", o.Format, strings.Join(logs.Formats, ", "))
	}
	for _, name := range slices.Concat(o.Context, o.Ignore, o.Categorical, o.Aside) {
		if name == "" {
			return nil, usagef("a flag that lists columns has an empty name")
		}
	}
	o.Stdin = cmd.InOrStdin()
	return logs.Open(paths, o)
}

// someFiles accepts one or more paths.
func someFiles(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("name a %s, or - for standard input", what)
		}
		for _, path := range args {
			if _, err := os.Stat(path); err != nil && path != "-" && len(args) > 1 {
				return fmt.Errorf("%q is not a file or folder. A flag's list takes commas without spaces", path)
			}
		}
		return nil
	}
}
