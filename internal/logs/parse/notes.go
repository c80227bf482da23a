package parse

import (
	"fmt"
	"slices"
)

// Notes are what the readers of a log's parts have to tell its user.
type Notes struct {
	sentences []string
	// Late is the rewards that were not counted, as they came late.
	Late Total
}

// Total is a sum over some events.
type Total struct {
	events int
	sum    float64
}

// Add counts one more event.
func (t *Total) Add(value float64) { t.events, t.sum = t.events+1, t.sum+value }

// Add records a warning, unless it is a repeat or there are many already.
func (n *Notes) Add(format string, args ...any) {
	if len(n.sentences) < 10 {
		if note := fmt.Sprintf(format, args...); !slices.Contains(n.sentences, note) {
			n.sentences = append(n.sentences, note)
		}
	}
}

// Warnings returns the notes as sentences.
func (n *Notes) Warnings() []string {
	if n.Late.events == 0 {
		return n.sentences
	}
	return append(slices.Clip(n.sentences), fmt.Sprintf(
		"Decisions with late rewards or refunds: %d. Those come to %.6g in all, and are not counted: give --late-rewards to count them.", n.Late.events, n.Late.sum))
}
