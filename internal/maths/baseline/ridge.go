package baseline

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

const (
	// maxDimension is how many features a regression tells apart. Later ones
	// are hashed onto the same coordinates.
	maxDimension = 256
	// maxCoefficient keeps every product of a coefficient and a feature finite.
	maxCoefficient = 1e150
)

// term is one entry of a sparse design vector.
type term struct {
	key   uint64
	value float64
}

// ridge is a recursive ridge regression whose features join as they appear.
// It keeps a square root S of the inverse Gram matrix, (λI + Σxxᵀ)⁻¹ = SSᵀ, so
// that no rounding can make a variance negative. The zero value has learned
// nothing.
type ridge struct {
	keys         []uint64
	slots        map[uint64]int
	coefficients []float64
	root         [][]float64
}

// slot returns the coordinate of a feature, if it has one.
func (r *ridge) slot(key uint64) (int, bool) {
	if i, ok := r.slots[key]; ok || len(r.keys) < maxDimension {
		return i, ok
	}
	return int(key % maxDimension), true
}

// predict returns θᵀx, and the sum of squares of the features that have no
// coordinate yet. Unless it is nil, whitened receives Sᵀx.
func (r *ridge) predict(x []term, whitened []float64) (mean, unseen float64) {
	clear(whitened)
	for _, t := range x {
		i, ok := r.slot(t.key)
		if !ok {
			unseen += t.value * t.value
			continue
		}
		mean += r.coefficients[i] * t.value
		if whitened != nil {
			floats.AddScaled(whitened, t.value, r.root[i])
		}
	}
	return mean, unseen
}

// learn is Potter's square-root update, in O(d²).
func (r *ridge) learn(x []term, reward, weight, penalty float64) {
	for _, t := range x {
		if _, ok := r.slot(t.key); !ok {
			r.grow(t.key, penalty)
		}
	}
	var space [maxDimension]float64
	whitened := space[:len(r.keys)]
	mean, _ := r.predict(x, whitened)
	shrink := 1 / (1 + weight*floats.Dot(whitened, whitened))
	gain := weight * shrink
	for i, row := range r.root {
		direction := gain * floats.Dot(row, whitened)
		r.coefficients[i] = clamp(r.coefficients[i]+direction*(reward-mean), maxCoefficient)
		floats.AddScaled(row, -direction/(1+math.Sqrt(shrink)), whitened)
	}
}

func (r *ridge) grow(key uint64, penalty float64) {
	if r.slots == nil {
		r.slots = map[uint64]int{}
	}
	n := len(r.keys)
	for i := range r.root {
		r.root[i] = append(r.root[i], 0)
	}
	row := make([]float64, n+1)
	row[n] = 1 / math.Sqrt(penalty)
	r.slots[key] = n
	r.keys = append(r.keys, key)
	r.coefficients = append(r.coefficients, 0)
	r.root = append(r.root, row)
}

// words is roughly the memory that r takes, in units of eight bytes.
func (r *ridge) words() int { return (len(r.keys) + 8) * (len(r.keys) + 8) }

func (r *ridge) code(c *modelfile.Codec) {
	modelfile.Slice(c, &r.keys, c.Uint64)
	c.Floats(&r.coefficients)
	modelfile.Slice(c, &r.root, c.Floats)
	if !c.Reading() {
		return
	}
	n := len(r.keys)
	if !c.Require(n <= maxDimension && len(r.coefficients) == n && len(r.root) == n, "regression size") {
		return
	}
	r.slots = make(map[uint64]int, n)
	for i, key := range r.keys {
		r.slots[key] = i
		c.Require(len(r.root[i]) == n && floats.Dot(r.root[i], r.root[i]) <= 2/minPenalty, "covariance")
		c.Require(math.Abs(r.coefficients[i]) <= maxCoefficient, "coefficient")
	}
}

func clamp(v, limit float64) float64 { return min(max(v, -limit), limit) }
