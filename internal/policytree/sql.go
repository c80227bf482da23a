package policytree

import (
	"cmp"
	"strings"

	"github.com/ballast-bandits/ballast/internal/sqltext"
)

// SQL returns the rules, in their order, as one CASE expression whose value is
// the name of an action. A row that meets none, as it has a value unlike any
// that the tree has seen, gets the action otherwise.
func (t *Tree) SQL(dialect sqltext.Dialect, names []string, otherwise int) string {
	w, branches := &sqltext.Writer{Dialect: dialect}, make([]sqltext.When, len(t.regions))
	for i, r := range t.regions {
		conditions := make([]string, len(r.conditions))
		for j, c := range r.conditions {
			conditions[j] = t.scheme.Columns[c.column].SQL(w, c.bins)
		}
		branches[i] = sqltext.When{Condition: cmp.Or(strings.Join(conditions, " AND "), "TRUE"), Result: names[r.action]}
	}
	return w.Case(branches, names[otherwise])
}
