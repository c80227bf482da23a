package csv

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

var (
	// A number as a spreadsheet shows it, by its decimal mark.
	withPoint = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([,' \x{a0}\x{202f}’]\d{3})+)(\.\d*)?([eE][-+]?\d+)?$`)
	withComma = regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([.' \x{a0}\x{202f}’]\d{3})+)(,\d+)?([eE][-+]?\d+)?$`)
)

// parseMarked reads a number whose decimal mark is given, and whose thousands
// may be grouped.
func parseMarked(text string, mark byte) (float64, bool) {
	if mark == '.' {
		if value, ok := parse.Float(text); ok {
			return value, true
		}
	} else if !strings.Contains(text, ".") {
		if value, ok := parse.Float(strings.Replace(text, ",", ".", 1)); ok {
			return value, true
		}
	}
	if mark == '.' && !withPoint.MatchString(text) || mark == ',' && !withComma.MatchString(text) {
		return 0, false
	}
	return parse.Float(strings.Map(func(r rune) rune {
		switch {
		case r == rune(mark):
			return '.'
		case strings.ContainsRune("0123456789+-eE", r):
			return r
		}
		return -1
	}, text))
}

// decimals knows the decimal marks of a file. A cell such as "1,234" can be
// read in two ways, so it follows the cells that cannot: those of its column
// or, failing that, of the file.
type decimals struct {
	columns []byte // '.', ',', or 0 while no cell has shown it
	file    byte
	wholes  []bool // whether a column has held a whole number other than 0
	// semicolons is whether they separate the cells, which hints at commas.
	semicolons bool
}

// parse reads a cell of the given column. Its errors continue a sentence that
// starts with the cell.
func (d *decimals) parse(column int, text string) (float64, error) {
	mark := d.columns[column]
	if mark != ',' {
		if value, ok := parse.Float(text); ok && (mark == '.' || !strings.Contains(text, ".")) {
			d.wholes[column] = d.wholes[column] || value != 0
			return value, nil
		}
	}
	text = strings.Replace(text, "−", "-", 1)
	if text == "" || !strings.ContainsAny(text[:1], "0123456789+-.,") {
		return 0, parse.ErrNotNumber
	}
	if mark != 0 {
		if value, ok := parseMarked(text, mark); ok {
			return value, nil
		}
	}
	byPoint, pointFits := parseMarked(text, '.')
	byComma, commaFits := parseMarked(text, ',')
	switch {
	case !pointFits && !commaFits:
		return 0, parse.ErrNotNumber
	case mark != 0:
		return 0, fmt.Errorf("does not have the decimal mark %q of the other numbers in its column", mark)
	case !commaFits:
		d.columns[column], d.file = '.', '.'
		return byPoint, nil
	case !pointFits:
		d.columns[column], d.file = ',', ','
		return byComma, nil
	case d.file == ',', d.file == 0 && d.semicolons && strings.Contains(text, ","):
		return byComma, nil
	case d.file == '.', byPoint == byComma:
		return byPoint, nil
	case !strings.Contains(text, ",") && (!d.semicolons || !d.wholes[column]): // or else, as in "850" and "1.200"
		return byPoint, nil
	}
	return 0, fmt.Errorf("could be %v or %v: save the file with commas between cells, decimal points and no thousands separators",
		min(byComma, byPoint), max(byComma, byPoint))
}
