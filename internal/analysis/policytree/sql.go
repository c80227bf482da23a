package policytree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis/sqltext"
)

// SQL returns the rules, in their order, as one CASE expression whose value is
// the name of an action. A row that meets none, as it has a value unlike any
// that the tree has seen, gets the action otherwise.
func (t *Tree) SQL(dialect sqltext.Dialect, names []string, otherwise int) string {
	w := &sqltext.Writer{Dialect: dialect}
	var branches []sqltext.When
	for _, r := range t.regions {
		conditions := make([]string, len(r.conditions))
		for j, c := range r.conditions {
			conditions[j] = t.scheme.Columns[c.column].SQL(w, c.bins)
		}
		shares, left := r.leaves[0].shares(len(names)), 1.0 // of the rule's rows, which no earlier branch has drawn
		for i := range shares {
			action := (otherwise + 1 + i) % len(names)
			portion := shares[action]
			if portion == 0 {
				continue
			}
			own := conditions
			if chance := portion / left; chance < 1-1e-9 {
				own = append(slices.Clip(own), fmt.Sprintf("random() < %.6g", chance))
			}
			left -= portion
			branches = append(branches, sqltext.When{Condition: cmp.Or(strings.Join(own, " AND "), "TRUE"), Result: names[action]})
		}
	}
	return w.Case(branches, names[otherwise])
}
