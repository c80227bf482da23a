package robust_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast-bandits/ballast/robust"
)

var huberTruth = []float64{1, -2, 0.5}

// cauchySamples has an intercept, and a σ and τ of its own for each sample.
func cauchySamples(rng *rand.Rand, n int) []robust.Sample {
	samples := make([]robust.Sample, n)
	for i := range samples {
		x := []float64{1, rng.NormFloat64(), 3 * rng.Float64()}
		y := floats.Dot(x, huberTruth) + rng.NormFloat64()/rng.NormFloat64()
		samples[i] = robust.Sample{X: x, Y: y, Sigma: 0.5 + rng.Float64(), Tau: 0.2 + 3*rng.Float64()}
	}
	return samples
}

// projectedDescent shares nothing with the solver: fixed small steps down the
// gradient, each scaled back into the ball.
func projectedDescent(h robust.Huber, samples []robust.Sample) []float64 {
	smoothness := h.Ridge
	for _, s := range samples {
		smoothness += floats.Dot(s.X, s.X) / (s.Sigma * s.Sigma)
	}
	theta := make([]float64, len(huberTruth))
	for range 10000 {
		next := floats.ScaleTo(make([]float64, len(theta)), 1-h.Ridge/smoothness, theta)
		for _, s := range samples {
			z := (s.Y - floats.Dot(s.X, theta)) / s.Sigma
			floats.AddScaled(next, s.Tau*z/math.Hypot(s.Tau, z)/s.Sigma/smoothness, s.X)
		}
		if length := floats.Norm(next, 2); h.Ball > 0 && length > h.Ball {
			floats.Scale(h.Ball/length, next)
		}
		theta = next
	}
	return theta
}

// With one feature of 1, the piecewise fit solves Σclip(y − θ, ±τ) = λθ.
func TestPiecewiseHuberByHand(t *testing.T) {
	for _, c := range []struct {
		huber robust.Huber
		want  float64
	}{{robust.Huber{}, 1.5}, {robust.Huber{Ridge: 1}, 1.125}, {robust.Huber{Ball: 0.5}, 0.5}} {
		c.huber.Piecewise = true
		var samples []robust.Sample
		for _, y := range []float64{0.5, 1, 1.5, 1e6} {
			samples = append(samples, robust.Sample{X: []float64{1}, Y: y, Tau: 1.5})
		}
		if got, err := c.huber.Fit(samples, []float64{-500}); err != nil || math.Abs(got[0]-c.want) > 1e-6 {
			t.Errorf("%+v: got %v, %v, want %v", c.huber, got, err, c.want)
		}
	}
}

func TestHuberAgreesWithProjectedDescent(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, h := range []robust.Huber{{}, {Ridge: 2}, {Ball: 1}, {Ridge: 0.1, Ball: 0.01}, {Ball: 100}} {
		for _, outlier := range []float64{0, 1e100} {
			samples := cauchySamples(rng, 40)
			samples[0].Y += outlier
			want := projectedDescent(h, samples)
			for _, start := range [][]float64{nil, want, {1e6, -1e6}} {
				got, err := h.Fit(samples, start)
				if err != nil || !floats.EqualApprox(got, want, 1e-6) {
					t.Errorf("%+v, outlier %g, from %v: got %v, %v; want %v", h, outlier, start, got, err, want)
				}
			}
		}
	}
}

func TestHuberWithInfiniteTauIsLeastSquares(t *testing.T) {
	samples := cauchySamples(rand.New(rand.NewPCG(2, 2)), 30)
	x, y := mat.NewDense(30, 3, nil), mat.NewVecDense(30, nil)
	for i, s := range samples {
		samples[i].Tau = math.Inf(1)
		x.SetRow(i, floats.ScaleTo(make([]float64, 3), 1/s.Sigma, s.X))
		y.SetVec(i, s.Y/s.Sigma)
	}
	var want mat.VecDense
	if err := want.SolveVec(x, y); err != nil {
		t.Fatal(err)
	}
	if got, err := (robust.Huber{}).Fit(samples, nil); err != nil || !floats.EqualApprox(got, want.RawVector().Data, 1e-10) {
		t.Errorf("got %v, %v; want %v", got, err, want.RawVector().Data)
	}
}

// A small τ makes the loss nearly |z|, the hardest case for Newton's method.
func TestHuberConvergesAtAnyScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	power := func(span float64) float64 { return math.Pow(10, span*(2*rng.Float64()-1)) }
	for trial := range 500 {
		samples := cauchySamples(rng, 1+rng.IntN(40))
		h := robust.Huber{Ridge: power(6), Ball: float64(trial%2) * power(6)}
		xScale, yScale, tauScale := power(6), power(6), power(3)
		for i := range samples {
			samples[i].X[1] *= xScale
			samples[i].Y *= yScale
			samples[i].Tau *= tauScale
		}
		cold, err := h.Fit(samples, nil)
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		warm, err := h.Fit(samples, []float64{yScale, -yScale / xScale, yScale})
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		if floats.Distance(cold, warm, 2) > 1e-4*floats.Norm(cold, 2)+1e-6*yScale {
			t.Errorf("trial %d: two starts gave %v and %v", trial, cold, warm)
		}
	}
}

