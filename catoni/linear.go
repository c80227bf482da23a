package catoni

import (
	"math"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/internal/modelfile"
)

// Linear returns the class of functions ⟨θ, φ⟩ with ‖θ‖ ≤ ball. φ holds an
// action's id and features, and their products with the context, as in package
// linear; past 256 terms, new ones are hashed onto the old. Nothing is rescaled.
//
// The eluder coefficient has a closed form. The estimate comes from a local
// search, and the confidence set is that of the latest refit alone.
func Linear(ball float64) Class { return &linearClass{ball: ball} }

type linearClass struct {
	ball        float64
	coordinates design.Coordinates
}

func (c *linearClass) fresh() featureClass { return &linearClass{ball: c.ball} }

func (c *linearClass) Point(context ballast.Context, action ballast.Action) ([]float64, error) {
	d, err := design.New(&c.coordinates, context)
	if err != nil {
		return nil, err
	}
	return d.Vector(action.ID, action.Features)
}

func (c *linearClass) admit(context ballast.Context, action ballast.Action) ([]float64, error) {
	d, err := design.New(&c.coordinates, context)
	if err != nil {
		return nil, err
	}
	x, err := d.Vector(action.ID, action.Features)
	if err == nil {
		d.Admit()
	}
	return x, err
}

// Size uses the usual bound on a ball's covering number, (1 + 2/resolution)ᵈ.
func (c *linearClass) Size(x []float64, resolution float64) (bound, logCover float64) {
	return c.ball * linalg.Norm(x), float64(len(x)) * math.Log1p(2/resolution)
}

func (c *linearClass) NewSet(lambda float64) Set { return newLinearSet(c.ball, lambda) }

func (c *linearClass) code(codec *modelfile.Codec) {
	codec.Float(&c.ball)
	c.coordinates.Code(codec)
}

func (c *linearClass) fits(x []float64) bool { return len(x) <= c.coordinates.Len() }
