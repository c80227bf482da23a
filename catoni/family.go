package catoni

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// Family is a function f(θ, x) of parameters θ, with its gradient. Its methods
// must be deterministic and safe for concurrent use.
type Family interface {
	// Point is [Class.Point].
	Point(context ballast.Context, action ballast.Action) ([]float64, error)
	// Value returns f(θ, x). Unless gradient is nil it also fills that, which
	// comes as zeros, with the derivatives by θ. It must not change theta or x.
	Value(theta, x, gradient []float64) float64
}

// Differentiable returns the class of the family's functions whose θ is within
// ball of start, for up to 256 parameters. The estimate comes from a local
// search, and the confidence set and the eluder coefficient from the gradients
// at the estimate. To load a model, pass the same class to [LoadWithClass].
func Differentiable(family Family, start []float64, ball float64) Class {
	return &familyClass{family, slices.Clone(start), ball}
}

// familyClass is a Class and a model, whose θ is the offset from start.
type familyClass struct {
	family Family
	start  []float64
	ball   float64
}

func (c *familyClass) check() error {
	switch n := len(c.start); {
	case c.family == nil:
		return errors.New("the family is nil")
	case n == 0 || n > design.MaxDimension:
		return fmt.Errorf("the start has %d parameters: it must have from 1 to %d", n, design.MaxDimension)
	case !linalg.Finite(c.start):
		return errors.New("the start is not finite")
	}
	return checkPositive("ball", c.ball)
}

func (c *familyClass) Point(context ballast.Context, action ballast.Action) ([]float64, error) {
	x, err := c.family.Point(context, action)
	if err != nil {
		return nil, err
	}
	if value, gradient := c.tangent(nil, x); !linalg.Finite(append(gradient, value)) {
		return nil, errors.New("the family's value or gradient at the start is not finite")
	}
	return x, nil
}

func (c *familyClass) Size(x []float64, resolution float64) (bound, logCover float64) {
	value, gradient := c.tangent(nil, x)
	return math.Abs(value) + c.ball*linalg.Norm(gradient), logBallCover(len(c.start), resolution)
}

func (c *familyClass) terms([]float64) int { return len(c.start) }

func (c *familyClass) NewSet(lambda float64) Set { return newSmoothSet(c, c.ball, c.ball, lambda) }

func (c *familyClass) parameters(offset []float64) []float64 {
	theta := slices.Clone(c.start)
	linalg.AddScaled(theta, 1, offset)
	return theta
}

func (c *familyClass) tangent(offset, x []float64) (float64, []float64) {
	gradient := make([]float64, len(c.start))
	return c.family.Value(c.parameters(offset), x, gradient), gradient
}

func (c *familyClass) on(points [][]float64) surface { return familySurface{c, points} }

type familySurface struct {
	*familyClass
	points [][]float64
}

func (s familySurface) values(offset []float64) []float64 {
	theta, values := s.parameters(offset), make([]float64, len(s.points))
	for i, x := range s.points {
		values[i] = s.family.Value(theta, x, nil)
	}
	return values
}

func (s familySurface) gradient(offset, slopes []float64) []float64 {
	theta, sum, gradient := s.parameters(offset), make([]float64, len(offset)), make([]float64, len(offset))
	for i, x := range s.points {
		clear(gradient)
		s.family.Value(theta, x, gradient)
		linalg.AddScaled(sum, slopes[i], gradient)
	}
	return sum
}
