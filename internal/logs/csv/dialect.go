package csv

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
	"github.com/ballast-bandits/ballast/internal/logs/source"
)

// How many rows may stand above the header, and how many rows show a file's
// width and its columns' types.
const (
	maxTitleRows = 50
	sampleRows   = 1000
)

// dialect is how a delimited file was saved.
type dialect struct {
	separator rune
	start     int        // the header's offset, in bytes
	rows      [][]string // the header and the first rows, none of them blank
}

// sniff finds the separator and the header. The header is the row with the
// most cells that wanted recognises. If no row has two, it is the first that
// is as wide as most rows and looks like names.
func sniff(s *source.Source, wanted func(name string) bool) dialect {
	sample := s.Sample
	if !s.Whole {
		if end := bytes.LastIndexByte(sample, '\n'); end > 0 {
			sample = sample[:end]
		}
	}
	var best dialect
	bestScore := -1
	for _, separator := range ";\t,|" {
		rows, starts := splitSample(sample, separator)
		width, agreeing := commonWidth(rows)
		named := false
		for i, row := range rows[:min(len(rows), maxTitleRows)] {
			score := 0
			if known := parse.CountFunc(row, wanted); known >= 2 {
				score = known * 2 * sampleRows
			} else if !named && width > 1 && len(row) == width && looksLikeNames(row, i == 0) {
				named, score = true, agreeing
			}
			if score > bestScore {
				best, bestScore = dialect{separator, starts[i], rows[i:]}, score
			}
		}
	}
	return best
}

// splitSample returns the first rows that are not blank, and their offsets.
func splitSample(sample []byte, separator rune) (rows [][]string, starts []int) {
	reader := newCSVReader(bytes.NewReader(sample), separator)
	for len(rows) < sampleRows {
		start := int(reader.InputOffset())
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && trimCells(row) {
			rows, starts = append(rows, row), append(starts, start)
		}
	}
	return rows, starts
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.TrimLeadingSpace = separator != '\t' // it would take an empty cell's tab for space
	return reader
}

// trimCells trims each cell, and reports whether any has text left.
func trimCells(row []string) (filled bool) {
	for i, cell := range row {
		row[i] = strings.TrimSpace(cell)
		filled = filled || row[i] != ""
	}
	return filled
}

// commonWidth returns the width that most rows have, and how many have it.
func commonWidth(rows [][]string) (width, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		counts[len(row)]++
		if counts[len(row)] >= count {
			width, count = len(row), counts[len(row)]
		}
	}
	return width, count
}

// looksLikeNames tells a header from a title that is padded with separators,
// and from a row of data.
func looksLikeNames(row []string, first bool) bool {
	filled := parse.CountFunc(row, func(cell string) bool { return cell != "" })
	numbers := parse.CountFunc(row, func(cell string) bool { _, ok := parse.Float(cell); return ok })
	return (2*filled > len(row) || row[0] == "") && (first || numbers == 0)
}
