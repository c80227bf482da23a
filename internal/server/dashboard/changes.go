package dashboard

import (
	"slices"
	"strconv"
	"time"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// shownChanges is how many of the latest changes are listed and marked.
const shownChanges = 10

// change is something that an operator did, with its number on the charts.
type change struct {
	Number int
	Time   time.Time
	Text   string
}

// changesSince returns the latest changes that could have touched the decisions
// made since a time.
func changesSince(all []digest.Change, from time.Time, now clock) (changes []change) {
	all = slices.DeleteFunc(all, func(c digest.Change) bool { return c.Time < from.UnixMicro() })
	for i, c := range all[max(0, len(all)-shownChanges):] {
		if c.To != 0 {
			c.Text += ", as it was at " + now.At(time.UnixMicro(c.To))
		}
		changes = append(changes, change{i + 1, time.UnixMicro(c.Time), c.Text})
	}
	return changes
}

// marks places changes on an axis, if that is one of time.
func marks(changes []change, axis report.Axis) (marks []report.Mark) {
	if axis.Since.IsZero() {
		return nil
	}
	for _, c := range changes {
		marks = append(marks, report.Mark{X: float64(c.Time.UnixMicro()-axis.Since.UnixMicro()) / 1e6, Label: strconv.Itoa(c.Number)})
	}
	return marks
}
