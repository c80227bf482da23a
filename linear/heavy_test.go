package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/maths/papertest"
)

// heavyLiteral is Heavy-OFUL and Hvt-UCB in their own symbols. It shares no code
// with Model, and finds each minimum by projected gradient descent.
type heavyLiteral struct {
	onePass                                      bool
	d, T, L, B, lambda, delta, sigmaMin, epsilon float64
	// The theory's, unless a case sets them.
	tau0, beta0, c0, c1 float64

	V                  *mat.SymDense
	theta              []float64
	history            []papertest.Sample
	clipped, projected int
}

func (l *heavyLiteral) q() float64   { return (1 - l.epsilon) / (2 * (1 + l.epsilon)) }
func (l *heavyLiteral) ell() float64 { return math.Log(2 * l.T * l.T / l.delta) }

func (l *heavyLiteral) kappa() float64 {
	if l.onePass {
		return l.d * math.Log(1+l.L*l.L*l.T/(4*l.sigmaMin*l.sigmaMin*l.lambda*l.d))
	}
	return l.d * math.Log(1+l.L*l.L*l.T/(l.sigmaMin*l.sigmaMin*l.lambda*l.d))
}

func (l *heavyLiteral) beta() float64 {
	grown := math.Pow(float64(len(l.history)), l.q())
	switch {
	case l.beta0 != 0:
		return l.beta0
	case l.onePass:
		return 107*l.ell()*l.tau0*grown + math.Sqrt(l.lambda*(2+4*l.B*l.B))
	}
	return 3*math.Sqrt(l.lambda)*l.B + 24*l.tau0*l.ell()*grown
}

// descend minimises, over the ball, a function whose curvature is at most V's.
func (l *heavyLiteral) descend(gradient func(theta []float64) []float64) {
	theta := append([]float64(nil), l.theta...)
	for moved := 1.0; moved > 1e-12; {
		next := floats.AddScaledTo(make([]float64, len(theta)), theta, -1/mat.Trace(l.V), gradient(theta))
		floats.Scale(min(1, l.B/floats.Norm(next, 2)), next)
		theta, moved = next, floats.Distance(next, theta, 2)
	}
	l.theta = theta
	if floats.Norm(theta, 2) > l.B-1e-9 {
		l.projected++
	}
}

// addSlope adds the gradient of a sample's Huber loss.
func addSlope(sum, theta []float64, s papertest.Sample) {
	z := (s.Y - floats.Dot(s.Phi, theta)) / s.Sigma
	floats.AddScaled(sum, -math.Copysign(min(math.Abs(z), s.Tau), z)/s.Sigma, s.Phi)
}

func (l *heavyLiteral) learn(x []float64, y, nu float64) {
	u, grown, alpha := papertest.InverseNorm(l.V, x), math.Pow(float64(len(l.history)+1), l.q()), 1.0
	sigma := max(nu, l.sigmaMin, u/l.c0, math.Sqrt(l.L*l.B*u)/math.Pow(2*l.c1*l.kappa(), 0.25))
	if l.onePass {
		sigma, alpha = max(nu, l.sigmaMin, u*math.Sqrt(l.beta()/(l.tau0*grown))), 4
	}
	w := u / (sigma * math.Sqrt(alpha))
	s := papertest.Sample{Phi: x, Y: y, Sigma: sigma, Tau: l.tau0 * grown * math.Sqrt(1+w*w) / w}
	l.history = append(l.history, s)
	if math.Abs(y-floats.Dot(x, l.theta))/sigma > s.Tau {
		l.clipped++
	}
	l.V.SymRankOne(l.V, 1/(alpha*sigma*sigma), mat.NewVecDense(len(x), x))
	before := l.theta
	l.descend(func(theta []float64) []float64 {
		sum := make([]float64, len(theta))
		if l.onePass { // of ⟨θ, ∇ℓ(θ_t)⟩ + ‖θ − θ_t‖²/2 in the V norm
			mat.NewVecDense(len(sum), sum).MulVec(l.V, mat.NewVecDense(len(sum), floats.SubTo(make([]float64, len(sum)), theta, before)))
			addSlope(sum, before, s)
			return sum
		}
		floats.AddScaled(sum, l.lambda, theta)
		for _, s := range l.history {
			addSlope(sum, theta, s)
		}
		return sum
	})
}

