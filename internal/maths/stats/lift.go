package stats

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// pool describes the residuals of all the units on which two policies differ,
// whichever of the two the draw favoured. A small group seldom holds a large
// customer, so its own residuals make it look both poor and steady. The pool
// shows what it might have held.
type pool struct {
	Residuals, Sizes Moments
	// The sums of the leverage h to the powers 2, 3 and 4, of |h|³, and of h²·|residual|.
	Squares, Cubes, Fourths, AbsoluteCubes, WeightedSizes float64
}

func (p *pool) add(u *Unit, origin float64) {
	h := u.Leverage
	if h == 0 {
		return
	}
	residual := (u.Noise - origin*u.NoiseMass) / h
	p.Residuals.Add(residual)
	p.Sizes.Add(math.Abs(residual))
	p.Squares += h * h
	p.Cubes += h * h * h
	p.Fourths += h * h * h * h
	p.AbsoluteCubes += h * h * math.Abs(h)
	p.WeightedSizes += h * h * math.Abs(residual)
}

func (p *pool) merge(q pool) {
	p.Residuals.Merge(q.Residuals)
	p.Sizes.Merge(q.Sizes)
	p.Squares += q.Squares
	p.Cubes += q.Cubes
	p.Fourths += q.Fourths
	p.AbsoluteCubes += q.AbsoluteCubes
	p.WeightedSizes += q.WeightedSizes
}

// deviation is that of ΣNoise if the residuals were dealt out at random. Where
// the units of most leverage have larger residuals than the rest, or smaller ones
// beyond doubt, it is scaled to match. Mean sizes tell that, as they are far
// steadier than squares.
func (p *pool) deviation() float64 {
	const errors = 3
	if !(p.Sizes.Mean > 0) {
		return 0
	}
	ratio := p.WeightedSizes / p.Squares / p.Sizes.Mean
	doubt := errors * p.Sizes.Deviation() / p.Sizes.Mean * math.Sqrt(max(1/p.effectiveUnits()-1/p.Sizes.Count, 0))
	return p.Residuals.Deviation() * math.Sqrt(p.Squares) * max(ratio, min(ratio+doubt, 1))
}

// skew is that of the same sum.
func (p *pool) skew() float64 { return p.Residuals.Skew() * p.Cubes / math.Pow(p.Squares, 1.5) }

func (p *pool) effectiveUnits() float64 { return p.Squares / p.Fourths * p.Squares }

// student returns the upper end of a t distribution's central interval.
func student(confidence, freedom float64) float64 {
	const normalFrom = 1e6
	return distuv.StudentsT{Sigma: 1, Nu: min(freedom, normalFrom)}.Quantile((1 + confidence) / 2)
}

// standardError is an estimate's, from the units' own parts in it.
func (s *Sample) standardError(of Linear) float64 {
	n := float64(s.Units())
	return math.Sqrt(s.squares(of.Slope) * n / (n - 1))
}

// reach returns how far the lift's interval goes below and above its plain
// estimate. Each side takes the longer of two reaches, which Cornish and Fisher's
// expansion corrects for skew:
//
//   - that of the units' own errors, as in Welch's test, lengthened on the side
//     to which they are skewed;
//   - that of the pool, as in a randomisation test, shortened on the side where
//     a large residual in the small group would show itself to the first.
func (s *Sample) reach(total Sums, confidence float64) (below, above float64) {
	const leastFreedom = 10
	lift, all := total.Ratios().Lift, s.Pool
	for i := range s.Kept {
		all.add(&s.Kept[i], s.Origin)
	}
	freedom, own := float64(s.Units()-1), s.standardError(lift)
	if all.Fourths == 0 {
		return student(confidence, freedom) * own, student(confidence, freedom) * own
	}
	z := student(confidence, min(freedom, max(all.effectiveUnits(), leastFreedom)))
	skew, evidence := s.skew(lift, own)
	// In an even split, one large row skews the errors to whichever side it fell
	// on. There the skew counts only so far as several rows agree on it.
	skew *= max(math.Abs(all.Cubes)/all.AbsoluteCubes, min(2-2/evidence, 1))
	pooled, pooledSkew := all.deviation()/math.Sqrt(math.Abs(total.Mass*total.Count)), all.skew()
	side := func(sign float64) float64 {
		return max(own*(z+max(sign*skew, 0)*(2*z*z+1)/6), pooled*(z-max(-sign*pooledSkew, 0)*(z*z-1)/6))
	}
	return side(-1), side(1)
}

// skew returns that of an estimate, so far as the kept units show it, and the
// square of its ratio to what random signs would give.
func (s *Sample) skew(of Linear, standardError float64) (skew, evidence float64) {
	var chance float64
	for _, u := range s.Kept {
		part := of.Error(u.less(s.Origin)) / standardError
		skew, chance = skew+part*part*part, chance+math.Pow(part, 6)
	}
	if !(chance > 0) {
		return 0, 0
	}
	return skew, skew * skew / chance
}

// relative returns the lift as a share of the baseline's size, with Fieller's
// interval. Each end takes as many standard errors as the lift's own does, so the
// two agree on whether there is a lift. It is unbounded if the baseline may be 0.
func (s *Sample) relative(r Ratios, below, above float64) Interval {
	baseline := r.Baseline.Estimate + s.Origin
	share, own := r.Lift.Estimate/math.Abs(baseline), s.standardError(r.Lift)
	if own == 0 {
		return Interval{share, share - below/math.Abs(baseline), share + above/math.Abs(baseline)}
	}
	// In units of the baseline: the variances of the lift and the baseline, and their covariance.
	lift, base := own/baseline*own/baseline, math.Pow(s.standardError(r.Baseline)/baseline, 2)
	both := s.products(r.Lift.Slope, r.Baseline.Slope) / baseline / math.Abs(baseline)
	end := func(sign, errors float64) float64 {
		zz := errors * errors
		a, b, c := 1-zz*base, share-zz*both, share*share-zz*lift
		if !(a > 0) {
			return sign * math.Inf(1)
		}
		return (b + sign*math.Sqrt(max(b*b-a*c, 0))) / a
	}
	return Interval{share, end(-1, below/own), end(1, above/own)}
}
