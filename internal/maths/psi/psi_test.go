package psi

import (
	"math"
	"math/rand/v2"
	"testing"
)

func plain(values []float64, theta, x float64) (sum float64) {
	for _, v := range values {
		u := theta * (v - x)
		sum += math.Copysign(math.Log1p(math.Abs(u)+u*u/2), u)
	}
	return sum
}

func cauchy(n int, seed uint64) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]float64, n)
	for i := range values {
		values[i] = random.NormFloat64() / random.NormFloat64()
	}
	return values
}

func TestBalanceByHand(t *testing.T) {
	for _, c := range []struct {
		values         []float64
		theta, x, want float64
	}{
		{[]float64{2}, 1, 0, math.Log(5)},
		{[]float64{0, 3}, 2, 1, math.Log(13.0 / 5)},
		{[]float64{-7, 7}, 3, 0, 0},
		{[]float64{1e-20}, 1, 0, 1e-20},
		{[]float64{1e200}, 1e200, 0, 800*math.Ln10 - math.Ln2}, // u itself overflows
	} {
		if got := Balance(c.values, c.theta, c.x); !(math.Abs(got-c.want) <= 1e-14*math.Abs(c.want)) {
			t.Errorf("%v, θ = %v, at %v: got %v, want %v", c.values, c.theta, c.x, got, c.want)
		}
	}
}

func TestSumMatchesTheFormulaAndItsDerivative(t *testing.T) {
	values := cauchy(3000, 1) // enough for the products to be flushed many times
	for _, theta := range []float64{1e-6, 0.1, 1, 50} {
		sum, slope := Sum(values, theta, 0.3)
		if want := plain(values, theta, 0.3); !(math.Abs(sum-want) <= 1e-9*math.Abs(want)) {
			t.Errorf("θ = %v: the sum is %v, want %v", theta, sum, want)
		}
		step := 1e-5 / theta
		if want := (plain(values, theta, 0.3-step) - plain(values, theta, 0.3+step)) / 2e-5; !(math.Abs(slope/want-1) <= 1e-5) {
			t.Errorf("θ = %v: the slope is %v, want %v", theta, slope, want)
		}
	}
}

func TestRootMeetsItsTargetFromAnyStart(t *testing.T) {
	for seed := range uint64(20) {
		values := cauchy(1+10*int(seed), seed)
		for _, theta := range []float64{1e-3, 1, 1e3} {
			for _, target := range []float64{-8, 0, 8} {
				for _, start := range []float64{-1e30, 0, 1e30} {
					if got := plain(values, theta, Root(values, theta, target, start)); !(math.Abs(got-target) <= 1e-6) {
						t.Fatalf("seed %d, θ = %v, from %v: the sum is %v, want %v", seed, theta, start, got, target)
					}
				}
			}
		}
	}
}
