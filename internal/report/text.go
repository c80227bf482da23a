package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"
)

// WriteWarnings writes each warning on a line of its own, for a terminal.
func WriteWarnings(w io.Writer, warnings []string) error {
	for _, warning := range warnings {
		if _, err := fmt.Fprintf(w, "Warning: %s\n", WithoutControls(warning)); err != nil {
			return err
		}
	}
	return nil
}

// WithoutControls keeps a sentence that holds users' text from moving a terminal's cursor.
func WithoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// CountOf puts a number before a noun, which takes an s unless there is one.
func CountOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}
