package client

import (
	"crypto/rand"
	"fmt"
	"time"
	"unicode/utf8"
)

// fallbackMark starts the ID of a fallback. The service may have stored the
// request, and chosen another action, before its answer was lost. Under another
// ID, the fallback's reward cannot be credited to that action by any caller.
const fallbackMark = "fallback:"

// ownOrNewID returns the caller's id, or else the time and 80 random bits. Such
// ids sort by time, so they go at the end of the database's index.
func ownOrNewID(id string) (string, error) {
	if id == "" {
		return fmt.Sprintf("%014x%.16s", time.Now().UnixMicro(), rand.Text()), nil
	}
	return id, checkText("id", id)
}

// checkText refuses what JSON would turn into other text.
func checkText(what, text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("the %s %q is not valid UTF-8", what, text)
	}
	return nil
}
