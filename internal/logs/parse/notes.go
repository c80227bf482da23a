package parse

import (
	"fmt"
	"slices"
)

// Notes are what the readers of a log's parts have to tell its user.
type Notes struct {
	sentences []string
}

// Add records a warning, unless it is a repeat or there are many already.
func (n *Notes) Add(format string, args ...any) {
	if len(n.sentences) < 10 {
		if note := fmt.Sprintf(format, args...); !slices.Contains(n.sentences, note) {
			n.sentences = append(n.sentences, note)
		}
	}
}

// Warnings returns the notes as sentences.
func (n *Notes) Warnings() []string { return n.sentences }
