package catalog

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Config holds a policy's settings. A zero field means the policy's default.
// Every policy takes Seed and Minimize; [Info.Takes] says which take the others.
//
// The fields with a setting tag are the table from which the commands' flags,
// the Python package's keywords and the service's settings are all made. The tag
// gives the name, a word for the value, and the [Setting]'s traits.
type Config struct {
	Seed     uint64 `json:"-"` // makes the draws repeatable; 0 draws afresh
	Minimize bool   `json:"minimize" required:"false" doc:"Rewards are costs. Fixed at creation."`

	HalfLife       float64 `setting:"half-life,events,tunable" json:"half_life,omitempty" doc:"Forget half of what was learned after this many events."`
	MinExploration float64 `setting:"min-exploration,share,tunable" json:"min_exploration,omitempty" doc:"The least share of uniform play."`
	Horizon        int     `setting:"horizon,events,research" json:"horizon,omitempty" doc:"The number of events to come, for policies that need it."`
	Constants      string  `setting:"constants,name,research" json:"constants,omitempty" enum:"practical,theory" doc:"The constants of the papers' algorithms."`
	Class          string  `setting:"class,name,research" json:"class,omitempty" enum:"linear,finite,kernel,logistic,log-linear" doc:"The function class of the Catoni algorithms."`

	Params map[string]float64 `json:"params,omitempty" doc:"The policy's own parameters. Fixed at creation."`
}

// Setting describes a field of [Config] that only some policies take.
type Setting struct {
	Name     string   // as a flag, such as half-life
	Key      string   // in JSON, such as half_life
	Value    string   // a word for its value, such as events
	Summary  string   // one sentence
	Choices  []string // if there are only a few; the first is the default
	Tunable  bool     // it may change in a model that has learned
	Research bool     // only the papers' algorithms take it

	field int
}

var settings = func() (table []Setting) {
	for field := range reflect.TypeFor[Config]().Fields() {
		tag, ok := field.Tag.Lookup("setting")
		if !ok {
			continue
		}
		words := strings.Split(tag, ",")
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		table = append(table, Setting{
			Name: words[0], Key: key, Value: words[1], Summary: field.Tag.Get("doc"),
			Choices: strings.FieldsFunc(field.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
			Tunable: slices.Contains(words[2:], "tunable"), Research: slices.Contains(words[2:], "research"),
			field: field.Index[0],
		})
	}
	return table
}()

// Settings lists the settings that only some policies take.
func Settings() []Setting {
	table := slices.Clone(settings)
	for i := range table {
		table[i].Choices = slices.Clone(table[i].Choices)
	}
	return table
}

func (s Setting) in(c *Config) reflect.Value { return reflect.ValueOf(c).Elem().Field(s.field) }

// Set gives a value to the named setting or, if there is none, parameter.
func (c *Config) Set(name, text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		err = fmt.Errorf("%s is %q: it must be a number", name, text)
	}
	i := slices.IndexFunc(settings, func(s Setting) bool { return s.Name == name })
	if i < 0 {
		if err == nil {
			params := map[string]float64{} // copies of c share the old map
			maps.Copy(params, c.Params)
			params[name], c.Params = number, params
		}
		return err
	}
	switch field := settings[i].in(c); {
	case field.CanInt():
		whole, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("%s is %q: it must be a whole number", name, text)
		}
		field.SetInt(int64(whole))
	case field.CanFloat():
		if err != nil {
			return err
		}
		field.SetFloat(number)
	default:
		field.SetString(text)
	}
	return nil
}

// Given returns the settings and parameters that are set, as [Config.Set] takes them.
func (c Config) Given() map[string]string {
	given := map[string]string{}
	for name, value := range c.Params {
		given[name] = fmt.Sprint(value)
	}
	for _, s := range settings {
		if field := s.in(&c); !field.IsZero() {
			given[s.Name] = fmt.Sprint(field)
		}
	}
	return given
}

// Fixed returns c without its tunable settings.
func (c Config) Fixed() Config {
	for _, s := range settings {
		if s.Tunable {
			s.in(&c).SetZero()
		}
	}
	return c
}

// FixedChange returns the JSON key and the value in c of something that next
// changes, though it is fixed once a model is made. The key is "" if there is none.
func (c Config) FixedChange(next Config) (key, was string) {
	if c.Minimize != next.Minimize {
		return "minimize", strconv.FormatBool(c.Minimize)
	}
	for _, s := range settings {
		if was := s.effective(c); !s.Tunable && was != s.effective(next) {
			return s.Key, was
		}
	}
	if !maps.Equal(c.Params, next.Params) {
		return "params", fmt.Sprint(c.Params)
	}
	return "", ""
}

// effective is the setting's value as text, with the default choice spelt out.
func (s Setting) effective(c Config) string {
	if s.in(&c).IsZero() && len(s.Choices) > 0 {
		return s.Choices[0]
	}
	return fmt.Sprint(s.in(&c))
}

// param returns the named parameter, or fallback if it is not set.
func (c Config) param(name string, fallback float64) float64 {
	if value, ok := c.Params[name]; ok {
		return value
	}
	return fallback
}
