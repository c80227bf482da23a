package form

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
)

// Offer is a context and the actions to choose among. The database keeps the
// caller's JSON, and both deciding and learning read it here, so they see the
// same features.
type Offer struct {
	Context *feature.Set
	Actions []ballast.Action
}

// ParseContext reads a context, which may be empty.
func ParseContext(data []byte) (*feature.Set, error) {
	if holdsMore(data, feature.MaxValues) {
		return nil, fmt.Errorf("context: %w", feature.ErrTooMany)
	}
	if set, err := freezeFlat(data); err == nil {
		return set, nil
	}
	values, err := contextValues(data)
	if err != nil {
		return nil, err
	}
	set, err := feature.Freeze(values)
	if err != nil {
		return nil, fmt.Errorf("context: %w", err)
	}
	return set, nil
}

var errNotFlat = errors.New("not a small object of numbers and strings")

// freezeFlat reads the usual context without building a map, which would cost
// more than scoring it. It gives up on any other, and on a repeated key.
func freezeFlat(data []byte) (*feature.Set, error) {
	return feature.Collect(func(b *feature.Builder) error {
		var s jsonscan.Scanner
		names := make([]string, 0, 64)
		s.Reset(data)
		s.Object(func(key []byte) {
			name := b.Join("", key)
			switch c := s.Peek(); {
			case len(names) == cap(names), slices.Contains(names, name), c != '"' && c != '-' && c-'0' > 9:
				s.Fail(errNotFlat)
				return
			case c == '"':
				b.Category(name, string(s.Text()))
			default:
				s.Fail(b.Number(name, s.Number()))
			}
			names = append(names, name)
		})
		return s.End()
	})
}

// holdsMore reports whether JSON has more values than a limit, without parsing it.
func holdsMore(data []byte, limit int) bool {
	if len(data) <= limit {
		return false
	}
	size, _ := feature.MeasureJSON(data)
	return size.Values > limit
}

func contextValues(data []byte) (ballast.Features, error) {
	if len(data) == 0 {
		return nil, nil
	}
	value, err := logs.ParseValue(data)
	if err != nil {
		return nil, fmt.Errorf("context: %w", err)
	}
	values, ok := value.(map[string]any)
	if !ok && value != nil {
		return nil, errors.New(`context must be an object, such as {"country":"DE"}`)
	}
	return values, nil
}

// ErrNoActions refuses what is not a list of actions.
var ErrNoActions = errors.New(`actions must be a list, such as [{"id":"a"},{"id":"b"}]`)

// ListsNone reports whether actions are left out, or null.
func ListsNone(actions []byte) bool { return len(actions) == 0 || string(actions) == "null" }

func parseActions(data []byte) ([]ballast.Action, error) {
	if len(data) == 0 {
		return nil, ErrNoActions
	}
	value, err := logs.ParseValue(data)
	if err != nil {
		return nil, fmt.Errorf("actions: %w", err)
	}
	elements, ok := value.([]any)
	if !ok {
		return nil, ErrNoActions
	}
	actions := make([]ballast.Action, len(elements))
	for i, element := range elements {
		if actions[i], err = actionOf(element); err != nil {
			return nil, fmt.Errorf("actions[%d]: %w", i, err)
		}
	}
	return actions, nil
}

// actionOf reads an object, or a plain id.
func actionOf(element any) (action ballast.Action, err error) {
	if id, ok := element.(string); ok {
		return ballast.Action{ID: id}, nil
	}
	members, ok := element.(map[string]any)
	if !ok {
		return action, errors.New(`it must be an id in quotes, or an object with "id", "features" or both`)
	}
	for key, value := range members {
		switch key {
		case "id":
			action.ID, ok = value.(string)
			if !ok && value != nil {
				return action, errors.New("id must be a string")
			}
		case "features":
			action.Features, ok = value.(map[string]any)
			if !ok && value != nil {
				return action, errors.New("features must be an object")
			}
		default:
			return action, fmt.Errorf(`unknown field %.100q: features go under "features"`, key)
		}
	}
	return action, nil
}

// sameActions reports whether two lists are equal, features included.
func sameActions(x, y []ballast.Action) bool {
	return slices.EqualFunc(x, y, func(a, b ballast.Action) bool {
		return a.ID == b.ID && (len(a.Features)+len(b.Features) == 0 || reflect.DeepEqual(a.Features, b.Features))
	})
}

// isAction reports whether two actions are the same one: by id, or if they have
// none, by their features.
func isAction(x, y ballast.Action) bool {
	return x.ID == y.ID && (x.ID != "" || reflect.DeepEqual(x.Features, y.Features))
}

// actionKey is equal for actions that isAction takes for the same.
func actionKey(a ballast.Action) string {
	if a.ID != "" {
		return a.ID
	}
	return fmt.Sprintf("\xff%#v", a.Features) // fmt sorts a map's keys, and no id has this byte
}
