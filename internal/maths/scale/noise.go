package scale

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const (
	// pooledCount is how many residuals of the size of all actions' an action starts with.
	pooledCount = 30
	// surprise is the factor by which noise must rise to discredit earlier samples.
	surprise = 4
)

// Noise is what a [Gauge] knows of one action's noise.
type Noise struct {
	residuals meter
	// The least deviation, and the least share of a stated one, that its samples
	// were given. Each is 0 until there is one.
	least, leastShare float64
}

// Measure is AddResidual for an action with a Noise of its own. It returns the
// variance to give the reward. If none is stated, which is a negative one, that is
// the action's own, drawn towards that of all actions. Stated variances keep their
// ratios, and shrink together if the clipped residuals are smaller than they say.
//
// Once a rare tail shows itself, the samples before it have been trusted far too
// much, and would hold the estimate at the median. rise is then the factor by which
// to raise the deviations of the action's earlier samples, and otherwise 1.
func (g *Gauge) Measure(own *Noise, residual, doubt, stated float64) (variance, rise float64) {
	switch {
	case stated == 0:
		return 0, 1
	case stated > 0:
		g.ratios.add(residual / math.Hypot(1, doubt/bounded(math.Sqrt(g.shrunk(stated)))) / math.Sqrt(stated))
		if g.ratios.count < pooledCount {
			return g.shrunk(stated), 1
		}
		return g.shrunk(stated), risen(&own.leastShare, min(1, bounded(math.Sqrt(g.ratios.sum()/g.ratios.count))))
	}
	own.residuals.add(residual / math.Hypot(1, doubt/g.noiseOf(own)))
	g.AddResidual(residual, doubt)
	noise := g.noiseOf(own)
	return noise * noise, risen(&own.least, noise)
}

func (g *Gauge) noiseOf(own *Noise) float64 {
	pooled := g.Noise()
	return bounded(math.Sqrt((own.residuals.sum() + pooledCount*pooled*pooled) / (own.residuals.count + pooledCount)))
}

func (g *Gauge) shrunk(stated float64) float64 {
	size := g.Size()
	return min(stated, (g.ratios.sum()*stated+priorCount*size*size)/(g.ratios.count+priorCount))
}

// risen follows the least of a measure, and starts again when that is far exceeded.
func risen(least *float64, now float64) (rise float64) {
	rise = 1
	if *least > 0 && now > surprise**least {
		rise = now / *least
	}
	if *least == 0 || now < *least || rise > 1 {
		*least = now
	}
	return rise
}

// Code writes or reads the noise.
func (n *Noise) Code(c *modelfile.Codec) {
	n.residuals.code(c)
	for _, least := range []*float64{&n.least, &n.leastShare} {
		c.Float(least)
		c.Require(*least == 0 || *least == bounded(*least), "noise")
	}
}
