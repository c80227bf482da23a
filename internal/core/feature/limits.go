package feature

import (
	"errors"
	"fmt"
)

// Limits on what values may expand to. Every member of an object and element of
// an array counts, under its full name, whether or not it gives a feature.
const (
	MaxValues         = 200_000 // in a context, or in one action
	MaxNameBytes      = 16 << 20
	MaxOfferValues    = 600_000 // in all the actions of a decision
	MaxOfferNameBytes = 32 << 20
)

// ErrTooMany is the error for more than MaxValues.
var ErrTooMany = fmt.Errorf("there are more features than the limit of %d, counting each element of an array", MaxValues)

// ErrTooManyOffered is the error for more than MaxOfferValues.
var ErrTooManyOffered = fmt.Errorf("the actions have more features in all than the limit of %d, counting each element of an array", MaxOfferValues)

var (
	errLongNames = errors.New("the features' names are longer in all than the limit of 16 MiB: " +
		"each element of an array or object repeats the name above it, so shorten that")
	errLongOfferedNames = errors.New("the names of the actions' features are longer in all than the limit of 32 MiB")
)

// Size is how much some values expand to.
type Size struct {
	Values    int
	NameBytes int
}

func (s *Size) count(name string) {
	s.Values++
	s.NameBytes += len(name)
}

// Check reports which limit on a context, or on one action, has been passed.
func (s Size) Check() error {
	switch {
	case s.Values > MaxValues:
		return ErrTooMany
	case s.NameBytes > MaxNameBytes:
		return errLongNames
	}
	return nil
}

// AddAction adds to the size of an offer, and reports which limit that has passed.
func (s *Size) AddAction(action Size) error {
	s.Values += action.Values
	s.NameBytes += action.NameBytes
	switch {
	case s.Values > MaxOfferValues:
		return ErrTooManyOffered
	case s.NameBytes > MaxOfferNameBytes:
		return errLongOfferedNames
	}
	return nil
}

// MeasureJSON returns about what JSON would expand to, and how many objects it
// holds, in one pass that does not allocate. Its count of values is exact for
// valid JSON that repeats no key.
func MeasureJSON(data []byte) (size Size, objects int) {
	const positionBytes = 4
	var outer [4 * MaxDepth]int // the lengths of the enclosing names
	depth, parent, name, text := 0, 0, 0, 0
	opened := false // no element has followed the last bracket
	for i := 0; i < len(data); i++ {
		c := data[i]
		if c <= ' ' {
			continue
		}
		if opened && c != ']' && c != '}' || c == ',' {
			size.Values++
			size.NameBytes += parent
			name = parent + positionBytes
		}
		opened = false
		switch c {
		case '"':
			start := i
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			text = i - start
		case ':':
			size.NameBytes += text
			name = parent + text
		case '{', '[':
			if c == '{' {
				objects++
			}
			outer[min(depth, len(outer)-1)] = parent
			depth, parent, opened = depth+1, name, true
		case '}', ']':
			depth = max(depth-1, 0)
			parent = outer[min(depth, len(outer)-1)]
		}
	}
	return size, objects
}
