// Package setting names and checks the numbers in the options of a family of
// algorithms, each of which uses only some of them.
package setting

import (
	"fmt"
	"slices"
)

// A number that is set lies between these, so that its powers stay finite.
const (
	Smallest = 1e-30
	Largest  = 1e30
)

// Number is an option, of which zero means the default.
type Number[Algorithm ~string] struct {
	Name  string
	Value *float64
	Users []Algorithm
}

// Of returns the option with this name, which only users take.
func Of[Algorithm ~string](name string, value *float64, users []Algorithm) Number[Algorithm] {
	return Number[Algorithm]{name, value, users}
}

// Check refuses an algorithm that is not known, and a number that is out of
// range or that the algorithm would ignore.
func Check[Algorithm ~string](algorithm Algorithm, known []Algorithm, numbers []Number[Algorithm]) error {
	if !slices.Contains(known, algorithm) {
		return fmt.Errorf("unknown algorithm %q: use one of %v", algorithm, known)
	}
	for _, n := range numbers {
		switch value := *n.Value; {
		case value == 0:
		case !slices.Contains(n.Users, algorithm):
			return fmt.Errorf("%s does not use %s", algorithm, n.Name)
		case !(value >= Smallest && value <= Largest):
			return fmt.Errorf("%s is %v: it must be from %g to %g", n.Name, value, Smallest, Largest)
		}
	}
	return nil
}
