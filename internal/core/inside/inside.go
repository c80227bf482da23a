// Package inside gives this module's other packages what they need to know of a
// ballast.Bandit and its users do not. Package ballast sets Of.
package inside

import "io"

// Bandit is what the default policy knows beyond its public methods.
type Bandit interface {
	// SlotOrder is the order in which a slate of so many slots would be filled now.
	SlotOrder(slots int) []int
	// CommonFeatures gives the names of the context features that at least a quarter
	// of recent outcomes had, with about what share had each.
	CommonFeatures() map[string]float64
}

// Policy is any ballast.Policy.
type Policy interface{ Save(w io.Writer) error }

// Of returns the inside of the default policy, and nil for any other.
var Of func(Policy) Bandit
