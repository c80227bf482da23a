package logs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/ballast-bandits/ballast/internal/logs/csv"
	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/jsonl"
	"github.com/ballast-bandits/ballast/internal/logs/parquet"
	"github.com/ballast-bandits/ballast/internal/logs/source"
	"github.com/ballast-bandits/ballast/internal/logs/vw"
)

// part is an open file of a log.
type part struct {
	source *source.Source
	format string
	read   func() (Event, error)

	columns *grid.Log     // nil unless its rows have columns
	parquet *parquet.Grid // nil for text
	parsing sync.Mutex    // keeps parquet from closing under its reader
}

// openPart opens a file with the reader for its format.
func (l *Log) openPart(f file) (*part, error) {
	s, err := source.Open(f.path, l.options.Stdin)
	if err != nil {
		return nil, err
	}
	p := &part{source: s, format: l.options.Format}
	if err = p.named(l.start(p, f.constants)); err == nil {
		err = l.admit(p)
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (l *Log) start(p *part, constants []grid.Constant) (err error) {
	if p.format == "" {
		if p.format, err = detectFormat(p.source); err != nil {
			return err
		}
	}
	if (p.format == formatParquet) != (p.source.Sample == nil) {
		return fmt.Errorf("its format is not %s", p.format)
	}
	o := l.options
	switch p.format {
	case formatCSV:
		g, err := csv.Open(p.source, grid.ExpectedBy(o), o)
		if err != nil {
			return err
		}
		return l.startGrid(p, grid.WithConstants(g, constants))
	case formatParquet:
		if p.parquet, err = parquet.Open(p.source, o.Rules.Former()); err != nil {
			return err
		}
		records := p.parquet.Records()
		if records == nil || o.Action != "" {
			return l.startGrid(p, grid.WithConstants(p.parquet, constants))
		}
		p.read = jsonl.NewLog(jsonl.WithConstants(records, constants), o, l.selection, &l.notes).Event
	case formatJSONLines:
		p.read = jsonl.NewLog(jsonl.WithConstants(source.NewLines(p.source), constants), o, l.selection, &l.notes).Event
	case formatDSJSON:
		p.read = vw.NewDSJSON(p.source, o, l.selection, &l.notes).Event
	case formatCB:
		p.read = vw.NewText(p.source, o, l.selection, &l.notes).SingleLine
	case formatADF:
		p.read = vw.NewText(p.source, o, l.selection, &l.notes).MultiLine
	default:
		return fmt.Errorf("no format is named %q", p.format)
	}
	if p.layout() == formatJSONLines { // it may name a key
		o.Eligible = ""
	}
	if column := cmp.Or(o.Action, o.Reward, o.Probability, o.Variance, o.Eligible); column != "" {
		return fmt.Errorf("its format is %s, which has no column %q: columns are named only for CSV and Parquet", p.layout(), column)
	}
	return nil
}

func (l *Log) startGrid(p *part, g grid.Grid) (err error) {
	p.columns, err = grid.NewLog(g, l.options, l.selection)
	p.read = p.columns.Event
	return err
}

// admit checks that a part is of a kind with the one before.
func (l *Log) admit(p *part) error {
	if last := l.part; last != nil && last.layout() != p.layout() {
		return fmt.Errorf("the parts disagree: %s is %s, and %s is %s", last.source.Name, last.layout(), p.source.Name, p.layout())
	}
	if p.columns == nil {
		return nil
	}
	return l.schema.Admit(p.columns, p.source.Name)
}

// layout names the formats that may stand together in one log.
func (p *part) layout() string {
	switch {
	case p.columns != nil:
		return "rows of columns"
	case p.format == formatParquet:
		return formatJSONLines
	}
	return p.format
}

func (p *part) next() (Event, error) {
	if p.format == formatParquet {
		p.parsing.Lock()
		defer p.parsing.Unlock()
	}
	return p.read()
}

func (p *part) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", p.source.Name, err)
}

// close may be called while the part is being read.
func (p *part) close() (err error) {
	if p.parquet != nil { // it reads a regular file, so this is a short wait
		p.parsing.Lock()
		defer p.parsing.Unlock()
		p.read = func() (Event, error) { return Event{}, os.ErrClosed }
		err = p.parquet.Close()
	}
	return errors.Join(err, p.source.Close())
}
