// Package catalog makes any of Ballast's policies by name, and loads any saved
// model.
package catalog

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Default is the name of the default policy.
const Default = "default"

// Info describes a policy and the settings that it takes.
type Info struct {
	Name     string
	Summary  string
	Settings []string // by the names in [Settings]
	Params   []string
}

// Takes reports whether the policy has the named setting or parameter.
func (info Info) Takes(name string) bool {
	return slices.Contains(info.Settings, name) || slices.Contains(info.Params, name)
}

// NeedsHorizon reports whether the policy must be told how many events will come.
func (info Info) NeedsHorizon() bool { return info.Takes("horizon") }

// check refuses a setting that the policy would have to ignore or guess.
func (info Info) check(c Config) error {
	for _, s := range settings {
		switch value := s.effective(c); {
		case s.in(&c).IsZero():
		case !info.Takes(s.Name):
			return fmt.Errorf("it does not take the setting %s", s.Name)
		case len(s.Choices) > 0 && !slices.Contains(s.Choices, value):
			return fmt.Errorf("unknown %s %.100q: use %s", s.Name, value, strings.Join(s.Choices, ", "))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Params)) {
		switch value := c.Params[name]; {
		case len(info.Params) == 0:
			return fmt.Errorf("it has no parameter %q, nor any other", name)
		case !slices.Contains(info.Params, name):
			return fmt.Errorf("it has no parameter %q: use %s", name, strings.Join(info.Params, ", "))
		case math.IsNaN(value) || math.IsInf(value, 0):
			return fmt.Errorf("parameter %s is %v: it must be finite", name, value)
		}
	}
	if info.NeedsHorizon() && c.Horizon <= 0 {
		return fmt.Errorf("it needs a horizon, the number of events to come, and got %d", c.Horizon)
	}
	return nil
}

// Policies lists every policy.
func Policies() []Info {
	infos := make([]Info, len(entries))
	for i, e := range entries {
		infos[i] = e.describe()
	}
	return infos
}

// Lookup describes the named policy. Its error lists the names that exist.
func Lookup(name string) (Info, error) {
	e, err := find(name)
	return e.describe(), err
}

// New makes the named policy. A setting that it does not take is an error.
func New(name string, config Config) (ballast.Policy, error) {
	e, err := find(name)
	if err != nil {
		return nil, err
	}
	if err := e.check(config); err != nil {
		return nil, fmt.Errorf("policy %s: %w", name, err)
	}
	policy, err := e.build(config)
	if err != nil {
		return nil, fmt.Errorf("policy %s: %w", name, err)
	}
	return policy, nil
}

// Model is a policy read from a file.
type Model struct {
	Policy   ballast.Policy
	Name     string
	Minimize bool
}

// Load reads the model that any policy saved. It draws afresh until its method
// Reseed(seed uint64) is called. The error for a damaged file wraps
// [ballast.ErrDamagedModel].
func Load(r io.Reader) (Model, error) {
	file, err := modelfile.Read(r)
	if err != nil {
		return Model{}, err
	}
	e, err := find(file.Policy)
	if err != nil {
		return Model{}, fmt.Errorf("the model is of an %w", err)
	}
	policy, err := e.load(file.Reader())
	if err != nil {
		return Model{}, err
	}
	return Model{policy, file.Policy, file.Minimize}, nil
}

// entry is a row of the policy table. build gets a Config that passed check.
type entry struct {
	Info
	build func(Config) (ballast.Policy, error)
	load  func(io.Reader) (ballast.Policy, error)
}

func (e entry) describe() Info {
	e.Settings, e.Params = slices.Clone(e.Settings), slices.Clone(e.Params)
	return e.Info
}

// loader adapts a package's own Load to the table.
func loader[P ballast.Policy](load func(io.Reader) (P, error)) func(io.Reader) (ballast.Policy, error) {
	return func(r io.Reader) (ballast.Policy, error) { return load(r) }
}

func find(name string) (entry, error) {
	var names []string
	for _, e := range entries {
		if e.Name == name {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return entry{}, fmt.Errorf("unknown policy %q: use %s", name, strings.Join(names, ", "))
}
