package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
)

func (s *simulation) runTable(cmd *cobra.Command, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Ext(path) == "" && path == filepath.Base(path) && path != "-" {
		return usagef("%q is neither a file nor a scenario: %s", path, scenarioNames())
	}
	if s.export != "" || s.log != "" {
		return usagef("each of --export and --log applies to a scenario: %s", scenarioNames())
	}
	open := func() (*logs.Table, error) {
		return logs.OpenTable(path, logs.Options{Stdin: cmd.InOrStdin(), Categorical: s.categorical})
	}
	rounds := s.rounds
	s.seeds = cmp.Or(s.seeds, tableSeeds)
	if path != "-" && s.policies.needHorizon() && (err != nil || info.Mode().IsRegular()) {
		if rounds, err = countTableRows(cmd.Context(), open, s.rounds); err != nil {
			return err
		}
	}
	err = s.play(cmd, path, "", rounds, func(contest sim.Contest) (*sim.Result, error) {
		table, err := open()
		if err != nil {
			return nil, err
		}
		defer table.Close()
		result, err := contest.PlayTable(cmd.Context(), &firstRows{table, cmp.Or(s.rounds, -1)})
		if errors.As(err, new(sim.RowError)) {
			err = fmt.Errorf("%s: %w", path, err)
		}
		s.warnings = table.Warnings()
		return result, err
	})
	return cmp.Or(err, report.WriteWarnings(cmd.ErrOrStderr(), s.warnings))
}

// firstRows ends a table after so many rows, or if that is negative at its end.
type firstRows struct {
	table *logs.Table
	left  int
}

func (f *firstRows) Next() (logs.Row, error) {
	if f.left == 0 {
		return logs.Row{}, io.EOF
	}
	f.left--
	return f.table.Next()
}

// countTableRows reads a table for its length, up to most unless that is 0.
func countTableRows(ctx context.Context, open func() (*logs.Table, error), most int) (int, error) {
	table, err := open()
	if err != nil {
		return 0, err
	}
	defer table.Close()
	rows := firstRows{table, cmp.Or(most, -1)}
	for n := 0; ctx.Err() == nil; n++ {
		if _, err := rows.Next(); errors.Is(err, io.EOF) {
			return n, nil
		} else if err != nil {
			return 0, err
		}
	}
	return 0, ctx.Err()
}
