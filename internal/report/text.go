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
		if _, err := fmt.Fprintf(w, "Warning: %s\n", withoutControls(warning)); err != nil {
			return err
		}
	}
	return nil
}

// withoutControls keeps a sentence that holds users' text from moving a terminal's cursor.
func withoutControls(text string) string {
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

// WriteText writes a title, a table, sentences and warnings, each set apart.
// Empty sentences are left out.
func WriteText(w io.Writer, title string, table Table, sentences, warnings []string) error {
	return WriteTables(w, title, []Table{table}, sentences, warnings)
}

// WriteTables is [WriteText] for several tables.
func WriteTables(w io.Writer, title string, tables []Table, sentences, warnings []string) error {
	var text strings.Builder // which cannot fail
	text.WriteString(withoutControls(title) + "\n\n")
	for _, table := range tables {
		_ = table.WriteText(&text)
		text.WriteString("\n")
	}
	for _, sentence := range sentences {
		if sentence != "" {
			text.WriteString(withoutControls(sentence) + "\n")
		}
	}
	if len(warnings) > 0 {
		text.WriteString("\n")
	}
	_ = WriteWarnings(&text, warnings)
	_, err := io.WriteString(w, text.String())
	return err
}
