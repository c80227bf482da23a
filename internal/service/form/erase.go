package form

import (
	"encoding/json"
	"strconv"

	"github.com/ballast-bandits/ballast/internal/service/store"
)

// Erase takes all features out of a row. An action that had only features is
// named by its position.
func Erase(row *store.Decision) (err error) {
	row.Form, row.Context = Of(row), nil
	row.Slate, err = EraseSlate(row.Slate)
	if err != nil || row.Form == store.RangeForm {
		return err
	}
	actions, err := parseActions(row.Actions)
	if err != nil {
		return err
	}
	ids, taken := make([]string, len(actions)), map[string]bool{"": true}
	for i, action := range actions {
		ids[i], taken[action.ID] = action.ID, true
	}
	for i := range ids {
		if ids[i] == "" {
			ids[i] = strconv.Itoa(i)
			for taken[ids[i]] {
				ids[i] = "#" + ids[i]
			}
		}
	}
	row.Actions, err = json.Marshal(ids)
	return err
}

// EraseSlate returns a stored slate, which may be nil, without its slots' features.
func EraseSlate(stored []byte) ([]byte, error) {
	if stored == nil {
		return nil, nil
	}
	s, err := decodeSlate(stored)
	if err != nil {
		return nil, err
	}
	for i := range s.Slots {
		s.Slots[i].Features = nil
	}
	return s.encode(), nil
}
