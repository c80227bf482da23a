package dashboard

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/service"
)

// limitRow tells of an action that has a cost or a limit.
type limitRow struct {
	Action, Terms string
	Used, Left    string // empty without a limit
}

func limitRows(s *service.Status, c clock) (rows []limitRow) {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(s.Limits)), maps.Keys(s.Costs))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		row, limit, usage := limitRow{Action: id, Terms: "No limit"}, s.Limits[id], s.Usage[id]
		switch {
		case limit.Share != nil:
			row.Terms, row.Used = "At most "+report.Percent(*limit.Share)+" of decisions", count(usage.Used)+" used"
			if usage.Decisions > 0 {
				row.Left = report.Percent(float64(usage.Used)/float64(usage.Decisions)) + " so far"
			}
		case limit.Count != nil && usage.Left != nil:
			row.Terms, row.Used, row.Left = "At most "+count(*limit.Count), count(usage.Used)+" used", count(*usage.Left)+" left"
			if limit.Per > 0 {
				row.Terms += " in " + roughly(time.Duration(limit.Per))
				row.Left += " until " + c.At(usage.Resets)
			}
		}
		if cost := s.Costs[id]; cost > 0 {
			row.Terms += ", at a cost of " + fmt.Sprint(cost) + " each"
			if row.Used != "" {
				row.Used += ", for " + report.Number(cost*float64(usage.Used))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// netOfCosts turns the means of some actions into what the bandit chooses by.
func netOfCosts(s *service.Status, actions []ballast.Action, means []float64) {
	for i, a := range actions {
		if s.Minimize {
			means[i] += s.Costs[a.ID]
		} else {
			means[i] -= s.Costs[a.ID]
		}
	}
}
