package csv

import (
	"slices"
	"strings"
)

const (
	// A word among numbers that comes so often, as "5+" does, is no typing slip.
	minRepeats = 3
	// A column with such a word is all categories if it has at most so many numbers.
	maxLevels = 30
	// A file with more words in doubt than this is refused at once.
	maxDoubts = 20
)

// strays counts the words in columns of numbers.
type strays struct {
	counts map[stray]int
	doubts []doubt // the words that were taken as categories, and have yet to come again
}

type stray struct {
	column int
	word   string
}

type doubt struct {
	stray
	fault error
}

// count takes in a word, and reports whether it has come often enough.
func (s *strays) count(column int, word string) bool {
	key := stray{column, word}
	count, known := s.counts[key]
	if count >= minRepeats {
		return true
	}
	if s.counts == nil {
		s.counts = map[stray]int{}
	}
	if known || len(s.counts) < sampleRows {
		s.counts[stray{column, strings.Clone(word)}] = count + 1
	}
	if count+1 < minRepeats {
		return false
	}
	s.doubts = slices.DeleteFunc(s.doubts, func(d doubt) bool { return d.stray == key })
	return true
}

// admit accepts a word from now on.
func (s *strays) admit(column int, word string) {
	for range minRepeats {
		s.count(column, word)
	}
}

// suspend holds a word's fault back, in case the word comes again.
func (s *strays) suspend(column int, word string, fault error) {
	if key := (stray{column, strings.Clone(word)}); !slices.ContainsFunc(s.doubts, func(d doubt) bool { return d.stray == key }) {
		s.doubts = append(s.doubts, doubt{key, fault})
	}
}

// fault returns that of the first word in doubt, if there are more than so many.
func (s *strays) fault(allowed int) error {
	if len(s.doubts) > allowed {
		return s.doubts[0].fault
	}
	return nil
}
