package ellipsoid

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestAxes(t *testing.T) {
	axes, ok := NewAxes([]float64{2, 1, 0, 2}, 2, 1.5) // eigenvalues 1 and 3
	if !ok || !floats.EqualApprox(axes.Values, []float64{1.5, 3}, 1e-12) {
		t.Fatalf("got %v, %v", axes.Values, ok)
	}
	for _, c := range [][2][]float64{{{3, -4}, {3, -4}}, {{3}, {3, 0}}, {{3, -4, 5}, {3, -4}}} {
		if got := axes.Combine(axes.Along(c[0])); !floats.EqualApprox(got, c[1], 1e-12) {
			t.Errorf("%v came back as %v, want %v", c[0], got, c[1])
		}
	}
	if _, ok := NewAxes([]float64{math.Inf(1)}, 1, 0); ok {
		t.Error("an overflowed matrix was accepted")
	}
}

func TestSupportByHand(t *testing.T) {
	axes, _ := NewAxes([]float64{1, 0, 0, 1}, 2, 0)
	lens := NewInBall(axes, 4, []float64{1, 0}, 1, 1) // two unit discs, a radius apart
	for _, c := range []struct {
		x          []float64
		sign, want float64
	}{
		{[]float64{2, 0}, 1, 2},
		{[]float64{1}, -1, 0},
		{[]float64{0, 1}, 1, math.Sqrt(3) / 2},
		{[]float64{0, 0}, 1, 0},
		{[]float64{0, 0, 1}, 1, math.Sqrt(2*math.Sqrt(13)-5) / 3}, // (u − 1)² + 4z² = 1 = u² + z²
	} {
		if got := lens.Support(c.x, c.sign); !(math.Abs(got-c.want) <= 1e-6) {
			t.Errorf("%v·%v: got %v, want %v", c.sign, c.x, got, c.want)
		}
	}
}

// The maximum lies on the edge of the ball or of the ellipse, so walk both.
func TestSupportMatchesASearchOfTheBoundary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		a, b, c := 0.2+5*random.Float64(), random.NormFloat64(), 0.2+random.Float64()
		center := []float64{2 * random.Float64(), 2 * random.Float64()}
		x, radius := []float64{random.NormFloat64(), random.NormFloat64()}, 0.2+3*random.Float64()
		want := math.Inf(-1)
		for angle := 0.0; angle < 2*math.Pi; angle += 2e-4 {
			sin, cos := math.Sincos(angle)
			if u, v := 3*cos-center[0], 3*sin-center[1]; math.Hypot(a*u+b*v, c*v) <= radius {
				want = max(want, 3*(x[0]*cos+x[1]*sin))
			}
			v := radius * sin / c
			if u, v := center[0]+(radius*cos-b*v)/a, center[1]+v; math.Hypot(u, v) <= 3 {
				want = max(want, x[0]*u+x[1]*v)
			}
		}
		axes, _ := NewAxes([]float64{a * a, a * b, 0, b*b + c*c}, 2, 0)
		if got := NewInBall(axes, 0, center, radius, 3).Support(x, 1); !(got >= want-1e-6 && got <= want+2e-3) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
