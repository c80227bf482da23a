package parse

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// RowError is a fault in one row, after which reading could go on.
type RowError struct {
	place string // such as `line 7, column "spend"`
	err   error
}

func (e *RowError) Error() string { return e.place + ": " + e.err.Error() }

func (e *RowError) Unwrap() error { return e.err }

// BadRow returns the fault of a row at the given place.
func BadRow(place string, err error) error { return &RowError{place, err} }

// BadLine returns the fault of a row on the given line.
func BadLine(line int, err error) error {
	return BadRow(fmt.Sprintf("line %d", line), err)
}

// Quote shows a user's text in a message, cut to a readable length.
func Quote[T string | []byte](text T) string {
	if len(text) > 60 {
		return fmt.Sprintf("%.60q…", string(text))
	}
	return fmt.Sprintf("%q", string(text))
}

// QuoteAll shows a list of names in a message, cut to a readable length.
func QuoteAll(names []string) string {
	const most = 60
	quoted := make([]string, min(len(names), most))
	for i := range quoted {
		quoted[i] = Quote(names[i])
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// ErrNoOutcome is a parser's answer for a sound row that has nothing to learn from.
var ErrNoOutcome = errors.New("no outcome")

// Notes are warnings on a file, each of them once, and not too many.
type Notes []string

// Add records a warning.
func (n *Notes) Add(format string, args ...any) {
	if len(*n) < 10 {
		if note := fmt.Sprintf(format, args...); !slices.Contains(*n, note) {
			*n = append(*n, note)
		}
	}
}
