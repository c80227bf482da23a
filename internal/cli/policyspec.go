package cli

import (
	"strings"

	"github.com/ballast-bandits/ballast/catalog"
)

// policySpec is one entry of --policy: a name, and then any settings that are
// that entry's alone, as in adaoful:beta=1:constants=theory.
type policySpec struct {
	label, policy string
	own           catalog.Config
}

// policyOf returns the name at the start of an entry.
func policyOf(entry string) string {
	name, _, _ := strings.Cut(entry, ":")
	return strings.TrimSpace(name)
}

// specs parses --policy.
func (f *policyFlags) specs() ([]policySpec, error) {
	if len(f.names) == 0 {
		return nil, usagef("--policy names no policy")
	}
	var specs []policySpec
	seen := map[string]bool{}
	for _, entry := range f.names {
		spec := policySpec{strings.TrimSpace(entry), policyOf(entry), catalog.Config{}}
		if seen[spec.label] {
			return nil, usagef("--policy names %s twice: give each its own settings, as %s:name=value", spec.label, spec.policy)
		}
		seen[spec.label] = true
		for _, setting := range strings.Split(entry, ":")[1:] {
			if err := spec.set(setting); err != nil {
				return nil, err
			}
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func (s *policySpec) set(setting string) error {
	name, text, _ := strings.Cut(setting, "=")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	if text == "" {
		return usagef("--policy %s: write each setting as name=value, and %q is not", s.label, setting)
	}
	if err := s.own.Set(name, text); err != nil {
		return usagef("--policy %s: %w", s.label, err)
	}
	if s.own.Given()[name] == "" { // zero would mean the flag's value
		return usagef("--policy %s: leave out %s=0, and give %[2]s only to the policies that need it", s.label, name)
	}
	return nil
}

// over returns the shared settings with the entry's own in their place.
func (s policySpec) over(shared catalog.Config) catalog.Config {
	for name, text := range s.own.Given() {
		_ = shared.Set(name, text) // Set takes all that Given returns
	}
	return shared
}
