package csv

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Writer writes a table whose cells are each a string, an int, a float64 or a
// []float64, which is written with spaces between its numbers.
type Writer struct {
	file *csv.Writer
	row  []string
}

// NewWriter writes the header.
func NewWriter(w io.Writer, names []string) (*Writer, error) {
	writer := &Writer{file: csv.NewWriter(w)}
	for _, name := range names {
		writer.row = append(writer.row, inert(name))
	}
	return writer, writer.file.Write(writer.row)
}

// Write adds a row.
func (w *Writer) Write(cells []any) error {
	for i, cell := range cells {
		switch v := cell.(type) {
		case string:
			w.row[i] = inert(v)
		case int:
			w.row[i] = strconv.Itoa(v)
		case float64:
			w.row[i] = spell(v)
		case []float64:
			numbers := make([]string, len(v))
			for j := range v {
				numbers[j] = spell(v[j])
			}
			w.row[i] = strings.Join(numbers, " ")
		}
	}
	return w.file.Write(w.row)
}

// Close writes out what is buffered.
func (w *Writer) Close() error {
	w.file.Flush()
	return w.file.Error()
}

// spell writes infinity as data frames read it.
func spell(number float64) string {
	return strings.TrimPrefix(strings.ToLower(strconv.FormatFloat(number, 'g', -1, 64)), "+")
}

// inert keeps a spreadsheet from running text as a formula.
func inert(text string) string {
	if _, isNumber := parse.Float(text); !isNumber && strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}
