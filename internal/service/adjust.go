package service

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
)

// Adjust changes some of a bandit's settings, and returns them all. The bandit
// is locked meanwhile, so no other change is lost.
func (s *Service) Adjust(ctx context.Context, name string, adjust func(*Settings) error) (Settings, error) {
	var settings *Settings
	err := s.withBandit(ctx, name, func(b *bandit) error {
		return s.change(ctx, b, func(l *ledger) (err error) {
			if settings, err = readSettings(l.row.Settings); err != nil { // a copy, since l.settings is shared
				return err
			}
			if err := adjust(settings); err != nil {
				return err
			}
			_, encoded, err := prepare(name, settings)
			if err != nil {
				return err
			}
			return l.configure(settings, encoded)
		})
	})
	if err != nil {
		return Settings{}, err
	}
	return *settings, nil
}

// Patch applies a JSON merge patch (RFC 7396) to a bandit's settings: a key
// that is left out stays as it is, and null restores its default.
func (s *Service) Patch(ctx context.Context, name string, patch []byte) (Settings, error) {
	var changes map[string]json.RawMessage
	if err := cmp.Or(DecodeJSON(patch, new(Settings)), DecodeJSON(patch, &changes)); err != nil {
		return Settings{}, err
	}
	if changes == nil {
		return Settings{}, Refuse(Invalid, `the patch must be an object, such as {"frozen": true}`)
	}
	return s.Adjust(ctx, name, func(settings *Settings) error {
		present, err := json.Marshal(settings)
		if err != nil {
			return err
		}
		merged, err := mergePatch(present, changes)
		if err != nil {
			return err
		}
		*settings = Settings{}
		return DecodeJSON(merged, settings)
	})
}

// mergePatch matches keys in any letter case, as encoding/json does.
func mergePatch(target []byte, changes map[string]json.RawMessage) ([]byte, error) {
	members := map[string]json.RawMessage{}
	if bytes.HasPrefix(target, []byte("{")) {
		if err := json.Unmarshal(target, &members); err != nil {
			return nil, err
		}
	}
	for key, value := range changes {
		var inner map[string]json.RawMessage
		var err error
		switch key = strings.ToLower(key); {
		case string(value) == "null":
			delete(members, key)
		case json.Unmarshal(value, &inner) == nil:
			if members[key], err = mergePatch(members[key], inner); err != nil {
				return nil, err
			}
		default:
			members[key] = value
		}
	}
	return json.Marshal(members)
}

// configure replaces the settings with prepared ones.
func (l *ledger) configure(settings *Settings, encoded []byte) error {
	if err := l.settings.checkChange(settings); err != nil {
		return err
	}
	if !bytes.Equal(encoded, l.row.Settings) {
		l.tx.AppendSettings(l.row, l.now, encoded)
		l.row.NoBaselineRun = 0
	}
	return nil
}
