package effects

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// Code writes or reads the layer.
func (l *Layer) Code(c *modelfile.Codec) {
	c.Bool(&l.retired)
	modelfile.Slice(c, &l.ids, c.String)
	modelfile.Slice(c, &l.warmup, func(s *sample) {
		modelfile.Slice(c, &s.keys, c.Uint64)
		c.Floats(&s.values)
		c.Float(&s.reward)
		tag := uint64(s.tag)
		c.Uint64(&tag)
		s.tag = int64(tag)
		c.Require(len(s.keys) == len(s.values) && areBounded(s.reward) && areBounded(s.values...), "warm-up of the effects")
	})
	b := &l.basis
	c.Float(&b.origin, &b.unit, &b.noise, &l.weight, &l.squares, &l.revised, &l.doubt, &l.above, &l.below, &l.largest[0], &l.largest[1], &l.largest[2])
	modelfile.Slice(c, &b.features, func(s *scale) {
		c.Uint64(&s.key)
		c.Floats(&s.quantiles)
		c.Require((len(s.quantiles) == 0 || len(s.quantiles) == knots) && areBounded(s.quantiles...), "scale of the effects")
	})
	c.Int(&l.events)
	c.Int(&l.fitted)
	for i := range l.bins {
		bin := &l.bins[i]
		c.Float(&bin.count, &bin.squares)
		c.Require(bin.count >= 0 && bin.squares >= 0, "noise of the effects")
	}
	width := l.width()
	c.Floats(&l.usual)
	modelfile.Slice(c, &l.sums, func(s *sums) {
		c.Floats(&s.gram)
		c.Floats(&s.moments)
		c.Require(len(s.gram) == width*width && len(s.moments) == width, "sums of the effects")
	})
	modelfile.Slice(c, &l.coefficients, func(own *[]float64) {
		c.Floats(own)
		c.Require(len(*own) == width && areBounded(*own...), "effects")
	})
	started := len(l.sums) == len(l.ids) && len(l.usual) == width && areBounded(l.usual...) && l.events >= 0 && len(l.ids) > 1 && len(b.features) > 0 && b.unit != 0 && b.noise > 0 && areBounded(b.origin, b.unit)
	c.Require(len(l.ids) <= MaxActions && len(b.features) <= maxFeatures && len(l.warmup) < warmupEvents &&
		(len(l.sums) == 0 || started) && (len(l.coefficients) == 0 || len(l.coefficients) == len(l.sums)), "effects")
}

func areBounded(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.Abs(v) > 1e120 })
}
