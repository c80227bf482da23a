package parse

import "strings"

// Cache holds what was parsed from texts that repeat, such as action ids. It
// starts afresh when the texts pass a megabyte, so its memory is bounded.
type Cache[T any] struct {
	Parsed map[string]T
	size   int
}

// Put remembers what text was parsed to.
func (c *Cache[T]) Put(text string, value T) {
	c.size += len(text) + 16
	if c.Parsed == nil || c.size > 1<<20 {
		c.Parsed, c.size = map[string]T{}, len(text)
	}
	c.Parsed[text] = value
}

// Intern returns a copy of text, without allocating if it was met lately.
func Intern[T string | []byte](c *Cache[string], text T) string {
	held, ok := c.Parsed[string(text)]
	if !ok {
		held = strings.Clone(string(text))
		c.Put(held, held)
	}
	return held
}
