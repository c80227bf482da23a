package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// random returns n values of which about a quarter are zero.
func random(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		if rng.IntN(4) > 0 {
			values[i] = rng.NormFloat64()
		}
	}
	return values
}

func TestKernelsMatchGonum(t *testing.T) {
	const guard = 8 // values past the end, which must stay as they are
	rng := rand.New(rand.NewPCG(1, 2))
	for n := lanes; n <= 132; n += lanes {
		x, y, m := random(rng, n), random(rng, n+guard), random(rng, n*n+guard)
		check := func(name string, got, want []float64) {
			if !floats.EqualApprox(got, want, 1e-12) {
				t.Errorf("%s of size %d:\n got %v\nwant %v", name, n, got, want)
			}
		}
		check("Dot", []float64{Dot(x, y)}, []float64{floats.Dot(x, y[:n])})

		got, want := slices.Clone(y), slices.Clone(y)
		AddScaled(got, x, -0.3)
		floats.AddScaled(want[:n], -0.3, x)
		check("AddScaled", got, want)

		vector := mat.NewVecDense(n, x)
		MulVec(got, m, x)
		mat.NewVecDense(n, want[:n]).MulVec(mat.NewDense(n, n, m[:n*n]).T(), vector)
		check("MulVec", got, want)

		got, want = slices.Clone(m), slices.Clone(m)
		RankOne(got, x, 0.7)
		dense := mat.NewDense(n, n, want[:n*n])
		dense.RankOne(dense, 0.7, vector, vector)
		check("RankOne", got, want)
	}
}

func BenchmarkKernels(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{8, 24, 64} {
		x, dst, m := make([]float64, n), make([]float64, n), random(rng, n*n)
		floats.AddConst(0.5, x)
		run := func(name string, kernel func()) {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				for b.Loop() {
					kernel()
				}
			})
		}
		run("MulVec", func() { MulVec(dst, m, x) })
		run("MulVecGo", func() { mulVecGo(dst, m, x) })
		run("RankOne", func() { RankOne(m, x, 1e-3) })
		run("RankOneGo", func() { rankOneGo(m, x, 1e-3) })
	}
}
