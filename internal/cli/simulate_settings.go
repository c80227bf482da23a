package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/report"
)

// givenSettings describes each policy that has any.
func givenSettings(chosen []policyChoice) (terms []report.Term) {
	for _, choice := range chosen {
		if settings := describeSettings(choice); settings != "" {
			terms = append(terms, report.Term{Name: choice.name, Meaning: settings})
		}
	}
	return terms
}

// describeSettings lists the settings that a policy was given.
func describeSettings(choice policyChoice) string {
	c := choice.config
	given := map[string]string{"constants": c.Constants, "class": c.Class}
	for name, value := range map[string]float64{"half-life": c.HalfLife, "min-exploration": c.MinExploration, "horizon": float64(c.Horizon)} {
		if value != 0 {
			given[name] = fmt.Sprint(value)
		}
	}
	for name, value := range c.Params {
		given[name] = fmt.Sprint(value)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name] != "" {
			parts = append(parts, name+" "+given[name])
		}
	}
	return strings.Join(parts, ", ")
}
