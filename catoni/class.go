package catoni

import (
	"errors"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// Class is a set of functions, one of which is the mean reward, in the rewards'
// own units and sign. [Finite], [Predictions], [Linear], [Kernel], [Logistic],
// [LogLinear] and [Differentiable] return the built-in ones. Its methods must be deterministic and safe for concurrent use.
type Class interface {
	// Point returns x, all that the functions need to know of an action in a
	// context. The caller keeps the slice, and saves it with the model. An
	// outcome's context is flattened, as [ballast.Context] describes.
	Point(context ballast.Context, action ballast.Action) ([]float64, error)
	// Size returns a bound on |f(x)|, and the logarithm of the number of
	// functions that it takes to match every other, on points like x, to within
	// resolution times that bound.
	Size(x []float64, resolution float64) (bound, logCover float64)
	// NewSet returns the whole class, with no samples. lambda is the λ of the
	// eluder coefficient.
	NewSet(lambda float64) Set
}

// Set is a confidence set: the functions of a [Class] that lie near an estimate
// in the squared distance V(f, g) = Σ weightᵢ·(f(xᵢ) − g(xᵢ))². Add and Fit are
// called alone; the other methods may be called concurrently.
type Set interface {
	// Add adds a sample to V.
	Add(x []float64, weight float64)
	// Coefficient returns the greatest |f(x) − g(x)| / √(V(f, g) + λ) over pairs
	// in the set, or in the whole class.
	Coefficient(x []float64, wholeClass bool) float64
	// Estimate returns the estimate's value at x, or a guess before any Fit.
	Estimate(x []float64) float64
	// Extreme returns the greatest sign·f(x) over the set. sign is 1 or −1.
	Extreme(x []float64, sign float64) float64
	// Fit solves the problem for a new estimate, and centres the set on it. It
	// returns the estimate's worst loss.
	Fit(problem *Problem) float64
}

// featureClass is a class that gives features their places in a point as it
// meets them. Each user of one works on a copy of its own.
type featureClass interface {
	Class
	fresh() featureClass
	// admit is Point for a sample, and remembers the places.
	admit(context ballast.Context, action ballast.Action) ([]float64, error)
	code(c *modelfile.Codec)
}

// parametricClass is a class of the functions of a vector θ.
type parametricClass interface {
	// terms returns how many of θ's coordinates the value at x rests on.
	terms(x []float64) int
}

// measuresUnit reports whether a class leaves the size of its functions to the
// rewards.
func measuresUnit(class Class) bool {
	c, ok := class.(*linearClass)
	return ok && c.ball == 0
}

// hasBall reports whether a class is a ball of stated size.
func hasBall(class Class) bool {
	c, ok := class.(*linearClass)
	return ok && c.ball != 0
}

// isCentred reports whether a class's blocks can learn the rewards less a linear
// fit that they share.
func isCentred(class Class) bool { return kindOf(class) == linearKind && measuresUnit(class) }

// isSmooth reports whether a class's sets are smoothSets.
func isSmooth(class Class) bool {
	_, ok := class.(*familyClass)
	return ok || measuresUnit(class)
}

func ownCopy(class Class) Class {
	if features, ok := class.(featureClass); ok {
		return features.fresh()
	}
	return class
}

func admit(class Class, context ballast.Context, action ballast.Action) ([]float64, error) {
	if features, ok := class.(featureClass); ok {
		return features.admit(context, action)
	}
	return point(class, context, action)
}

func point(class Class, context ballast.Context, action ballast.Action) ([]float64, error) {
	x, err := class.Point(context, action)
	if err == nil && !linalg.Finite(x) {
		return nil, errors.New("the class gave a point that is not finite")
	}
	return x, err
}

// checkClass reports what is wrong with the arguments of a built-in class.
func checkClass(class Class) error {
	switch c := class.(type) {
	case nil:
		return errors.New("there is no function class: use one such as Finite, Predictions or Linear")
	case functionList:
		return c.check()
	case *linearClass:
		return c.check()
	case *familyClass:
		return c.check()
	}
	return nil
}
