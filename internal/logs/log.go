// Package logs opens the files that Ballast's commands take: tables of every
// action's reward, logs of decisions, and contexts to decide on. It tells a
// file's format, and leaves the reading to that format's package. All are
// streamed. docs/logs.md describes the formats.
package logs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/ballast-bandits/ballast/internal/audit"
	"github.com/ballast-bandits/ballast/internal/logs/csv"
	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/jsonl"
	"github.com/ballast-bandits/ballast/internal/logs/parquet"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
	"github.com/ballast-bandits/ballast/internal/logs/vw"
)

// Log streams the events of a log.
type Log struct {
	source    *source.Source
	options   Options
	selection *parse.Selection // nil if the file has a header
	read      func() (Event, error)
	release   func() error // frees what the parser holds; may be nil
	parsing   sync.Mutex   // keeps release from running under the parser

	events, passed, skipped int
	firstBad                error
	notes                   parse.Notes
	audit                   audit.Sample
	spellings               audit.Spellings
}

// Open opens a log in any format. The path "-" is options.Stdin.
func Open(path string, options Options) (*Log, error) {
	s, err := source.Open(path, options.Stdin)
	if err != nil {
		return nil, err
	}
	l := &Log{source: s, options: options}
	if err := l.start(); err != nil {
		return nil, errors.Join(l.named(err), l.Close())
	}
	return l, nil
}

func (l *Log) start() (err error) {
	o := &l.options
	if o.Format == "" {
		if o.Format, err = detectFormat(l.source); err != nil {
			return err
		}
	}
	if (o.Format == formatParquet) != (l.source.Sample == nil) {
		return fmt.Errorf("its format is not %s", o.Format)
	}
	if o.Format == formatCSV || o.Format == formatParquet {
		return l.startGrid()
	}
	if column := cmp.Or(o.Action, o.Reward, o.Probability, o.Variance); column != "" {
		return fmt.Errorf("its format is %s, which has no column %q: columns are named only for CSV and Parquet", o.Format, column)
	}
	l.selection = parse.NewSelection(*o)
	switch o.Format {
	case formatJSONLines:
		l.read = jsonl.NewLog(l.source, *o, l.selection, &l.notes).Event
	case formatDSJSON:
		l.read = vw.NewDSJSON(l.source, *o, l.selection).Event
	case formatCB, formatADF:
		v := vw.NewText(l.source, *o, l.selection, &l.notes)
		if l.read = v.SingleLine; o.Format == formatADF {
			l.read = v.MultiLine
		}
	default:
		return fmt.Errorf("no format is named %q", o.Format)
	}
	return nil
}

func (l *Log) startGrid() error {
	var g grid.Grid
	if l.options.Format == formatParquet {
		file, err := parquet.Open(l.source)
		if err != nil {
			return err
		}
		g, l.release = file, file.Close
	} else {
		file, err := csv.Open(l.source, grid.ExpectedBy(l.options))
		if err != nil {
			return err
		}
		g = file
	}
	log, err := grid.NewLog(g, l.options, &l.notes)
	if err == nil {
		l.read = log.Event
	}
	return err
}

// next returns the next event, or io.EOF after the last.
func (l *Log) next() (Event, error) {
	for {
		event, err := l.read()
		if err == nil {
			if l.events++; !l.options.ContextsOnly {
				l.audit.Add(event.Context, event.Reward)
				l.spellings.Add(event.Action.ID)
			}
			l.spellings.AddOffer(event.Actions)
			if l.options.ChosenOnly {
				event.Actions, event.Chosen = nil, 0
			}
			return event, nil
		}
		_, inRow := errors.AsType[*parse.RowError](err)
		switch {
		case errors.Is(err, parse.ErrNoOutcome):
			l.passed++
		case inRow && l.options.SkipBad:
			l.skipped++
			l.firstBad = cmp.Or(l.firstBad, err)
		case inRow:
			return Event{}, l.named(fmt.Errorf("%w (--skip-bad passes over such rows)", err))
		case errors.Is(err, io.EOF):
			return Event{}, cmp.Or(l.named(l.checkEnd()), io.EOF)
		default:
			return Event{}, l.named(err)
		}
	}
}

func (l *Log) checkEnd() error {
	if l.events == 0 {
		message := "it has no usable rows"
		for _, warning := range l.Warnings() {
			message += ". " + warning[:len(warning)-1]
		}
		return errors.New(message)
	}
	if l.selection != nil {
		return l.selection.CheckMet()
	}
	return nil
}

func (l *Log) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", l.source.Name, err)
}

// Name is the file's path, or "standard input".
func (l *Log) Name() string { return l.source.Name }

// Place names an event's Line for a reader of the file: "line 7", or "row 7".
func (l *Log) Place(line int) string {
	if l.options.Format == formatParquet {
		return fmt.Sprintf("row %d", line)
	}
	return fmt.Sprintf("line %d", line)
}

// Blame puts an event's file and place before an error that it caused.
func (l *Log) Blame(e *Event, err error) error {
	return l.named(fmt.Errorf("%s: %w", l.Place(e.Line), err))
}

// Skipped counts the bad rows that SkipBad has passed over.
func (l *Log) Skipped() int { return l.skipped }

// Warnings returns, as sentences, what a user should know of the rows so far.
func (l *Log) Warnings() []string {
	var warnings []string
	if l.skipped > 0 {
		warnings = append(warnings, fmt.Sprintf("Bad rows skipped: %d. The first was %v.", l.skipped, l.firstBad))
	}
	if l.passed > 0 {
		warnings = append(warnings, fmt.Sprintf("Events left out, as they have no label or are marked as dropped: %d.", l.passed))
	}
	return slices.Concat(warnings, l.notes, l.spellings.Warnings(), l.audit.Suspects().Warnings())
}

// Suspects returns those of the rows so far. There are none if Options.Context
// has vouched for each feature.
func (l *Log) Suspects() Suspects {
	if len(l.options.Context) > 0 {
		return Suspects{}
	}
	return l.audit.Suspects()
}

// Close closes the file.
func (l *Log) Close() error {
	if l.release == nil {
		return l.source.Close()
	}
	// The parser is reading a regular file, so this is a short wait.
	l.parsing.Lock()
	defer l.parsing.Unlock()
	l.read = func() (Event, error) { return Event{}, os.ErrClosed }
	return errors.Join(l.release(), l.source.Close())
}
