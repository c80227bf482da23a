package cli

import (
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
	given := choice.config.Given()
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		parts = append(parts, name+" "+given[name])
	}
	return strings.Join(parts, ", ")
}
