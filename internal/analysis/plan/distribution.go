package plan

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

const (
	// keptValues is how many of the largest values a sample keeps whole, at least.
	keptValues = 4000
	// A tail is fitted to a tenth of the values that are not 0, if that is at
	// least minFitted. It stands in for the largest smoothed of them.
	minFitted, smoothed = 30, 100
	// Each band of ranks reaches this many times as far as the one before.
	bandRatio = 1.5
	// rarest is how often, in a log of this size, the fitted tail's last band is seen.
	rarest = 1e-4
)

func bandOf(m stats.Moments) band { return band{m.Count, m.Mean, m.Squares / m.Count} }

// sample is values in bounded memory: the largest in size whole, and the rest as moments.
type sample struct {
	Largest []float64
	Body    stats.Moments
	NonZero float64
}

func (s *sample) count() float64 { return s.Body.Count + float64(len(s.Largest)) }

func (s *sample) add(v float64) {
	if v == 0 {
		s.Body.Add(v)
		return
	}
	s.NonZero, s.Largest = s.NonZero+1, append(s.Largest, v)
	if len(s.Largest) >= 2*keptValues {
		s.thin()
	}
}

func (s *sample) merge(other *sample) {
	s.Body.Merge(other.Body)
	s.NonZero, s.Largest = s.NonZero+other.NonZero, append(s.Largest, other.Largest...)
	s.thin()
}

func (s *sample) thin() {
	slices.SortFunc(s.Largest, func(a, b float64) int { return cmp.Or(cmp.Compare(math.Abs(b), math.Abs(a)), cmp.Compare(a, b)) })
	kept := min(len(s.Largest), keptValues)
	for _, v := range s.Largest[kept:] {
		s.Body.Add(v)
	}
	s.Largest = s.Largest[:kept]
}

func (s *sample) deviation() float64 {
	all := s.Body
	for _, v := range s.Largest {
		all.Add(v)
	}
	return all.Deviation()
}

// band is a part of a distribution whose values are alike.
type band struct{ share, mean, variance float64 }

// distribution is bands whose means are taken from the mean of all.
type distribution struct {
	mean  float64
	bands []band
}

// distribution returns the sample's, with a fitted tail in place of the largest
// values if one fits. Those few values are mostly luck, and say nothing of the
// larger ones that a longer test will meet.
func (s *sample) distribution() distribution {
	s.thin()
	var d distribution
	first := 0
	if tail, ok := fitTail(s.Largest, s.NonZero); ok {
		d.bands, first = tail.bands(s.Largest), tail.rank
	}
	for first < len(s.Largest) {
		var m stats.Moments
		last := min(max(first+1, int(bandRatio*float64(first))), len(s.Largest))
		for _, v := range s.Largest[first:last] {
			m.Add(v)
		}
		d.bands, first = append(d.bands, bandOf(m)), last
	}
	if s.Body.Count > 0 {
		d.bands = append(d.bands, bandOf(s.Body))
	}
	for i := range d.bands {
		d.bands[i].share /= s.count()
		d.mean += d.bands[i].share * d.bands[i].mean
	}
	for i := range d.bands {
		d.bands[i].mean -= d.mean
	}
	return d
}

// tail models the size x at rank i, of n that are not 0, by
//
//	d log x / dt = scale·t^(shape − 1),  t = log(n/i).
//
// A shape of 1 is a power law, about 0.4 a log-normal tail and 0 an exponential one.
type tail struct {
	n, scale, shape float64
	rank            int     // where it takes over from the sample
	size            float64 // at that rank
}

// fitTail takes values by falling size. It fits by maximum likelihood on the
// spacings i·log(xᵢ/xᵢ₊₁), which are nearly exponential with the mean above.
func fitTail(values []float64, n float64) (best tail, ok bool) {
	fitted := min(int(n/10), len(values)-1)
	if fitted < minFitted {
		return best, false
	}
	least := math.Inf(1)
	for shape := -0.975; shape < 1; shape += 0.05 {
		var scale, logs float64
		for i := 1; i <= fitted; i++ {
			factor := math.Pow(math.Log(n/float64(i)), shape-1)
			scale += float64(i) * math.Log(math.Abs(values[i-1]/values[i])) / factor / float64(fitted)
			logs += math.Log(factor) / float64(fitted)
		}
		if loss := math.Log(scale) + logs; loss < least {
			best, least = tail{n: n, scale: scale, shape: shape}, loss
		}
	}
	best.rank = min(fitted/2, smoothed)
	best.size = math.Abs(values[best.rank-1])
	return best, best.scale > 0 && best.explains(values)
}

func (t tail) at(rank float64) float64 {
	depth := func(rank float64) float64 { return math.Pow(math.Log(t.n/rank), t.shape) / t.shape }
	return t.size * math.Exp(t.scale*(depth(rank)-depth(float64(t.rank))))
}

// explains reports whether the largest values lie where the tail would put
// them. They do not if there is a cap, or a second kind of customer.
func (t tail) explains(values []float64) bool {
	const doubt = 0.002
	for rank := 1; rank <= t.rank/4; rank *= 2 {
		arrival, size := distuv.Gamma{Alpha: float64(rank), Beta: 1}, math.Abs(values[rank-1])
		if size > t.at(arrival.Quantile(doubt)) || size < t.at(arrival.Quantile(1-doubt)) {
			return false
		}
	}
	return true
}

// bands have counts for shares, and the signs of the values that they replace.
func (t tail) bands(values []float64) (bands []band) {
	positive := 0.0
	for _, v := range values[:t.rank] {
		if v > 0 {
			positive++
		}
	}
	positive /= float64(t.rank)
	for rank := float64(t.rank); rank > rarest; rank /= bandRatio {
		count, size := rank-rank/bandRatio, t.at(rank/math.Sqrt(bandRatio))
		if rank/bandRatio <= rarest {
			count = rank
		}
		bands = append(bands, band{share: count * positive, mean: size}, band{share: count * (1 - positive), mean: -size})
	}
	return slices.DeleteFunc(bands, func(b band) bool { return b.share == 0 })
}
