package catoni

import (
	"cmp"
	"math"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
)

// Linear returns the class of functions ⟨θ, φ⟩ with ‖θ‖ ≤ ball. φ holds an
// action's id and features, and their products with the context, as in package
// linear; past 256 terms, new ones are hashed onto the old. With a ball of 0 a
// policy scales the features and measures θ's size from the rewards, or takes 1
// under the theory's constants. A stated ball is in the features' own units.
//
// The eluder coefficient has a closed form. The estimate comes from a local
// search, and the confidence set is that of the latest refit alone.
func Linear(ball float64) Class { return &linearClass{kind: linearKind, ball: ball} }

// Logistic returns the generalised linear class 1/(1 + exp(−⟨θ, φ⟩)), for
// rewards from 0 to 1; it refuses others. φ is that of [Linear].
func Logistic() Class { return &linearClass{kind: logisticKind} }

// LogLinear returns the generalised linear class u·exp⟨θ, φ⟩, for mean rewards
// that all have one sign and whose causes multiply. φ is that of [Linear], and u
// has the measured size of the rewards and the sign of most of them.
func LogLinear() Class { return &linearClass{kind: logLinearKind} }

// linearClass is a class of functions of ⟨θ, x⟩.
type linearClass struct {
	kind        string
	ball        float64 // 0 if it is not stated
	inOwnUnits  bool    // a bandwidth is stated, so a new policy must not scale the features
	kernel      fourier
	coordinates design.Coordinates
}

func (c *linearClass) fresh() featureClass {
	return &linearClass{kind: c.kind, ball: c.ball, inOwnUnits: c.inOwnUnits, kernel: c.kernel}
}

func (c *linearClass) check() error {
	if c.ball != 0 {
		if err := checkPositive("ball", c.ball); err != nil {
			return err
		}
	}
	if c.kind == kernelKind {
		return c.kernel.check()
	}
	return nil
}

func (c *linearClass) Point(context ballast.Context, action ballast.Action) ([]float64, error) {
	return c.read(context, action, false)
}

func (c *linearClass) admit(context ballast.Context, action ballast.Action) ([]float64, error) {
	return c.read(context, action, true)
}

func (c *linearClass) read(context ballast.Context, action ballast.Action, admit bool) ([]float64, error) {
	contextItems, contextErr := policy.Items(context)
	features, actionErr := policy.Items(action.Features)
	if err := cmp.Or(contextErr, actionErr); err != nil {
		return nil, err
	}
	return c.vector(design.New(nil, contextItems), action.ID, features, admit), nil
}

// vector is read for features that have been flattened.
func (c *linearClass) vector(d design.Design, id string, features []feature.Item, admit bool) []float64 {
	if c.kind == kernelKind {
		return c.kernel.point(d, id, features)
	}
	x, keep := d.Vector(&c.coordinates, id, features)
	if admit {
		keep()
	}
	return x
}

// Size uses the usual bound on a ball's covering number, (1 + 2/resolution)ᵈ.
// Without a ball, the bound is in the rewards' unit.
func (c *linearClass) Size(x []float64, resolution float64) (bound, logCover float64) {
	bound = 1
	if c.ball != 0 {
		bound = c.ball * linalg.Norm(x)
	}
	return bound, logBallCover(len(x), resolution)
}

func logBallCover(dimension int, resolution float64) float64 {
	return float64(dimension) * math.Log1p(2/resolution)
}

// terms returns the d of the practical constants.
func (c *linearClass) terms(x []float64) int {
	if c.kind == kernelKind {
		return min(len(x), kernelTerms)
	}
	return design.Terms(x)
}

func (c *linearClass) NewSet(lambda float64) Set { return c.newSet(lambda, 1) }

// room is the ball of a class that states none, in expected sizes of one
// coefficient. It is there only to keep the search finite.
const room = 64

// newSet is NewSet for rewards of the size and sign of unit.
func (c *linearClass) newSet(lambda, unit float64) Set {
	switch {
	case c.ball != 0:
		return newLinearSet(c.ball, lambda)
	case c.kind == logisticKind:
		return newSmoothSet(link(logistic), 2, 2*room, lambda)
	case c.kind == logLinearKind:
		return newSmoothSet(exponential(unit), 1, room, lambda)
	}
	return newSmoothSet(link(nil), math.Abs(unit), room*math.Abs(unit), lambda)
}

func (c *linearClass) code(codec *modelfile.Codec) {
	codec.Float(&c.ball)
	if c.kind == kernelKind {
		codec.Float(&c.kernel.bandwidth)
		codec.Int(&c.kernel.frequencies)
	}
	c.coordinates.Code(codec)
}

func (c *linearClass) fits(x []float64) bool {
	if c.kind == kernelKind {
		return len(x) == c.kernel.dimension()
	}
	return len(x) <= c.coordinates.Len()
}
