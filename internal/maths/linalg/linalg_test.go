package linalg

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

func normal(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

// grown returns one matrix twice: built by updates while it grows, and by gonum.
func grown(rng *rand.Rand, n int) (*Cholesky, *mat.SymDense) {
	c, want := new(Cholesky), mat.NewSymDense(n, nil)
	for i := range n {
		want.SetSym(i, i, 0.5)
	}
	for i := range 4 * n {
		c.Grow(min(i+1, n), 0.5)
		x := make([]float64, n)
		copy(x, normal(rng, c.Size()))
		x[rng.IntN(n)] = 0
		want.SymRankOne(want, 1, mat.NewVecDense(n, x))
		c.Update(x)
	}
	return c, want
}

func TestCholeskyAgreesWithGonum(t *testing.T) {
	const n = 7
	rng := rand.New(rand.NewPCG(1, 1))
	updated, want := grown(rng, n)
	factored := new(Cholesky)
	if !factored.Factor(updated.Matrix(), n, 0) {
		t.Fatal("a definite matrix was reported singular")
	}
	x := mat.NewVecDense(n, normal(rng, n))
	var solution mat.VecDense
	if err := solution.SolveVec(want, x); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]*Cholesky{"updated": updated, "factored": factored} {
		got := slices.Clone(x.RawVector().Data)
		have := []float64{c.LogDet(), c.Norm(got), c.InverseNorm(got, make([]float64, n))}
		expected := []float64{math.Log(mat.Det(want)), math.Sqrt(mat.Inner(x, want, x)), math.Sqrt(mat.Dot(x, &solution))}
		if !floats.EqualApprox(have, expected, 1e-12) {
			t.Errorf("%s: log det and norms are %v, want %v", name, have, expected)
		}
		c.Solve(got)
		if !floats.EqualApprox(got, solution.RawVector().Data, 1e-12) {
			t.Errorf("%s: solution %v, want %v", name, got, solution.RawVector().Data)
		}
	}
}

func TestSnapshotKeepsTheNormOfItsTime(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	c, _ := grown(rng, 4)
	c.Grow(6, 2)
	x, work := normal(rng, 6), make([]float64, 6)
	snapshot, want := c.Snapshot(), c.InverseNorm(x, work)
	c.Update(normal(rng, 6))
	if got := snapshot.InverseNorm(x, work); got != want || len(snapshot.values) != 10+2 {
		t.Errorf("got %v from %d values, want %v from 12", got, len(snapshot.values), want)
	}
}

func TestFactorReportsSingularMatrix(t *testing.T) {
	var c Cholesky
	if c.Factor([]float64{1, 2, 2, 4}, 2, 0) {
		t.Error("rank one passed as definite")
	}
	x := []float64{1, 2}
	c.Solve(x)
	if !Finite(x) {
		t.Errorf("solution %v", x)
	}
}

func TestStepInBallMeetsOptimalityConditions(t *testing.T) {
	const n = 5
	rng := rand.New(rand.NewPCG(2, 2))
	for _, radius := range []float64{1e-6, 0.05, math.Inf(1)} {
		c, a := grown(rng, n)
		gradient, from, step := normal(rng, n), normal(rng, n), make([]float64, n)
		c.StepInBall(step, c.Matrix(), gradient, from, radius)
		var slope mat.VecDense
		slope.MulVec(a, mat.NewVecDense(n, step))
		floats.Add(gradient, slope.RawVector().Data)
		floats.Add(from, step)
		if !math.IsInf(radius, 1) { // on the sphere, the gradient points at the centre
			floats.AddScaled(gradient, Norm(gradient)/radius, from)
			if !scalar.EqualWithinRel(Norm(from), radius, 1e-8) {
				t.Errorf("radius %g: length %g", radius, Norm(from))
			}
		}
		if Norm(gradient) > 1e-6 {
			t.Errorf("radius %g: the Lagrangian's gradient is %v", radius, gradient)
		}
	}
}

func TestNormSurvivesExtremes(t *testing.T) {
	for _, scale := range []float64{1e-200, 1, 1e200} {
		if got := Norm([]float64{3 * scale, 4 * scale}); !scalar.EqualWithinRel(got, 5*scale, 1e-15) {
			t.Errorf("got %g, want %g", got, 5*scale)
		}
	}
}

func TestCodeChecksTheMatrix(t *testing.T) {
	for _, test := range []struct {
		c     Cholesky
		sound bool
	}{
		{Cholesky{2, []float64{1, 2, 0, 3}}, true},
		{Cholesky{2, []float64{1, 2, 0, 0}}, false},
		{Cholesky{2, []float64{1, 2, 3}}, false},
	} {
		file, err := modelfile.Read(bytes.NewReader(modelfile.Encode(modelfile.Header{}, test.c.Code)))
		if err != nil {
			t.Fatal(err)
		}
		var loaded Cholesky
		if err := file.Decode(loaded.Code); (err == nil) != test.sound {
			t.Errorf("%v: error %v", test.c, err)
		} else if test.sound && loaded.LogDet() != test.c.LogDet() {
			t.Errorf("loaded %v, want %v", loaded, test.c)
		}
	}
}