func TestHuberRefusesBadInput(t *testing.T) {
	one := []float64{1}
	for want, test := range map[string]struct {
		robust.Huber
		robust.Sample
	}{
		"ridge is -1":      {robust.Huber{Ridge: -1}, robust.Sample{X: one, Tau: 1}},
		"ball is NaN":      {robust.Huber{Ball: math.NaN()}, robust.Sample{X: one, Tau: 1}},
		"x is not finite":  {Sample: robust.Sample{X: []float64{math.NaN()}, Tau: 1}},
		"y is +Inf":        {Sample: robust.Sample{X: one, Y: math.Inf(1), Tau: 1}},
		"sigma is -1":      {Sample: robust.Sample{X: one, Sigma: -1, Tau: 1}},
		"tau is 0":         {Sample: robust.Sample{X: one}},
		"do not determine": {Sample: robust.Sample{X: []float64{1, 2}, Y: 1, Tau: 1}},
		"overflows":        {Sample: robust.Sample{X: []float64{1e200}, Y: 1, Tau: 1}},
		"limit of 4096":    {Sample: robust.Sample{X: make([]float64, 5000), Tau: 1}},
	} {
		if _, err := test.Fit([]robust.Sample{test.Sample}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func lineWithNoise(rng *rand.Rand, n int, noise func() float64) (x [][]float64, y []float64) {
	for range n {
		row := []float64{1, rng.NormFloat64(), rng.NormFloat64()}
		x, y = append(x, row), append(y, floats.Dot(row, huberTruth)+noise())
	}
	return x, y
}

func TestRegressFindsTheMeanOfSkewedNoise(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	// The noise has mean 0 and median −0.65.
	x, y := lineWithNoise(rng, 20000, func() float64 { return math.Exp(rng.NormFloat64()) - math.Sqrt(math.E) })
	if fit, err := robust.Regress(x, y); err != nil || !floats.EqualApprox(fit.Coefficients, huberTruth, 0.05) {
		t.Errorf("got %v, %v; want %v", fit, err, huberTruth)
	}
}

func TestRegressIgnoresUnitsAndOneWildValue(t *testing.T) {
	for _, noise := range []float64{0, 1} {
		for _, unit := range []float64{1e-9, 1, 1e9} {
			rng := rand.New(rand.NewPCG(5, 5))
			x, y := lineWithNoise(rng, 1000, func() float64 { return noise * rng.NormFloat64() })
			y[7] = 1e50
			floats.Scale(unit, y)
			fit, err := robust.Regress(x, y)
			floats.Scale(1/unit, fit.Coefficients)
			if err != nil || !floats.EqualApprox(fit.Coefficients, huberTruth, 1e-9+0.1*noise) {
				t.Errorf("noise %g, unit %g: got %v, %v", noise, unit, fit, err)
			}
		}
	}
}

func TestRegressOnLittleData(t *testing.T) {
	ones := [][]float64{{1}, {1}, {1}, {1}}
	if fit, err := robust.Regress(ones, []float64{0, 0, 0, 8}); err != nil || math.Abs(fit.Coefficients[0]-2) > 1e-12 {
		t.Errorf("a lone reward: got %v, %v; want the mean, 2", fit, err)
	}
	for want, test := range map[string]struct {
		x [][]float64
		y []float64
	}{
		"no rows":       {},
		"y has 1":       {ones, []float64{1}},
		"has 2 columns": {[][]float64{{1}, {1, 2}}, []float64{1, 2}},
		"y is NaN":      {ones, []float64{1, 2, math.NaN(), 3}},
	} {
		if _, err := robust.Regress(test.x, test.y); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleRegress() {
	var x [][]float64
	var y []float64
	for i := range 200 {
		x = append(x, []float64{1, float64(i % 10)})
		y = append(y, 3+2*float64(i%10)+math.Sin(float64(i))/10)
	}
	y[50] = 1e9

	fit, err := robust.Regress(x, y)
	fmt.Printf("%.1f %v\n", fit.Coefficients, err)
	// Output: [3.0 2.0] <nil>
}

func ExampleHuber_Fit() {
	samples := []robust.Sample{
		{X: []float64{1, 0}, Y: 30, Tau: 100},
		{X: []float64{0, 1}, Y: 40, Tau: 100},
	}
	theta, err := robust.Huber{Ball: 5}.Fit(samples, nil)
	fmt.Printf("%.1f %v\n", theta, err)
	// Output: [3.0 4.0] <nil>
}
