package audit

import (
	"maps"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// maxLevels is the most values that a feature may have to count as a few levels.
const maxLevels = 30

// doubtfulDate matches a date that no reader could tell the month of.
var doubtfulDate = regexp.MustCompile(`^\d\d?[-/]\d\d?[-/](\d\d|\d{4})( \d.*)?$`)

// Codes are the features whose numbers stand for categories.
type Codes struct {
	// Names are categories of which some are spelt as numbers, and Mixed too.
	Names []string
	// Mixed have a few levels, which are numbers in some rows and text in others.
	Mixed []string
}

// Codes returns those of the rows so far.
func (a *Sample) Codes() (c Codes) {
	names := a.names()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		switch n := names[name]; {
		case n.isMixed() && len(n.levels()) <= maxLevels:
			c.Names, c.Mixed = append(c.Names, name), append(c.Mixed, name)
		case n.categories == len(n.values) && (n.hasDoubtfulDates() || slices.ContainsFunc(n.values, isNumeral)):
			c.Names = append(c.Names, name)
		}
	}
	return c
}

func isNumeral(v auditValue) bool {
	_, ok := parse.Float(v.text)
	return ok
}

func (n *auditedName) hasDoubtfulDates() bool {
	return 2*n.categories > len(n.values) && doubtfulDate.MatchString(n.values[0].text) && doubtfulDate.MatchString(n.values[len(n.values)-1].text)
}

// identity tells a feature's values apart.
func (v auditValue) identity() uint64 { return v.key ^ math.Float64bits(v.value) }

// levels returns the rows of each value, as a number that is 1 there.
func (n *auditedName) levels() map[uint64]*auditedName {
	levels := map[uint64]*auditedName{}
	for _, v := range n.values {
		if levels[v.identity()] == nil {
			levels[v.identity()] = new(auditedName)
		}
		level := levels[v.identity()]
		level.values = append(level.values, auditValue{row: v.row, value: 1})
	}
	return levels
}

// tellsOutcome reports whether a category, or having any, nearly tells whether
// there was a reward. Less will do for one that is named like an outcome.
func (n *auditedName) tellsOutcome(name string, r auditedRewards) bool {
	present := new(auditedName)
	for i, v := range n.values {
		if i == 0 || v.row != n.values[i-1].row {
			present.values = append(present.values, auditValue{row: v.row, value: 1})
		}
	}
	candidates := []*auditedName{present}
	if levels := n.levels(); len(levels) <= maxLevels {
		candidates = slices.AppendSeq(candidates, maps.Values(levels))
	}
	return slices.ContainsFunc(candidates, func(c *auditedName) bool {
		return c.correlation(r.rewarded) > nearly || isOutcomeName(name) && c.leaks(name, r)
	})
}

// echoes reports whether a feature only repeats which action was chosen: by its
// value, or by having one, as the size of a discount does.
func (n *auditedName) echoes(rows []auditRow) bool {
	identities, present := make([]uint64, len(rows)), make([]uint64, len(rows))
	for _, v := range n.values {
		if v.value != 0 {
			identities[v.row] += v.identity()
			present[v.row] = 1
		}
	}
	return followsAction(identities, rows) || followsAction(present, rows)
}

// followsAction reports whether a series varies, but has one value for each action.
func followsAction(identities []uint64, rows []auditRow) bool {
	byAction, rowsOf := map[string]uint64{}, map[uint64]int{}
	for i, row := range rows {
		if known, met := byAction[row.action]; met && known != identities[i] {
			return false
		}
		byAction[row.action] = identities[i]
		rowsOf[identities[i]]++
	}
	others := len(rows) - slices.Max(slices.Collect(maps.Values(rowsOf)))
	return others >= minAuditRows/2 && 10*len(byAction) <= len(rows)
}

// ProbabilitiesAddUp reports whether the probabilities can be those of the chosen
// actions. Then, for an action that is always on offer, the mean over all rows of
// 1/probability where it was chosen, and of 0 elsewhere, is 1.
func (a *Sample) ProbabilitiesAddUp() bool {
	const errors, slack = 5, 0.1
	plays := map[string][]int{}
	for i, row := range a.spread.Rows {
		if row.listed || row.probability == 0 {
			return true
		}
		plays[row.action] = append(plays[row.action], i)
	}
	terms := make([]float64, len(a.spread.Rows))
	for _, rows := range plays {
		if len(rows) < minAuditRows {
			continue
		}
		clear(terms)
		for _, i := range rows {
			terms[i] = 1 / a.spread.Rows[i].probability
		}
		if mean, deviation := stat.MeanStdDev(terms, nil); math.Abs(mean-1) > max(slack, errors*stat.StdErr(deviation, float64(len(terms)))) {
			return false
		}
	}
	return true
}
