package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"
	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// checkOutputPath refuses, before the work is done, a path that cannot be
// written or that would replace an input.
func checkOutputPath(flag, path string, inputs ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	written, _ := os.Stat(path)
	for _, input := range inputs {
		files, _ := logs.Files([]string{input}) // reading reports what is wrong with it
		for _, file := range files {
			if read, _ := os.Stat(file); os.SameFile(written, read) {
				return usagef("--%s would overwrite the input, %s", flag, file)
			}
		}
	}
	if err := modelfile.CheckWritable(path); err != nil {
		return fmt.Errorf("--%s: %w", flag, err)
	}
	return nil
}

// writeOutput writes a file whole or not at all, gzipped if its name says so.
// The path "-" is standard output.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(cmd.OutOrStdout())
	}
	return modelfile.WriteAtomic(path, func(w io.Writer) error {
		if filepath.Ext(path) != ".gz" {
			return write(w)
		}
		zipped := gzip.NewWriter(w)
		return errors.Join(write(zipped), zipped.Close())
	})
}
