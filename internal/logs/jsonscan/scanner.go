// Package jsonscan walks JSON without building it in memory. BenchmarkLine
// compares it with encoding/json.
package jsonscan

import (
	"encoding/json"
	"fmt"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// maxDepth leaves room for the structure that a format puts round features.
const maxDepth = 2*feature.MaxDepth + 8

// Scanner walks one line of JSON without building maps, which is where
// encoding/json spends its time. The first error sticks, and ends all loops.
type Scanner struct {
	data  []byte
	At    int
	depth int
	Err   error
}

// Reset starts on data.
func (s *Scanner) Reset(data []byte) { *s = Scanner{data: data} }

// Fail records err, unless it is nil or another came first.
func (s *Scanner) Fail(err error) {
	if s.Err == nil && err != nil {
		s.Err, s.At = err, len(s.data)
	}
}

func (s *Scanner) expected(what string) {
	found := "the end of the line"
	if s.At < len(s.data) {
		found = parse.Quote(s.data[s.At:min(s.At+12, len(s.data))])
	}
	s.Fail(fmt.Errorf("expected %s at character %d, found %s", what, s.At+1, found))
}

// Peek returns the next byte that is not space, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.At < len(s.data); s.At++ {
		if c := s.data[s.At]; c > ' ' || c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

// take consumes c if it is next.
func (s *Scanner) take(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.At++
	return true
}

// Word consumes a literal, such as null, if it is next.
func (s *Scanner) Word(word string) bool {
	if s.Peek() != word[0] || string(s.data[s.At:min(s.At+len(word), len(s.data))]) != word {
		return false
	}
	s.At += len(word)
	return true
}

// End requires that nothing is left, and returns the first error.
func (s *Scanner) End() error {
	s.Peek()
	if s.At < len(s.data) {
		s.expected("the end of the line")
	}
	return s.Err
}

// sequence calls element for each part of an object or array.
func (s *Scanner) sequence(opening, closing byte, what string, element func()) {
	if !s.take(opening) {
		s.expected(what)
		return
	}
	s.depth++
	if s.depth > maxDepth {
		s.Fail(fmt.Errorf("features are nested more than %d deep", feature.MaxDepth))
	}
	for first := true; s.Err == nil && !s.take(closing); first = false {
		if first || s.take(',') {
			element()
		} else {
			s.expected(fmt.Sprintf("',' or %q", closing))
		}
	}
	s.depth--
}

// Object calls member, which must consume the value, with each key.
func (s *Scanner) Object(member func(key []byte)) {
	s.sequence('{', '}', "an object", func() {
		if key := s.Text(); s.take(':') {
			member(key)
		} else {
			s.expected("':'")
		}
	})
}

// Fields is object for the keys of a format. They may be in any letter case,
// null stands for leaving one out, and an error names the key.
func (s *Scanner) Fields(field func(key []byte)) {
	s.Object(func(key []byte) {
		if s.Word("null") {
			return
		}
		for i, c := range key {
			if 'A' <= c && c <= 'Z' {
				key[i] += 'a' - 'A'
			}
		}
		field(key)
		if s.Err != nil {
			s.Err = fmt.Errorf("%s: %w", parse.Quote(key), s.Err)
		}
	})
}

// Array calls element, which must consume it, for each element.
func (s *Scanner) Array(element func()) { s.sequence('[', ']', "an array", element) }

// Text returns a string's content, which may be part of the line.
func (s *Scanner) Text() []byte {
	if s.Peek() != '"' {
		s.expected("a string")
		return nil
	}
	start, escaped := s.At, false
	for i := start + 1; i < len(s.data) && s.data[i] >= ' '; i++ {
		switch s.data[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			s.At = i + 1
			if !escaped {
				return s.data[start+1 : i]
			}
			var text string
			s.Fail(json.Unmarshal(s.data[start:s.At], &text))
			return []byte(text)
		}
	}
	s.expected("a closed string")
	return nil
}

// numeral returns the text of a number.
func (s *Scanner) numeral() []byte {
	s.Peek()
	start := s.At
	for ; s.At < len(s.data); s.At++ {
		if c := s.data[s.At]; c-'0' > 9 && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			break
		}
	}
	return s.data[start:s.At]
}

// Number returns the next value, which must be a number.
func (s *Scanner) Number() float64 {
	numeral := s.numeral()
	value, ok := parse.Float(numeral)
	if !ok {
		s.At -= len(numeral)
		s.expected("a number")
	}
	return value
}

// Checked returns a number that passes check.
func (s *Scanner) Checked(check func(float64) error) float64 {
	value := s.Number()
	s.Fail(check(value))
	return value
}

// Name returns a string, or a number as it is written.
func (s *Scanner) Name() []byte {
	if s.Peek() == '"' {
		return s.Text()
	}
	return s.Skip()
}

// Value returns the next value in the types of encoding/json.
func (s *Scanner) Value() any {
	switch c := s.Peek(); {
	case c == '{':
		return s.Members()
	case c == '[':
		list := []any{}
		s.Array(func() { list = append(list, s.Value()) })
		return list
	case c == '"':
		return string(s.Text())
	case s.Word("true"), s.Word("false"):
		return c == 't'
	case s.Word("null"), s.Word("NaN"): // Python writes a missing number so
		return nil
	}
	return s.Number()
}

// Members returns the next value, which must be an object.
func (s *Scanner) Members() map[string]any {
	values := map[string]any{}
	s.Object(func(key []byte) { values[string(key)] = s.Value() })
	return values
}

// Skip passes over the next value, and returns it as it is written.
func (s *Scanner) Skip() []byte {
	c := s.Peek()
	start := s.At
	switch {
	case c == '{':
		s.Object(func([]byte) { s.Skip() })
	case c == '[':
		s.Array(func() { s.Skip() })
	case c == '"':
		s.Text()
	case s.Word("true"), s.Word("false"), s.Word("null"), s.Word("NaN"):
	default:
		s.Number()
	}
	return s.data[start:s.At]
}
