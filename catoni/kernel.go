package catoni

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/maths/design"
)

// KernelOptions are the settings of [Kernel]. Zero means the default.
type KernelOptions struct {
	// Bandwidth is the distance between features, in their own units, over which
	// the mean reward changes. By default it is 1, and features are scaled as for [Linear].
	Bandwidth float64
	// Frequencies is how many random waves stand in for the kernel: 24 by default,
	// and at most 127.
	Frequencies int
	Ball        float64 // as for [Linear]
}

// Kernel returns the smooth functions of the Gaussian kernel
// exp(−‖z − z′‖²/2b²), for a bandwidth b. z holds the features of the context and
// the action, and a 1 for the id. It is [Linear] on a constant and on random
// Fourier features (Rahimi and Recht, 2007), which are the same in every run.
func Kernel(o KernelOptions) Class {
	return &linearClass{kind: kernelKind, ball: o.Ball, inOwnUnits: o.Bandwidth != 0, kernel: fourier{cmp.Or(o.Bandwidth, 1), cmp.Or(o.Frequencies, 24)}}
}

// kernelTerms is the d of the practical constants. The kernel's eigenvalues fall
// so fast that few of the waves count.
const kernelTerms = 4

type fourier struct {
	bandwidth   float64
	frequencies int
}

func (k fourier) dimension() int { return 1 + 2*k.frequencies }

func (k fourier) check() error {
	if most := (design.MaxDimension - 1) / 2; k.frequencies < 1 || k.frequencies > most {
		return fmt.Errorf("frequencies is %d: it must be from 1 to %d", k.frequencies, most)
	}
	return checkPositive("bandwidth", k.bandwidth)
}

// point returns 1, and then the sine and cosine of each ⟨ω, z⟩ over √frequencies.
func (k fourier) point(d design.Design, id string, features []feature.Item) []float64 {
	context, action := d.Terms(features)
	// A feature's key seeds its coordinate of every ω, so none has to be stored.
	var source rand.PCG
	random, phases := rand.New(&source), make([]float64, k.frequencies)
	add := func(place, key uint64, value float64) {
		source.Seed(key, feature.Mix(place))
		for i := range phases {
			phases[i] += random.NormFloat64() * value / k.bandwidth
		}
	}
	for place, items := range [][]feature.Item{context, action} {
		for _, item := range items {
			add(uint64(place), item.Key, item.Value)
		}
	}
	if id != "" {
		add(2, feature.Hash(id), 1)
	}
	x, size := append(make([]float64, 0, k.dimension()), 1), 1/math.Sqrt(float64(k.frequencies))
	for _, phase := range phases {
		sin, cos := math.Sincos(phase)
		x = append(x, size*sin, size*cos)
	}
	return x
}
