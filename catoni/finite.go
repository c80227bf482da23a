package catoni

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// maxFunctions keeps a set's table of distances to 16 MiB.
const maxFunctions = 2048

// Function is one candidate for the mean reward of an action in a context. It
// sees features in one form, however they came: numbers as float64, and nested
// names flattened to "a.b". It must not change them.
type Function func(context ballast.Features, action ballast.Action) float64

// Finite returns the class of up to 2,048 functions. Every step over it is
// exact. With N functions left, a round costs O(N²), and a refit at most O(N²t)
// and usually O(Nt). To load a model, pass the same class to [LoadWithClass].
func Finite(functions ...Function) Class { return functionList{functions: slices.Clone(functions)} }

// Predictions returns the finite class whose functions are the names of an
// action's features: each feature is one model's prediction of the reward. Every
// action must carry the same names as the first one that is learned.
func Predictions() Class { return new(predictions) }

// finiteClass is the part of a Class that holds whenever a point lists the
// value of each function.
type finiteClass struct{}

func (finiteClass) Size(x []float64, _ float64) (bound, logCover float64) {
	return max(slices.Max(x), -slices.Min(x)), math.Log(float64(len(x)))
}

func (finiteClass) NewSet(lambda float64) Set { return &finiteSet{lambda: lambda} }

type functionList struct {
	finiteClass
	functions []Function
}

func (c functionList) check() error {
	if n := len(c.functions); n == 0 || n > maxFunctions {
		return fmt.Errorf("the class has %d functions: it must have from 1 to %d", n, maxFunctions)
	}
	if i := slices.IndexFunc(c.functions, func(f Function) bool { return f == nil }); i >= 0 {
		return fmt.Errorf("functions[%d] is nil", i)
	}
	return nil
}

func (c functionList) Point(context ballast.Context, action ballast.Action) ([]float64, error) {
	contextSet, contextErr := feature.Freeze(context)
	actionSet, actionErr := feature.Freeze(action.Features)
	if err := cmp.Or(contextErr, actionErr); err != nil {
		return nil, err
	}
	flat := contextSet.Map()
	action.Features = actionSet.Map()
	x := make([]float64, len(c.functions))
	for i, f := range c.functions {
		x[i] = f(flat, action)
		if !(math.Abs(x[i]) <= feature.MaxMagnitude) {
			return nil, fmt.Errorf("functions[%d] gave %v: it must be finite and at most %g in size", i, x[i], feature.MaxMagnitude)
		}
	}
	return x, nil
}

func (c functionList) fits(x []float64) bool { return len(x) == len(c.functions) }

type predictions struct {
	finiteClass
	names []string // in the order of their keys; empty until a sample is admitted
}

func (*predictions) fresh() featureClass { return new(predictions) }

func (c *predictions) Point(_ ballast.Context, action ballast.Action) ([]float64, error) {
	x, _, err := c.read(action)
	return x, err
}

func (c *predictions) admit(_ ballast.Context, action ballast.Action) ([]float64, error) {
	x, items, err := c.read(action)
	if err == nil && len(c.names) == 0 {
		for _, item := range items {
			c.names = append(c.names, item.Name)
		}
	}
	return x, err
}

func (c *predictions) read(action ballast.Action) ([]float64, []feature.Item, error) {
	set, err := feature.Freeze(action.Features)
	if err != nil {
		return nil, nil, err
	}
	items := set.Items()
	if len(items) == 0 || len(items) > maxFunctions {
		return nil, nil, fmt.Errorf("it has %d features: the finite class needs from 1 to %d, each a model's prediction of the reward", len(items), maxFunctions)
	}
	x := make([]float64, len(items))
	for i, item := range items {
		if item.Category != "" {
			return nil, nil, fmt.Errorf("feature %q is not a number: the finite class reads each feature as a model's prediction of the reward", item.Name)
		}
		x[i] = item.Value
	}
	return x, items, c.checkNames(items)
}

func (c *predictions) checkNames(items []feature.Item) error {
	if len(c.names) == 0 || slices.EqualFunc(items, c.names, func(item feature.Item, name string) bool { return item.Name == name }) {
		return nil
	}
	for _, item := range items {
		if !slices.Contains(c.names, item.Name) {
			return fmt.Errorf("feature %q is not one of the %d models that the first outcome named", item.Name, len(c.names))
		}
	}
	missing := 0
	for missing < len(items) && items[missing].Name == c.names[missing] {
		missing++
	}
	return fmt.Errorf("the prediction of model %q is missing", c.names[missing])
}

func (c *predictions) code(codec *modelfile.Codec) {
	modelfile.Slice(codec, &c.names, codec.String)
	codec.Require(len(c.names) <= maxFunctions, "number of models")
	for i := 1; i < len(c.names); i++ {
		codec.Require(feature.Hash(c.names[i-1]) < feature.Hash(c.names[i]), "order of models")
	}
}

func (c *predictions) fits(x []float64) bool { return len(x) > 0 && len(x) == len(c.names) }
