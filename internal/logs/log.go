// Package logs opens the files that Ballast's commands take: tables of every
// action's reward, logs of decisions, and contexts to decide on. It tells a
// file's format, and leaves the reading to that format's package. All are
// streamed. docs/reference/logs.md describes the formats.
package logs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/ballast-bandits/ballast/internal/logs/audit"
	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
)

// Log streams the events of a log, which may be in several files.
type Log struct {
	name      string
	options   Options
	unopened  []file
	selection *parse.Selection
	schema    grid.Schema
	slots     slotColumn

	// The reader changes these under mutex, and others take it to look at them.
	mutex  sync.Mutex
	part   *part
	starts []start
	closed bool

	events, skipped, lastLine int
	leftOut                   map[parse.LeftOut]int
	firstBad                  error
	notes                     parse.Notes
	audit                     audit.Sample
	spellings                 audit.Spellings
}

// start is where a part begins in the count of Event.Line.
type start struct {
	before     int
	name, unit string
}

// Open opens one or more files, or folders of parts, as one log. They may be in
// any format. The path "-" is options.Stdin.
func Open(paths []string, options Options) (*Log, error) {
	files, err := listFiles(paths)
	if err != nil {
		return nil, err
	}
	options.InParts = len(files) > 1
	options.Aside = slices.Concat(options.Aside, options.Metrics)
	if options.Slot != "" {
		options.Aside = append(slices.Clip(options.Aside), options.Slot)
	}
	l := &Log{name: paths[0], options: options, unopened: files, selection: parse.NewSelection(options), leftOut: map[parse.LeftOut]int{}}
	if l.name == "-" {
		l.name = source.StandardInput
	}
	if len(paths) > 1 {
		l.name += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	if err := l.advance(); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", l.name, source.ErrEmpty)
	} else if err != nil {
		return nil, err
	}
	return l, nil
}

// advance moves on to the next part that is not empty, or returns io.EOF.
func (l *Log) advance() error {
	for len(l.unopened) > 0 {
		p, err := l.openPart(l.unopened[0])
		l.unopened = l.unopened[1:]
		if err == nil {
			return l.switchTo(p)
		} else if !errors.Is(err, source.ErrEmpty) {
			return err
		}
	}
	return io.EOF
}

func (l *Log) switchTo(p *part) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed {
		return errors.Join(os.ErrClosed, p.close())
	}
	last, unit := l.part, "line"
	if p.format == formatParquet {
		unit = "row"
	}
	l.part, l.starts = p, append(l.starts, start{l.lastLine, p.source.Name, unit})
	if last == nil {
		return nil
	}
	return last.close()
}

// next returns the next event, or io.EOF after the last.
func (l *Log) next() (Event, error) {
	for {
		event, err := l.part.next()
		if err == nil {
			l.accept(&event)
			return event, nil
		}
		_, inRow := errors.AsType[*parse.RowError](err)
		reason, isLeftOut := errors.AsType[parse.LeftOut](err)
		switch {
		case isLeftOut:
			l.leftOut[reason]++
		case inRow && l.options.SkipBad:
			if l.options.InParts {
				err = l.part.named(err)
			}
			l.skipped, l.firstBad = l.skipped+1, cmp.Or(l.firstBad, err)
		case inRow:
			return Event{}, l.part.named(fmt.Errorf("%w (--skip-bad passes over such rows)", err))
		case !errors.Is(err, io.EOF):
			return Event{}, l.part.named(err)
		default:
			if err := l.advance(); errors.Is(err, io.EOF) {
				return Event{}, l.end()
			} else if err != nil {
				return Event{}, err
			}
		}
	}
}

func (l *Log) accept(e *Event) {
	e.Line += l.starts[len(l.starts)-1].before
	e.Context = l.selection.ReadTimes(e.Context)
	l.events, l.lastLine = l.events+1, e.Line
	if !l.options.ContextsOnly {
		l.audit.Add(e)
		l.spellings.Add(e.Action.ID)
	}
	l.spellings.AddOffer(e.Actions)
	l.spellings.AddContext(e.Context)
	if l.options.ChosenOnly {
		e.Actions, e.Chosen = nil, 0
	}
}

// end returns io.EOF, unless the log as a whole has a fault.
func (l *Log) end() error {
	if l.events == 0 {
		message := "it has no usable rows"
		for _, warning := range l.Warnings() {
			message += ". " + warning[:len(warning)-1]
		}
		return fmt.Errorf("%s: %s", l.name, message)
	}
	if err := l.selection.CheckMet(); err != nil {
		return fmt.Errorf("%s: %w", l.name, err)
	}
	return io.EOF
}

// Name is the path that was opened, or "standard input", and how many more there were.
func (l *Log) Name() string { return l.name }

// ClusterColumn returns the column by which the rows of a Parquet file cluster, or "".
func (l *Log) ClusterColumn() string {
	switch {
	case l.options.Cluster != "" || l.part.parquet == nil:
		return l.options.Cluster
	case l.part.columns == nil && !slices.Contains(l.part.parquet.Names(), parse.Unit): // the service's lines have no other
		return ""
	}
	return l.options.UnitColumn(l.part.parquet.Names())
}

// InParts reports whether the log has several files.
func (l *Log) InParts() bool { return l.options.InParts }

// Locate turns an event's Line into its file, and its line or row there.
func (l *Log) Locate(line int) (path string, own int) {
	s := l.startOf(line)
	return s.name, line - s.before
}

func (l *Log) startOf(line int) start {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	after := sort.Search(len(l.starts), func(i int) bool { return l.starts[i].before >= line })
	return l.starts[max(after-1, 0)]
}

// Place names an event's Line for a reader of the log: "line 7", "row 7", or
// "row 7 of part-2.parquet".
func (l *Log) Place(line int) string {
	s := l.startOf(line)
	if !l.options.InParts {
		return fmt.Sprintf("%s %d", s.unit, line)
	}
	name := strings.TrimPrefix(s.name, filepath.Clean(l.name)+string(filepath.Separator))
	return fmt.Sprintf("%s %d of %s", s.unit, line-s.before, name)
}

// Blame puts an event's file and place before an error that it caused.
func (l *Log) Blame(e *Event, err error) error {
	s := l.startOf(e.Line)
	return fmt.Errorf("%s: %s %d: %w", s.name, s.unit, e.Line-s.before, err)
}

// Close closes the file that is being read.
func (l *Log) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.closed = true
	return l.part.close()
}
