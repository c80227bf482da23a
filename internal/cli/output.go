package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/report"
)

// usagef returns the error for a wrong call.
func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// outputFlags are --json and --report.
type outputFlags struct {
	json   bool
	report string
}

func (f *outputFlags) addJSON(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON instead of a table")
}

func (f *outputFlags) addReport(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.report, "report", "", "also write an HTML page with plots to this `file`")
}

// print writes result as JSON under --json, and otherwise calls text, which
// may be a report.Table's WriteText.
func (f *outputFlags) print(cmd *cobra.Command, result any, text func(io.Writer) error) error {
	if !f.json {
		return text(cmd.OutOrStdout())
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// writeReport builds and writes the page, if --report asks for one.
func (f *outputFlags) writeReport(page func() report.Page) error {
	if f.report == "" {
		return nil
	}
	return modelfile.WriteAtomic(f.report, page().Write)
}
