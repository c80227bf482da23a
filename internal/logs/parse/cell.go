package parse

import (
	"errors"
	"strings"
)

// ErrNotNumber continues a sentence that starts with a cell.
var ErrNotNumber = errors.New("is not a number")

// Code drops the ".0" that data frames give whole numbers in a column with gaps.
func Code(text string) string {
	for _, suffix := range []string{".0", ",0"} {
		if whole, ok := strings.CutSuffix(text, suffix); ok && strings.Trim(whole, "-0123456789") == "" && whole != "" {
			return whole
		}
	}
	return text
}

// CountFunc counts the cells that match.
func CountFunc(cells []string, matches func(string) bool) int {
	count := 0
	for _, cell := range cells {
		if matches(cell) {
			count++
		}
	}
	return count
}

// Quantity reads a plain number, or a boolean as 1 or 0.
func Quantity(text string) (float64, bool) {
	switch {
	case strings.EqualFold(text, "true"):
		return 1, true
	case strings.EqualFold(text, "false"):
		return 0, true
	}
	return Float(text)
}
