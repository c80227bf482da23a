package parse

import (
	"fmt"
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

// LeftOut is a reader's answer for a sound row that is not to be learned from.
// It ends the sentence "Events left out, as".
type LeftOut string

func (l LeftOut) Error() string { return string(l) }

// The reasons to leave a row out.
const (
	ErrNoOutcome LeftOut = "they have no label or are marked as dropped"
	ErrFrozen    LeftOut = "they are marked as frozen, and the service did not learn from them either"
	ErrUndone    LeftOut = "they are marked as undone by a rollback"
)
