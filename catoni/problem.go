package catoni

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/psi"
)

// Problem is what [Set.Fit] solves. A function's worst loss is its greatest
// [Problem.Loss] against any rival. The estimate is any function whose worst
// loss is at most Enough or, if there is none, the one whose worst loss is
// least. That covers the min-max (3) and (7), where Enough is 0, and the
// candidate sets (24) and (28), where it is a share of β².
//
// Fit must not change the slices.
type Problem struct {
	Points           [][]float64
	Rewards, Weights []float64

	Enough float64
	// Nested restricts the estimate, its rivals and the new set to the old set.
	Nested bool
	// SquaredRadius bounds V(f, estimate) in the new set. It may be infinite.
	SquaredRadius float64
	// Seed is for choosing at random among estimates that are equally good.
	Seed uint64

	theta        thetaRule
	reversed     bool // the loss is −L(rival, f), as in (24)
	leastSquares bool
	measured     bool    // ordinary residuals are at most about 1/√weight
	reach        float64 // β: the distance √V at which rivals matter
	terms        []float64
}

// thetaRule gives Catoni's θ for a pair of functions, from V = Σuᵢ and Q = Σuᵢ²
// with uᵢ = weightᵢ·(f(xᵢ) − g(xᵢ))².
type thetaRule struct {
	scale, perV, perQ, offset float64
}

func (r thetaRule) denominator(v, q float64) float64 {
	sum := r.perV*v + r.offset
	if r.perQ > 0 { // Q can overflow where V does not
		sum += r.perQ * q
	}
	return sum
}

func (r thetaRule) at(v, q float64) float64 {
	return min(max(r.scale/math.Sqrt(r.denominator(v, q)), 1e-300), 1e300)
}

// Loss returns a robust estimate of how much more weighted squared error f
// makes than rival, given their values at the Points. It returns floor instead
// if that is greater, which takes one pass over the samples and not several.
// It is not safe for concurrent use.
func (p *Problem) Loss(f, rival []float64, floor float64) float64 {
	pair := p.pair(f, rival)
	if !math.IsInf(floor, -1) && !pair.exceeds(floor) {
		return floor
	}
	return max(floor, pair.loss())
}

// pair is the terms of one loss, sign·(V + 2t·Catoni(Zᵢ)). It is valid until
// its Problem makes another.
type pair struct {
	terms           []float64 // Zᵢ
	v, q, sum, sign float64
	theta           float64 // 0 for the plain average
}

func (p *Problem) pair(f, rival []float64) pair {
	a, b, sign := p.orient(f, rival)
	n := len(p.Rewards)
	p.terms = slices.Grow(p.terms[:0], n)[:n]
	a, b, weights, terms := a[:n], b[:n], p.Weights[:n], p.terms
	var v, q, sum, theta float64
	for i, y := range p.Rewards {
		gap := a[i] - b[i]
		weighted := weights[i] * gap
		terms[i] = weighted * (b[i] - y)
		v += weighted * gap
		q += square(weighted * gap)
		sum += terms[i]
	}
	if !p.leastSquares && v > 0 {
		theta = p.theta.at(v, q)
	}
	return pair{terms, v, q, sum, sign, theta}
}

func (p pair) mean() float64 {
	average := p.sum / float64(len(p.terms))
	if p.theta == 0 {
		return average
	}
	return psi.Root(p.terms, p.theta, 0, average)
}

func (p pair) loss() float64 { return p.sign * (p.v + 2*float64(len(p.terms))*p.mean()) }

// exceeds reports whether the loss is above bound. The sum of influences falls
// through 0 at Catoni's mean, so its sign tells without finding the root.
func (p pair) exceeds(bound float64) bool {
	if p.theta == 0 {
		return p.loss() > bound
	}
	return p.sign*psi.Balance(p.terms, p.theta, (p.sign*bound-p.v)/(2*float64(len(p.terms)))) > 0
}

// orient returns the pair and sign for which the loss is sign·L(a, b), where
// L(a, b) = V(a, b) + 2t·Catoni(Zᵢ) and Zᵢ = weightᵢ·(aᵢ − bᵢ)(bᵢ − yᵢ).
func (p *Problem) orient(f, rival []float64) (a, b []float64, sign float64) {
	if p.reversed {
		return rival, f, -1
	}
	return f, rival, 1
}

// slopes returns the loss's derivatives by each value of f and of rival. Those
// of Catoni's mean follow from differentiating Σψ(θ(Zᵢ − mean)) = 0.
func (p *Problem) slopes(f, rival []float64) (byF, byRival []float64) {
	a, b, sign := p.orient(f, rival)
	pair, n := p.pair(f, rival), float64(len(a))

	// shares holds ∂mean/∂Zᵢ, and byDenominator ∂mean/∂(θ's denominator).
	shares, total, byDenominator := slices.Repeat([]float64{1}, len(a)), n, 0.0
	if pair.theta > 0 {
		mean := pair.mean()
		total = 0
		for i, z := range pair.terms {
			shares[i] = psi.Slope(pair.theta * (z - mean))
			total += shares[i]
			byDenominator -= shares[i] * (z - mean)
		}
		byDenominator /= 2 * total * p.theta.denominator(pair.v, pair.q)
	}

	byA, byB := make([]float64, len(a)), make([]float64, len(a))
	for i, w := range p.Weights {
		gap, residual := a[i]-b[i], b[i]-p.Rewards[i]
		byGap := 2 * w * gap * (1 + 2*n*byDenominator*(p.theta.perV+2*p.theta.perQ*w*gap*gap))
		byTerm := 2 * n * w * shares[i] / total
		byA[i] = sign * (byGap + byTerm*residual)
		byB[i] = sign * (byTerm*(gap-residual) - byGap)
	}
	byF, byRival, _ = p.orient(byA, byB)
	return byF, byRival
}
