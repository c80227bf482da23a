package parse

import "strings"

// Cell is a column, key or feature that is set aside from an event's context.
type Cell struct {
	// Name is NAME or NAME:SUFFIX, with NAME spelt as in Options.Aside.
	Name string
	// Text is empty for a missing value.
	Text string
}

// Number returns the cell's value, if it is a number.
func (c Cell) Number() (float64, bool) { return Float(c.Text) }

// AsideName returns the name of the cell that a column or key gives, and the
// one of listed that asks for it. Both are empty if none does.
func AsideName(listed []string, key string) (cell, name string) {
	for _, name := range listed {
		if rest, ok := cutName(key, name); ok && (rest == "" || rest[0] == ':') {
			return name + rest, name
		}
	}
	return "", ""
}

// cutName returns what follows name, if text starts with it in any letter case.
func cutName(text, name string) (rest string, ok bool) {
	if len(text) < len(name) || !strings.EqualFold(text[:len(name)], name) {
		return "", false
	}
	return text[len(name):], true
}

// Covers reports whether a feature is the one named parent, or is nested under it.
func Covers(parent, feature string) bool {
	rest, ok := cutName(feature, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '=')
}
