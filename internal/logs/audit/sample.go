// Package audit finds what looks wrong in a log: leaks of the reward, ids among
// the features, two spellings of one name, and sorted rows.
package audit

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

const (
	minAuditRows = 50
	nearly       = 0.98 // a correlation by which two things are nearly one
)

var (
	idName      = regexp.MustCompile(`(?i:(^|[^a-z])(id|uuid|key|index)$|(user|customer|visitor|session|order|event|row)id$)|[a-z]I[dD]$`)
	outcomeName = regexp.MustCompile(`(?i)reward|outcome|conver(ted|sion)|revenue|profit|purchase|click|retention|retained|churn`)
	pastName    = regexp.MustCompile(`(?i)past|prior|prev|last|hist|before|^pre[^a-z]`)
)

// Sample looks for features that should not be in a context, in a sample spread
// evenly over the log.
type Sample struct {
	spread Spread[auditRow]
}

type auditRow struct {
	context             *feature.Set
	action              string
	reward, probability float64
	listed              bool // whether the row has its own actions
}

// Add takes in the next row.
func (a *Sample) Add(e *parse.Event) {
	if a.spread.Due() {
		a.spread.Add(auditRow{e.Context, e.Action.ID, e.Reward, e.Probability, e.Actions != nil}, len(e.Context.Items()))
	}
}

// auditedName is what the sample shows of the features under one name.
type auditedName struct {
	values     []auditValue // in order of row
	categories int          // how many of values are categories
}

type auditValue struct {
	row   int
	key   uint64
	value float64
	text  string // empty for a number
}

func (a *Sample) names() map[string]*auditedName {
	names := map[string]*auditedName{}
	for i, row := range a.spread.Rows {
		for _, item := range row.context.Items() {
			name, label, _ := strings.Cut(item.Name, "=")
			if names[name] == nil {
				names[name] = new(auditedName)
			}
			n, text := names[name], cmp.Or(item.Category, label)
			n.values = append(n.values, auditValue{i, item.Key, item.Value, text})
			n.categories += count(text != "")
		}
	}
	return names
}

// Suspects returns those of the rows so far.
func (a *Sample) Suspects() (s Suspects) {
	rows := a.spread.Rows
	if len(rows) < minAuditRows {
		return s
	}
	names, rewards := a.names(), a.rewards()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		n := names[name]
		switch {
		case len(n.values) >= minAuditRows/2 && n.echoes(rows):
			s.Echoes = append(s.Echoes, name)
		case n.categories == 0 && n.leaks(name, rewards), n.categories > 0 && n.tellsOutcome(name, rewards):
			s.Leaks = append(s.Leaks, name)
		}
		if n.looksLikeID(name, len(rows)) {
			s.IDs = append(s.IDs, name)
			if n.categories == 0 {
				s.Serials = append(s.Serials, name)
			}
		}
		if n.isMixed() {
			s.Mixed = append(s.Mixed, name)
		}
		if n.hasDoubtfulDates() {
			s.Dates = append(s.Dates, name)
		}
	}
	return s
}

// isMixed passes over a name that is only ever 1 as a number, as a word is that
// also names a category.
func (n *auditedName) isMixed() bool {
	return n.categories > 0 && n.categories < len(n.values) && slices.ContainsFunc(n.values, func(v auditValue) bool { return v.text == "" && v.value != 1 })
}

func (n *auditedName) looksLikeID(name string, rows int) bool {
	if 2*len(n.values) < rows {
		return false
	}
	distinct, rising := map[uint64]bool{}, true
	for i, v := range n.values {
		if v.value != math.Trunc(v.value) {
			return false
		}
		distinct[v.identity()] = true
		rising = rising && (i == 0 || v.value > n.values[i-1].value)
	}
	if n.categories > 0 {
		return 10*len(distinct) > 8*len(n.values) || len(distinct) > 100 && 4*len(distinct) > len(n.values) && idName.MatchString(name)
	}
	return rising || len(distinct) >= minAuditRows && idName.MatchString(name)
}

// auditedRewards are the sample's rewards, their ranks and whether they are
// other than 0. All but raw are less their mean and of length 1, so that a dot
// product gives a correlation.
type auditedRewards struct {
	raw, scaled, ranks, rewarded []float64
	nonZero                      int
}

func (a *Sample) rewards() auditedRewards {
	var r auditedRewards
	for _, row := range a.spread.Rows {
		r.raw, r.rewarded = append(r.raw, row.reward), append(r.rewarded, float64(count(row.reward != 0)))
		r.nonZero += count(row.reward != 0)
	}
	sorted := slices.Sorted(slices.Values(r.raw))
	for _, reward := range r.raw {
		first, _ := slices.BinarySearch(sorted, reward)
		last, _ := slices.BinarySearch(sorted, math.Nextafter(reward, math.Inf(1)))
		r.ranks = append(r.ranks, float64(first+last))
	}
	r.scaled = slices.Clone(r.raw)
	for _, values := range [][]float64{r.scaled, r.ranks, r.rewarded} {
		floats.AddConst(-floats.Sum(values)/float64(len(values)), values)
		floats.Scale(1/cmp.Or(floats.Norm(values, 2), 1), values)
	}
	return r
}

// leaks reports whether a number nearly is the reward, is 0 only where the
// reward is, or is named like an outcome and goes with the reward.
func (n *auditedName) leaks(name string, r auditedRewards) bool {
	nonZero, shared := 0, 0
	for _, v := range n.values {
		nonZero += count(v.value != 0)
		shared += count(v.value != 0 && r.raw[v.row] != 0)
	}
	correlation := max(n.correlation(r.scaled), n.correlation(r.ranks))
	byChance := math.Pow(float64(nonZero)/float64(len(r.raw)), float64(r.nonZero))
	return correlation > nearly ||
		correlation > 0 && shared == r.nonZero && byChance < 1e-9 ||
		correlation > 0.3 && isOutcomeName(name)
}

func isOutcomeName(name string) bool {
	return outcomeName.MatchString(name) && !pastName.MatchString(name)
}

// correlation returns the size of a number's correlation with one of
// auditedRewards' series, or 0 if the number is too rare or too steady to tell.
func (n *auditedName) correlation(series []float64) float64 {
	var sum, squares, product float64
	nonZero := 0
	for _, v := range n.values {
		sum, squares, product = sum+v.value, squares+v.value*v.value, product+v.value*series[v.row]
		nonZero += count(v.value != 0)
	}
	variation := squares - sum*sum/float64(len(series))
	if nonZero < 10 || variation <= 1e-9*squares {
		return 0
	}
	return math.Abs(product) / math.Sqrt(variation)
}
