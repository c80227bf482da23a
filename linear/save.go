package linear

import (
	"cmp"
	"io"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/centre"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
	"github.com/ballast-bandits/ballast/internal/maths/scale"
	"github.com/ballast-bandits/ballast/internal/maths/setting"
)

// Save writes the whole state.
func (p *Policy) Save(w io.Writer) error {
	return policy.Save(w, &p.mu, p.given.Algorithm, p.given.Minimize, p.code)
}

// Load reads what Save wrote.
func Load(r io.Reader) (*Policy, error) {
	file, err := policy.Open(r, algorithms)
	if err != nil {
		return nil, err
	}
	p := &Policy{given: Options{Algorithm: Algorithm(file.Policy), Minimize: file.Minimize}}
	if err := file.Decode(p.code); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Policy) code(c *modelfile.Codec) {
	o := &p.given
	o.code(c)
	policy.CodeFormat(c, &p.format)
	design.CodeScaler(c, &p.scaler)
	if c.Version() == 1 { // it measured nothing, and had one block
		o.Ball = cmp.Or(o.Ball, 1)
		if o.isWeighted() && o.Sigma == 0 {
			o.Variance = cmp.Or(o.Variance, 1)
		}
	}
	if c.Reading() {
		if !c.Require(p.start() == nil, "settings") {
			return
		}
		p.blocks, p.gauge, p.unit = []block{p.newBlock()}, scale.NewGauge(p.format), 1
	}
	// H was built on this λ, whatever a later release takes as the default.
	c.Float(&p.blank.options.Ridge)
	p.stream.Code(c)
	p.rules.Code(c)
	if c.Version() > 1 {
		p.layout.Code(c)
		p.gauge.Code(c)
		c.Float(&p.unit)
	}
	if p.layout.Centred {
		if c.Reading() {
			p.shared = centre.New(p.format)
		}
		p.shared.Code(c, p.layout.Len())
	}
	if !c.Require(p.blank.options.Ridge > 0 && p.unit >= setting.Smallest && p.unit <= setting.Largest, "unit") {
		return
	}
	for i := range p.layout.Len() {
		if c.Reading() {
			p.blocks = append(p.blocks[:i], p.newBlock())
		}
		b := &p.blocks[i]
		b.model.code(c)
		b.coordinates.Code(c)
		if p.scaler != nil {
			b.noise.Code(c)
		}
		c.Require(b.coordinates.Len() == len(b.model.theta), "coordinates")
	}
}
