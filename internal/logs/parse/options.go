package parse

import (
	"io"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Options say how to read a file. The zero value suits a file that has the
// usual names.
type Options struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Categorical lists the columns or features whose numbers are codes.
	Categorical []string
	// Context lists those that make up the context, if not all do.
	Context []string
	// Ignore lists those to leave out of the context.
	Ignore []string
	// Rules are those of the model that the rows are for, or nil for a new one.
	Rules *feature.Rules
	// Known names features of that model, whose letter case a column then takes.
	Known []string

	// The other fields apply to a log, and not to a table.

	// Format is one of Formats, or is told from the file if empty.
	Format string
	// Action, Reward and Probability name columns, if not those of these names.
	Action, Reward, Probability string
	// Variance names the column of each reward's variance, if there is one.
	Variance string
	// Eligible names the column of each row's actions, if not "actions".
	Eligible string
	// Cluster names the column, key or feature that marks one visitor's rows.
	Cluster string
	// ByUnit makes the log's unit, if it has one, the Cluster where none is named.
	ByUnit bool
	// Metrics lists further outcomes, which are handed over as Aside's are. A
	// cell holds a plain number or nothing, and those of one name add up.
	Metrics []string
	// Slot names the column, key or feature with each row's place in the slate.
	Slot string
	// Aside lists columns, keys or features to hand over in Event.Aside. NAME
	// stands for every NAME:SUFFIX too. They leave the context, unless Context
	// lists them.
	Aside []string
	// SkipLate leaves out the late rewards of a service's export.
	SkipLate bool
	// SkipBad counts the rows that have a fault, where one would stop the read.
	SkipBad bool
	// ContextsOnly reads every row's context and offer, and needs no outcome.
	ContextsOnly bool
	// InParts says that the log has several files, so one may lack what Ignore lists.
	InParts bool
	// ChosenOnly leaves out each event's Actions, which learning does not need.
	ChosenOnly bool
}
