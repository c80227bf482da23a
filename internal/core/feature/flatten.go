package feature

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"
)

// Source is anything that can show itself as named values.
type Source interface {
	Map() map[string]any
}

// Flatten returns the features of source, which may be nil. The slice must not
// be changed, and is valid until the Builder's next use.
func (b *Builder) Flatten(source Source) ([]Item, error) {
	b.Reset()
	switch s := source.(type) {
	case nil:
		return nil, nil
	case *Set:
		b.size.Values = len(s.Items())
		return s.Items(), b.size.Check()
	}
	if err := b.object("", source.Map(), 1); err != nil {
		return nil, err
	}
	return b.Items(), nil
}

// Freeze returns the features of source as a Set that shares nothing mutable
// with it.
func (b *Builder) Freeze(source Source) (*Set, error) {
	if set, ok := source.(*Set); ok {
		return set, nil
	}
	items, err := b.Flatten(source)
	return newSet(items), err
}

// Add adds a value of any supported type under name.
func (b *Builder) Add(name string, value any) error { return b.value(name, value, 1) }

func (b *Builder) value(name string, value any, depth int) error {
	b.size.count(name)
	if err := b.size.Check(); err != nil {
		return err
	}
	switch v := value.(type) {
	case nil:
		return nil
	case float64:
		return b.number(name, v)
	case int:
		return b.number(name, float64(v))
	case string:
		b.category(name, v)
		return nil
	case time.Time:
		return b.number(name, Seconds(v))
	case time.Duration:
		b.hasDuration = true
		if b.nanoseconds {
			return b.number(name, float64(v))
		}
		return b.number(name, v.Seconds())
	case json.Number:
		number, err := v.Float64()
		if err != nil {
			return fmt.Errorf("feature %q: %w", name, err)
		}
		return b.number(name, number)
	case map[string]any:
		return b.object(name, v, depth+1)
	case Source:
		return b.object(name, v.Map(), depth+1)
	case []float64:
		for i, number := range v {
			if err := b.Number(b.position(name, i), number); err != nil {
				return err
			}
		}
		return nil
	}
	return b.reflected(name, reflect.ValueOf(value), depth)
}

func (b *Builder) object(parent string, values map[string]any, depth int) error {
	if depth > MaxDepth {
		return tooDeep(parent)
	}
	for name, value := range values {
		if parent != "" {
			name = join(b, parent, name)
		}
		if err := b.value(name, value, depth); err != nil {
			return err
		}
	}
	return nil
}

func (b *Builder) reflected(name string, v reflect.Value, depth int) error {
	switch kind := v.Kind(); {
	case isNumber(v):
		return b.number(name, v.Convert(reflect.TypeFor[float64]()).Float())
	case kind == reflect.String:
		b.category(name, v.String())
		return nil
	case kind == reflect.Bool:
		if !v.Bool() {
			return nil
		}
		return b.number(name, 1)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		// JSON would turn it into text, and so into another feature.
		return fmt.Errorf("feature %q is a slice of bytes: use a string or a slice of int", name)
	case kind == reflect.Slice, kind == reflect.Array:
		return b.array(name, v, depth+1)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return b.object(name, asMap(v), depth+1)
	}
	return fmt.Errorf("feature %q has type %s: use a number, string, boolean, time, slice or map", name, v.Type())
}

// array names numbers, booleans and inner arrays by position. Strings and
// objects have names of their own, and take none.
func (b *Builder) array(parent string, list reflect.Value, depth int) error {
	if depth > MaxDepth {
		return tooDeep(parent)
	}
	if list.Len() > MaxValues {
		return ErrTooMany
	}
	for i := range list.Len() {
		name, element := parent, list.Index(i).Interface()
		if isPositional(element) {
			name = b.position(parent, i)
		}
		if err := b.value(name, element, depth); err != nil {
			return err
		}
	}
	return nil
}

func (b *Builder) position(parent string, i int) string {
	var digits [20]byte
	return join(b, parent, strconv.AppendInt(digits[:0], int64(i), 10))
}

func isPositional(element any) bool {
	switch element.(type) {
	case json.Number:
		return true
	case Source:
		return false
	}
	kind := reflect.ValueOf(element).Kind()
	return kind != reflect.String && kind != reflect.Map
}

func isNumber(v reflect.Value) bool { return v.CanInt() || v.CanUint() || v.CanFloat() }

func tooDeep(name string) error {
	return fmt.Errorf("feature %q is nested more than %d deep", name, MaxDepth)
}
