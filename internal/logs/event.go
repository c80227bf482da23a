package logs

import (
	"github.com/ballast-bandits/ballast/internal/logs/audit"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// These are declared below this package, so that the formats can use them.
type (
	// Event is a logged decision.
	Event = parse.Event
	// Cell is a value that is set aside from an event's context.
	Cell = parse.Cell
	// Row is a context with the reward of every action.
	Row = parse.Row
	// Options say how to read a file.
	Options = parse.Options
	// Suspects names the features that may not belong in a context.
	Suspects = audit.Suspects
)
