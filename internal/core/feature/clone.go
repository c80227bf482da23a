package feature

import (
	"reflect"
	"time"
)

// Clone returns a deep copy of values that have passed Check. Nested maps
// become map[string]any, and times their seconds, which JSON leaves as they are.
func Clone(values map[string]any) map[string]any {
	copied := make(map[string]any, len(values))
	for name, value := range values {
		copied[name] = cloneValue(value)
	}
	return copied
}

func cloneValue(value any) any {
	switch v := value.(type) {
	case Source:
		return Clone(v.Map())
	case time.Time:
		return Seconds(v)
	case time.Duration:
		return v.Seconds()
	}
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Map:
		return Clone(asMap(v))
	case reflect.Slice, reflect.Array:
		if zero := reflect.Zero(v.Type().Elem()); v.Kind() == reflect.Slice && zero.Type() != reflect.TypeFor[time.Duration]() && (isNumber(zero) || zero.Kind() == reflect.String) {
			return reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v).Interface()
		}
		list := make([]any, v.Len())
		for i := range list {
			list[i] = cloneValue(v.Index(i).Interface())
		}
		return list
	default:
		return value
	}
}

// asMap returns a shallow copy of any map with string keys.
func asMap(v reflect.Value) map[string]any {
	values := make(map[string]any, v.Len())
	for key, value := range v.Seq2() {
		values[key.String()] = value.Interface()
	}
	return values
}
