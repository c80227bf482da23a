package catoni

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/centre"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
	"github.com/ballast-bandits/ballast/internal/maths/scale"
)

// The kinds of class, as a model file names them.
const (
	ownKind         = "own"
	predictionsKind = "predictions"
	linearKind      = "linear"
	kernelKind      = "kernel"
	logisticKind    = "logistic"
	logLinearKind   = "log-linear"
)

func kindOf(class Class) string {
	switch c := class.(type) {
	case *predictions:
		return predictionsKind
	case *linearClass:
		return c.kind
	}
	return ownKind
}

// Save writes the settings and every outcome's point, reward and variance.
func (p *Policy) Save(w io.Writer) error {
	return policy.Save(w, &p.mu, p.algorithm, p.options.Minimize, func(c *modelfile.Codec) {
		kind := kindOf(p.classes[0])
		c.String(&kind)
		p.code(c)
	})
}

// Load reads a policy over any class but those of [LoadWithClass]. It learns the outcomes
// again, which takes as long as it did the first time.
func Load(r io.Reader) (*Policy, error) { return LoadWithClass(r, nil) }

// LoadWithClass is [Load] for a class that is code, and so not in the file:
// [Finite], [Differentiable] or one of your own.
// It must be the class that the policy was made with.
func LoadWithClass(r io.Reader, class Class) (*Policy, error) {
	file, err := modelfile.Read(r)
	if err != nil {
		return nil, err
	}
	if err := checkClass(class); class != nil && err != nil {
		return nil, err
	}
	p := &Policy{algorithm: Algorithm(file.Policy), options: Options{Minimize: file.Minimize}}
	var mismatch error
	var measured bool // the file holds the gauge and the size
	err = file.Decode(func(c *modelfile.Codec) {
		var kind string
		measured = c.Version() > 1
		c.String(&kind)
		p.classes = []Class{map[string]Class{
			ownKind: class, predictionsKind: Predictions(), linearKind: Linear(0),
			kernelKind: Kernel(KernelOptions{}), logisticKind: Logistic(), logLinearKind: LogLinear(),
		}[kind]}
		if kind == ownKind && (class == nil || kindOf(class) != ownKind) {
			mismatch = errors.New("the model's function class is Go code: pass it to catoni.LoadWithClass")
		} else if kind != ownKind && class != nil {
			mismatch = errors.New("the model holds its own function class: use catoni.Load")
		}
		if c.Require(p.classes[0] != nil && mismatch == nil, "function class") {
			p.code(c)
		}
	})
	if err := cmp.Or(mismatch, err); err != nil {
		return nil, err
	}
	for _, s := range p.history {
		if class, ok := p.classes[s.block].(interface{ fits([]float64) bool }); ok && !class.fits(s.point) {
			return nil, fmt.Errorf("%w, or made with another class: a point has %d values", modelfile.ErrDamaged, len(s.point))
		}
		p.kept += design.SampleBytes(s.point)
		if measured {
			continue
		}
		p.gauge.AddReward(s.reward)
		p.size.grow(p.sizeAt(s))
	}
	if len(p.history) > 0 {
		p.relearn()
	}
	return p, nil
}

func (p *Policy) code(c *modelfile.Codec) {
	p.options.code(c)
	p.codeFormat(c)
	design.CodeScaler(c, &p.scaler)
	if c.Reading() {
		p.clearHistory()
	}
	if c.Version() > 1 {
		p.layout.Code(c)
		p.gauge.Code(c)
		p.size.code(c)
	}
	if p.layout.Centred && c.Require(isCentred(p.classes[0]), "shared fit") {
		if c.Reading() {
			p.shared = centre.New(p.format)
		}
		p.shared.Code(c, p.layout.Len())
	}
	if p.scaler != nil {
		modelfile.Slice(c, &p.noises, func(noise *scale.Noise) { noise.Code(c) })
	}
	for block := range p.layout.Len() {
		if block == len(p.classes) {
			p.classes = append(p.classes, ownCopy(p.classes[0]))
		}
		if features, ok := p.classes[block].(featureClass); ok {
			features.code(c)
		}
		c.Require(cmp.Or(p.options.check(p.algorithm), checkClass(p.classes[block])) == nil, "settings")
	}
	_, linear := p.classes[0].(*linearClass)
	c.Require((linear || !p.layout.Split && p.layout.Len() == 1 && p.scaler == nil) && len(p.noises) <= len(p.classes), "blocks")
	p.stream.Code(c)
	p.rules.Code(c)
	modelfile.Slice(c, &p.history, func(s *sample) {
		c.Floats(&s.point)
		c.Float(&s.reward, &s.variance, &s.count)
		if c.Version() > 1 {
			c.Int(&s.block)
		}
		c.Require(linalg.Finite(s.point) && math.Abs(s.reward) <= feature.MaxMagnitude && s.block >= 0 && s.block < len(p.classes) &&
			(s.variance >= 0 || s.variance == unstated) && s.count > 0 && s.count <= math.MaxFloat64, "outcome")
	})
}

// codeFormat also reads format 2's mark of a policy that was started in format 1.
func (p *Policy) codeFormat(c *modelfile.Codec) {
	policy.CodeFormat(c, &p.format)
	if c.Version() == 2 {
		var older bool
		c.Bool(&older)
		if older {
			p.format = 1
		}
	}
}

// code leaves Minimize to the file's header.
func (o *Options) code(c *modelfile.Codec) {
	c.Int(&o.Horizon)
	c.Uint64(&o.Seed)
	c.Bool(&o.Theory)
	c.Bool(&o.LeastSquares)
	if c.Reading() {
		o.Params = map[Param]float64{}
	}
	names := o.paramNames()
	modelfile.Slice(c, &names, func(name *Param) {
		c.String((*string)(name))
		value := o.Params[*name]
		c.Float(&value)
		if c.Reading() {
			o.Params[*name] = value
		}
	})
}
