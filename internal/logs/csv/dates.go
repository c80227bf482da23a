package csv

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// dateLayouts are those that only a whole column can tell apart.
var dateLayouts = []string{"2/1/2006", "1/2/2006", "2/1/06", "1/2/06", "2-1-2006", "1-2-2006"}

// dates holds the layouts that fit all of a column's first cells. There are two
// if none of those tells the day from the month.
type dates []string

func datesOf(cells []string) dates {
	if len(cells) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(dateLayouts), func(layout string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { _, ok := feature.ParseDate(layout, cell); return !ok })
	})
}

// standard spells a cell as ISO 8601 does, or returns it as it is if it is no
// date. The error is for a date that can be read in two ways.
func (d dates) standard(cell string) (string, error) {
	text := cell
	for _, layout := range d {
		moment, ok := feature.ParseDate(layout, cell)
		if !ok {
			continue
		}
		reading := moment.Format(time.RFC3339Nano)
		if text != cell && text != reading {
			return cell, fmt.Errorf("%s could be %.10s or %.10s: write dates as the year, month and day, or list the column in --ignore", parse.Quote(cell), text, reading)
		}
		text = reading
	}
	return text, nil
}
