package vw

import (
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// PersonalizerFeatures turns the contextFeatures of a Personalizer request, or
// an action's features, into those that a DSJSON log of the request gives. The
// objects' keys stand side by side, and keys that start with "_" are left out.
// An action's id is the same in both: the request's id is the log's _tag.
func PersonalizerFeatures(objects []map[string]any) (ballast.Features, error) {
	var b feature.Builder
	if err := addObjects(&b, objects); err != nil {
		return nil, err
	}
	return b.Set().Map(), nil
}

func addObjects(b *feature.Builder, objects []map[string]any) error {
	for _, object := range objects {
		for name, value := range withoutReserved(object) {
			if err := b.Add(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// withoutReserved returns a copy of object that has no key starting with "_",
// at any depth. Each word of "_text" becomes a feature.
func withoutReserved(object map[string]any) map[string]any {
	kept := make(map[string]any, len(object))
	for name, value := range object {
		if !strings.HasPrefix(name, "_") {
			kept[name] = valueWithoutReserved(value)
		}
	}
	text, _ := object["_text"].(string)
	for word := range strings.FieldsSeq(text) {
		if count, isNumber := kept[word].(float64); isNumber || kept[word] == nil {
			kept[word] = count + 1
		}
	}
	return kept
}

func valueWithoutReserved(value any) any {
	switch v := value.(type) {
	case map[string]any:
		return withoutReserved(v)
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = valueWithoutReserved(v[i])
		}
		return list
	}
	return value
}

// unwrap returns object, followed by the objects that Personalizer wrapped in
// an array under key, which it takes out.
func unwrap(object map[string]any, key string) []map[string]any {
	objects := []map[string]any{object}
	list, isList := object[key].([]any)
	for _, element := range list {
		inner, ok := element.(map[string]any)
		if !ok {
			return objects[:1]
		}
		objects = append(objects, inner)
	}
	if isList {
		delete(object, key)
	}
	return objects
}
