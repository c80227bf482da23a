package parse

import (
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// Unit is the key under which the service's export says whom a decision was for.
const Unit = "unit"

// UnitColumn returns the first of the usual names for a unit that a table has,
// or "". A column that the options give another job is no unit. Nor is an ignored
// "unit", which may be one of measure.
func (o Options) UnitColumn(columns []string) string {
	if !o.ByUnit {
		return ""
	}
	taken := slices.Concat(o.Context, o.Aside, []string{o.Action, o.Reward, o.Probability, o.Variance})
	for _, name := range []string{Unit, "unit_id", "user_id", "customer_id", "visitor_id"} {
		same := func(other string) bool { return strings.EqualFold(other, name) }
		if slices.ContainsFunc(columns, same) && !slices.ContainsFunc(taken, same) && (name != Unit || !slices.ContainsFunc(o.Ignore, same)) {
			return name
		}
	}
	return ""
}

// ClusterNamed returns the Cluster of the events that share a name.
func ClusterNamed(name string) uint64 {
	if name == "" {
		return 0
	}
	return feature.Hash(name)
}
