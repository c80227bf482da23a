package jsonscan

// ParseValue reads JSON into the types that encoding/json would give an any.
// It is for text that is known to be valid JSON, and
// refuses nesting that no feature may have.
func ParseValue(data []byte) (any, error) {
	s := Scanner{data: data}
	value := s.Value()
	return value, s.End()
}