// transcribeHeavy gives the theory's constants, under which hardly anything is
// clipped, or with bold its formulas at smaller ones.
func transcribeHeavy(algorithm Algorithm, epsilon float64, bold bool) (*heavyLiteral, Options) {
	l := &heavyLiteral{onePass: algorithm == HvtUCB, d: 3, T: 100, L: 1.2, B: 0.9, lambda: 0.7, delta: 0.1, sigmaMin: 0.25, epsilon: epsilon}
	l.V, l.theta = papertest.Identity(3, l.lambda), make([]float64, 3)
	l.tau0 = math.Sqrt(2*l.kappa()) * math.Pow(math.Log(3*l.T), l.q()) / math.Pow(l.ell(), 1/(1+epsilon))
	l.c0, l.c1 = 1/math.Sqrt(23*l.ell()), math.Pow(math.Log(3*l.T), 2*l.q())/(48*math.Pow(l.ell(), 2/(1+epsilon)))
	o := Options{
		Algorithm: algorithm, Theory: true, Horizon: 100, Dimension: 3, FeatureNorm: l.L, Ball: l.B, Ridge: l.lambda,
		Delta: l.delta, SigmaMin: l.sigmaMin, MomentOrder: 1 + epsilon,
	}
	if bold {
		l.tau0, l.beta0, o.Tau0, o.Radius = 0.3, 1.3, 0.3, 1.3
		if !l.onePass {
			l.c0, l.c1, o.C0, o.C1 = 0.8, 0.1, 0.8, 0.1
		}
	}
	return l, o
}

func TestSuccessorsMatchThePseudocode(t *testing.T) {
	for _, algorithm := range []Algorithm{HeavyOFUL, HvtUCB} {
		for _, epsilon := range []float64{0.5, 1} {
			for _, bold := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s, ε %v, bold %v", algorithm, epsilon, bold), func(t *testing.T) {
					want, options := transcribeHeavy(algorithm, epsilon, bold)
					playBesideHeavy(t, newModel(t, options), want)
					if bold && min(want.clipped, want.projected) == 0 {
						t.Errorf("%d samples were clipped and %d estimates projected", want.clipped, want.projected)
					}
				})
			}
		}
	}
}

func playBesideHeavy(t *testing.T, model *Model, want *heavyLiteral) {
	t.Helper()
	rng, truth := rand.New(rand.NewPCG(1, 1)), []float64{0.6, -0.6, 0.3}
	for round := range int(want.T) {
		actions := randomActions(rng, 5, 3)
		scores, err := model.Scores(actions)
		var wanted []float64
		for _, x := range actions {
			wanted = append(wanted, floats.Dot(x, want.theta)+want.beta()*papertest.InverseNorm(want.V, x))
		}
		if err != nil || !floats.EqualApprox(scores, wanted, 1e-6) {
			t.Fatalf("round %d: scores %v, %v, want %v", round, scores, err, wanted)
		}
		x, nu := actions[floats.MaxIdx(scores)], float64(round%3)/2
		reward := floats.Dot(x, truth) + distuv.StudentsT{Sigma: nu + 1e-9, Nu: 1.6, Src: rng}.Rand()
		if err := model.Learn(x, reward, nu*nu); err != nil {
			t.Fatal(err)
		}
		want.learn(x, reward, nu)
		if !floats.EqualApprox(model.Theta(), want.theta, 1e-6) {
			t.Fatalf("round %d: θ is %v, want %v", round, model.Theta(), want.theta)
		}
	}
	if want.onePass && len(model.samples) > 0 {
		t.Error("Hvt-UCB kept samples")
	}
}

func TestTheRadiusHoldsTheTruthInTwentyDimensions(t *testing.T) {
	const d, rounds, runs = 20, 1000, 10
	for _, algorithm := range huber {
		held := 0
		for seed := range uint64(runs) {
			rng, model := rand.New(rand.NewPCG(seed, 6)), newModel(t, Options{Algorithm: algorithm, Horizon: rounds})
			truth := randomActions(rng, 1, d)[0]
			for _, phi := range randomActions(rng, rounds, d) {
				if err := model.Learn(phi, floats.Dot(phi, truth)+studentNoise(rng, 3), 1); err != nil {
					t.Fatal(err)
				}
			}
			floats.Sub(truth, model.theta)
			if model.gram.Norm(truth) <= model.radius() {
				held++
			}
		}
		t.Logf("%s: the truth is in the last set in %d runs of %d", algorithm, held, runs)
		if held < runs-1 {
			t.Fail()
		}
	}
}
