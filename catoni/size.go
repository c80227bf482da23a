package catoni

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/scale"
)

// size is what the constants need to know of a problem.
type size struct {
	bound, reach, logCover float64 // L_f, R and log N
	terms                  float64 // the d of a parametric class's practical radius
	// unit is the size of the rewards, with the sign of most of them, and noise the
	// deviation of those that come with no variance. Each is 0 unless it is needed.
	unit, noise float64
}

// sizeAt returns the size that one sample shows, or that the options state.
func (p *Policy) sizeAt(s sample) size {
	o := &p.options
	next := size{reach: o.param(NoiseRange, math.Abs(s.reward))}
	// The proofs need a cover so fine that its error vanishes from every bound.
	// Practice needs one only as fine as makes the radius grow like √dimension.
	resolution := 8.0
	if o.Theory {
		resolution = max(math.Pow(max(1, next.reach), -4)*math.Pow(float64(o.Horizon), -10), 1e-300)
	}
	bound, logCover := p.classes[0].Size(s.point, resolution)
	if class, ok := p.classes[0].(parametricClass); ok && !o.Theory && p.format > 1 {
		terms := class.terms(s.point)
		next.terms, logCover = float64(terms), logBallCover(terms, resolution)
	}
	if measuresUnit(p.classes[0]) {
		bound = 0 // the unit takes its place
	}
	next.bound, next.logCover = o.param(ValueBound, min(max(bound, minSetting), 1e110)), o.param(LogCover, logCover)
	next.reach = max(next.reach, next.bound)
	return next
}

// grow takes in the size of another sample. It reports a change only once some
// part has doubled, because a change means learning everything again.
func (s *size) grow(next size) bool {
	if next.bound <= 2*s.bound && next.reach <= 2*s.reach && next.logCover <= 2*s.logCover && next.terms <= 2*s.terms {
		return false
	}
	s.bound, s.reach = max(s.bound, next.bound), max(s.reach, next.reach)
	s.logCover, s.terms = max(s.logCover, next.logCover), max(s.terms, next.terms)
	return true
}

// resize takes in the latest sample, and reports whether the size has changed.
// The unit and the noise can also fall, so they wait for the history to double.
func (p *Policy) resize(latest sample) bool {
	grown, n := p.size.grow(p.sizeAt(latest)), len(p.history)
	if !grown && n&(n-1) != 0 && (latest.variance != unstated || p.size.noise != 0) {
		return false
	}
	var unit, noise, votes float64
	for _, s := range p.history {
		if s.variance == unstated {
			noise = 1
		}
		if s.reward != 0 {
			votes += math.Copysign(1, s.reward)
		}
	}
	noise *= p.gauge.Noise()
	if measuresUnit(p.classes[0]) {
		// A tie goes by the direction, so that costs mirror rewards.
		unit = math.Copysign(p.gauge.Size(), votes+p.sign()/2)
	}
	turned := unit*p.size.unit < 0 && kindOf(p.classes[0]) == logLinearKind
	if !grown && !turned && !scale.Moved(math.Abs(p.size.unit), math.Abs(unit)) && !scale.Moved(p.size.noise, noise) {
		return false
	}
	p.size.unit, p.size.noise = unit, noise
	return true
}

func (s *size) code(c *modelfile.Codec) {
	for _, v := range []*float64{&s.bound, &s.reach, &s.logCover, &s.terms, &s.noise} {
		c.Float(v)
		c.Require(*v >= 0 && *v <= 1e110, "size")
	}
	c.Float(&s.unit)
	c.Require(math.Abs(s.unit) <= maxSetting, "unit")
}
