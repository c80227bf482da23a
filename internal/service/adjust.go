package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Changes are some of a bandit's settings as JSON, by key. Null stands for the
// default. Their keys and types have been checked against [Settings].
type Changes map[string]json.RawMessage

// lowered matches keys in any letter case, as encoding/json does.
func (c Changes) lowered() Changes {
	lower := make(Changes, len(c))
	for key, value := range c {
		lower[strings.ToLower(key)] = value
	}
	return lower
}

func (c Changes) settings() (*Settings, error) {
	encoded, err := json.Marshal(c)
	settings := new(Settings)
	if err == nil {
		err = json.Unmarshal(encoded, settings)
	}
	if err != nil {
		return nil, invalid(err)
	}
	return settings, nil
}

func (s *Settings) asChanges() (all Changes, err error) {
	encoded, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(encoded, &all)
	}
	return all, err
}

// Put makes a bandit or, if it may replace, gives one the declared settings, and
// reports which. It resets only what the last Put declared and this one leaves
// out. So a script that is run again undoes nothing that was set by other means.
func (s *Service) Put(ctx context.Context, name string, declared Changes, replace bool) (created bool, err error) {
	declared = declared.lowered()
	keys := slices.Sorted(maps.Keys(declared))
	settings, err := declared.settings()
	if err != nil {
		return false, err
	}
	untrained, encoded, err := prepare(name, settings)
	if err != nil {
		return false, err
	}
	switch created, err := s.create(ctx, name, untrained, encoded, strings.Join(keys, " ")); {
	case created || err != nil:
		return created, err
	case !replace:
		return false, Refuse(Exists, "there is a bandit named %s already", name)
	}
	_, err = s.configure(ctx, name, func(l *ledger, present Changes) (*Settings, error) {
		for _, key := range slices.Concat(strings.Fields(l.row.Declared), keys) {
			delete(present, key)
		}
		return merge(l.settings, present, declared)
	}, keys)
	return false, err
}

// Patch applies a JSON merge patch (RFC 7396) to a bandit's settings: a key
// that is left out stays as it is, and null restores its default.
func (s *Service) Patch(ctx context.Context, name string, patch Changes) (Settings, error) {
	return s.configure(ctx, name, func(l *ledger, present Changes) (*Settings, error) {
		return merge(l.settings, present, patch.lowered())
	}, nil)
}

// Adjust changes some of a bandit's settings, and returns them all.
func (s *Service) Adjust(ctx context.Context, name string, adjust func(*Settings) error) (Settings, error) {
	return s.configure(ctx, name, func(_ *ledger, present Changes) (*Settings, error) {
		settings, err := present.settings()
		if err != nil {
			return nil, err
		}
		return settings, adjust(settings)
	}, nil)
}

// merge returns present with a patch applied. Unless that names it, finish
// follows a change of default_reward to or from "drop".
func merge(was *Settings, present, patch Changes) (*Settings, error) {
	if err := cmp.Or(switchLimits(present, patch), mergePatch(present, patch)); err != nil {
		return nil, err
	}
	settings, err := present.settings()
	if err == nil && patch["finish"] == nil && settings.drops() != was.drops() {
		settings.Finish = ""
	}
	return settings, err
}

func mergePatch(target, patch Changes) (err error) {
	for key, value := range patch {
		var inner Changes
		switch {
		case string(value) == "null":
			delete(target, key)
		case json.Unmarshal(value, &inner) == nil:
			members := Changes{}
			_ = json.Unmarshal(target[key], &members) // what is not an object is replaced
			if err := mergePatch(members, inner); err != nil {
				return err
			}
			if target[key], err = json.Marshal(members); err != nil {
				return err
			}
		default:
			target[key] = value
		}
	}
	return nil
}

// configure replaces a bandit's settings with what next makes of a copy. The
// bandit is locked meanwhile, so no other change is lost. Without declared keys,
// those of the last Put stay, less the ones that change.
func (s *Service) configure(ctx context.Context, name string, next func(*ledger, Changes) (*Settings, error), declared []string) (Settings, error) {
	var settings *Settings
	err := s.withBandit(ctx, name, func(b *bandit) error {
		return s.change(ctx, b, func(l *ledger) error {
			before, err := l.settings.asChanges()
			if err != nil {
				return err
			}
			if settings, err = next(l, maps.Clone(before)); err != nil {
				return err
			}
			settings.fillDefaults()
			if err := l.settings.checkChange(settings); err != nil {
				return err
			}
			_, encoded, err := prepare(name, settings)
			if err != nil {
				return err
			}
			return l.configure(before, settings, encoded, declared)
		})
	})
	if err != nil {
		return Settings{}, err
	}
	return *settings, nil
}

func (l *ledger) configure(before Changes, settings *Settings, encoded []byte, declared []string) error {
	after, err := settings.asChanges()
	if err != nil {
		return err
	}
	if declared == nil {
		declared = slices.DeleteFunc(strings.Fields(l.row.Declared), func(key string) bool { return !bytes.Equal(before[key], after[key]) })
	}
	l.tx.Declare(l.row, strings.Join(declared, " "))
	if !maps.EqualFunc(before, after, slices.Equal) {
		l.tx.AppendSettings(l.row, l.now, encoded)
		l.row.NoBaselineRun = 0
	}
	return followLimits(&l.row.Pacing, settings)
}
