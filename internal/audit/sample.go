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

	"github.com/ballast-bandits/ballast/internal/feature"
)

const minAuditRows = 50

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
	context *feature.Set
	reward  float64
}

// Add takes in the next row.
func (a *Sample) Add(context *feature.Set, reward float64) {
	if a.spread.Due() {
		a.spread.Add(auditRow{context, reward}, len(context.Items()))
	}
}

// auditedName is what the sample shows of the features under one name.
type auditedName struct {
	values     []auditValue // in order of row
	categories int          // how many of values are categories
}

type auditValue struct {
	row      int
	key      uint64
	value    float64
	category bool
}

// Suspects returns those of the rows so far.
func (a *Sample) Suspects() (s Suspects) {
	if len(a.spread.Rows) < minAuditRows {
		return s
	}
	names := map[string]*auditedName{}
	for i, row := range a.spread.Rows {
		for _, item := range row.context.Items() {
			name, _, isLabel := strings.Cut(item.Name, "=")
			if names[name] == nil {
				names[name] = new(auditedName)
			}
			n, isCategory := names[name], isLabel || item.Category != ""
			if n.values = append(n.values, auditValue{i, item.Key, item.Value, isCategory}); isCategory {
				n.categories++
			}
		}
	}
	if len(names) == 0 {
		return s
	}
	rewards := a.rewards()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		n := names[name]
		if n.looksLikeID(name, len(a.spread.Rows)) {
			if s.IDs = append(s.IDs, name); n.categories == 0 {
				s.Serials = append(s.Serials, name)
			}
		}
		if n.isMixed() {
			s.Mixed = append(s.Mixed, name)
		}
		if n.categories == 0 && n.leaks(name, rewards) {
			s.Leaks = append(s.Leaks, name)
		}
	}
	return s
}

// isMixed passes over a name that is only ever 1 as a number, as a word is that
// also names a category.
func (n *auditedName) isMixed() bool {
	return n.categories > 0 && n.categories < len(n.values) && slices.ContainsFunc(n.values, func(v auditValue) bool { return !v.category && v.value != 1 })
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
		distinct[v.key^math.Float64bits(v.value)] = true
		rising = rising && (i == 0 || v.value > n.values[i-1].value)
	}
	if n.categories > 0 {
		return 10*len(distinct) > 8*len(n.values) || len(distinct) > 100 && 4*len(distinct) > len(n.values) && idName.MatchString(name)
	}
	return rising || len(distinct) >= minAuditRows && idName.MatchString(name)
}

// auditedRewards are the sample's rewards and their ranks, each less its mean
// and of length 1, so that a dot product gives a correlation.
type auditedRewards struct {
	raw, scaled, ranks []float64
	nonZero            int
}

func (a *Sample) rewards() auditedRewards {
	var r auditedRewards
	for _, row := range a.spread.Rows {
		if r.raw = append(r.raw, row.reward); row.reward != 0 {
			r.nonZero++
		}
	}
	sorted := slices.Sorted(slices.Values(r.raw))
	for _, reward := range r.raw {
		first, _ := slices.BinarySearch(sorted, reward)
		last, _ := slices.BinarySearch(sorted, math.Nextafter(reward, math.Inf(1)))
		r.ranks = append(r.ranks, float64(first+last))
	}
	r.scaled = slices.Clone(r.raw)
	for _, values := range [][]float64{r.scaled, r.ranks} {
		floats.AddConst(-floats.Sum(values)/float64(len(values)), values)
		floats.Scale(1/cmp.Or(floats.Norm(values, 2), 1), values)
	}
	return r
}

// leaks reports whether a number nearly is the reward, is 0 only where the
// reward is, or is named like an outcome and goes with the reward.
func (n *auditedName) leaks(name string, r auditedRewards) bool {
	var sum, squares, withReward, withRank float64
	nonZero, shared := 0, 0
	for _, v := range n.values {
		sum, squares = sum+v.value, squares+v.value*v.value
		withReward, withRank = withReward+v.value*r.scaled[v.row], withRank+v.value*r.ranks[v.row]
		if v.value != 0 {
			if nonZero++; r.raw[v.row] != 0 {
				shared++
			}
		}
	}
	rows := float64(len(r.raw))
	variation := squares - sum*sum/rows
	if nonZero < 10 || variation <= 1e-9*squares {
		return false
	}
	correlation := max(math.Abs(withReward), math.Abs(withRank)) / math.Sqrt(variation)
	byChance := math.Pow(float64(nonZero)/rows, float64(r.nonZero))
	return correlation > 0.98 ||
		shared == r.nonZero && byChance < 1e-9 ||
		correlation > 0.3 && outcomeName.MatchString(name) && !pastName.MatchString(name)
}
