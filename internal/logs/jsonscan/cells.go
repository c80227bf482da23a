package jsonscan

import (
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Cells returns the members of a line's object that names set aside, from its
// top level or else from the object under the key inner. They keep their
// spelling, so that no digit of a long id is lost. A fault in the line is left
// for its reader to find.
func Cells(line []byte, names []string, inner string) (cells []parse.Cell) {
	if len(names) == 0 {
		return nil
	}
	add := func(name string, text []byte) {
		if !slices.ContainsFunc(cells, func(c parse.Cell) bool { return c.Name == name }) {
			cells = append(cells, parse.Cell{Name: name, Text: string(text)})
		}
	}
	s := Scanner{data: line}
	var rest []byte
	var walk func(parent string)
	walk = func(parent string) {
		s.Object(func(key []byte) {
			path := parent + string(key)
			name, _ := parse.AsideName(names, path)
			switch isObject := s.Peek() == '{'; {
			case name != "" && isObject:
				s.Object(func(key []byte) { add(name+":"+string(key), s.cell()) })
			case name != "":
				add(name, s.cell())
			case isObject && rest == nil && strings.EqualFold(path, inner):
				rest = s.Skip()
			case isObject:
				walk(path + ".")
			default:
				s.Skip()
			}
		})
	}
	walk("")
	if rest != nil {
		s.Reset(rest)
		walk("")
	}
	return cells
}

func (s *Scanner) cell() []byte {
	if s.Word("null") || s.Word("NaN") {
		return nil
	}
	return s.Name()
}
