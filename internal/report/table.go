package report

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Table is cells of text under a header.
type Table struct {
	Header []string
	Rows   [][]string
	// Names are the headers of the columns that hold users' text, whatever it looks like.
	Names []string
	// Tones, if given, colour the second cell of each row on a page: its verdict.
	Tones []Tone
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

var figures, word = regexp.MustCompile(`^[0-9+\-±` + missing + `]`), regexp.MustCompile(`\pL{3}`)

// TextColumns reports which columns align left: the first, those of Names, and
// those in which no cell holds figures alone.
func (t Table) TextColumns() []bool {
	text := make([]bool, len(t.widths()))
	for i := range text {
		text[i] = true
	}
	for _, row := range t.Rows {
		for i, cell := range row {
			if isName := i == 0 || i < len(t.Header) && slices.Contains(t.Names, t.Header[i]); !isName && figures.MatchString(cell) && !word.MatchString(cell) {
				text[i] = false
			}
		}
	}
	return text
}

func (t Table) lines() [][]string {
	if len(t.Header) == 0 {
		return t.Rows
	}
	return append([][]string{t.Header}, t.Rows...)
}

func (t Table) widths() (widths []int) {
	for _, row := range t.lines() {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], utf8.RuneCountInString(printable(cell)))
		}
	}
	return widths
}

// WriteText writes the table for a terminal.
func (t Table) WriteText(w io.Writer) error {
	widths, left := t.widths(), t.TextColumns()
	var text strings.Builder
	for _, row := range t.lines() {
		cells := make([]string, len(row))
		for i, cell := range row {
			cell = printable(cell)
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			cells[i] = padding + cell
			if left[i] {
				cells[i] = cell + padding
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// printable quotes a cell that could move a terminal's cursor.
func printable(cell string) string {
	if strings.ContainsFunc(cell, unicode.IsControl) {
		return strconv.Quote(cell)
	}
	return cell
}
