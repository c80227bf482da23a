package cli

import (
	"maps"
	"strconv"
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
		spec := policySpec{strings.TrimSpace(entry), policyOf(entry), catalog.Config{Params: map[string]float64{}}}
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
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case name == "constants" && text != "":
		s.own.Constants = text
	case name == "class" && text != "":
		s.own.Class = text
	case err != nil:
		return usagef("--policy %s: write each setting as name=value, and %q is not", s.label, setting)
	case name == "horizon":
		if s.own.Horizon, err = strconv.Atoi(text); err != nil || value <= 0 {
			return usagef("--policy %s: the horizon must be a positive whole number", s.label)
		}
	case (name == "half-life" || name == "min-exploration") && value == 0: // which would mean the flag's value
		return usagef("--policy %s: leave out %s=0, and give %[2]s only to the policies that need it", s.label, name)
	case name == "half-life":
		s.own.HalfLife = value
	case name == "min-exploration":
		s.own.MinExploration = value
	default:
		s.own.Params[name] = value
	}
	return nil
}

// over returns the shared settings with the entry's own in their place.
func (s policySpec) over(shared catalog.Config) catalog.Config {
	replace(&shared.HalfLife, s.own.HalfLife)
	replace(&shared.MinExploration, s.own.MinExploration)
	replace(&shared.Horizon, s.own.Horizon)
	replace(&shared.Constants, s.own.Constants)
	replace(&shared.Class, s.own.Class)
	shared.Params = maps.Clone(shared.Params)
	maps.Copy(shared.Params, s.own.Params)
	return shared
}

func replace[T comparable](setting *T, own T) {
	if own != *new(T) {
		*setting = own
	}
}
