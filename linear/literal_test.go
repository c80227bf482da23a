package linear

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/internal/maths/papertest"
)

// literal is the papers' pseudocode, line by line and in their symbols. It
// shares no code with Model.
type literal struct {
	algorithm                                   Algorithm
	d, T, L, B, lambda, delta, sigmaMin, c0, c1 float64
	tau0, b                                     float64
	beta                                        func(t float64) float64

	H          *mat.SymDense
	theta      []float64
	history    []papertest.Sample
	sigmaTerms [4]int // how often each term of σ was the greatest
	onSphere   int
	dropped    int
}

func (l *literal) score(phi []float64) float64 {
	return floats.Dot(phi, l.theta) + l.beta(float64(len(l.history)))*papertest.InverseNorm(l.H, phi)
}

func (l *literal) learn(phi []float64, y, nu float64) {
	norm := papertest.InverseNorm(l.H, phi)
	sigma, tau := 1.0, math.Inf(1)
	if l.algorithm == AdaOFUL || l.algorithm == WeightedOFUL {
		terms := []float64{nu, l.sigmaMin, norm / l.c0, math.Sqrt(l.L*l.B) * math.Sqrt(norm) / math.Pow(l.c1*l.d, 0.25)}
		sigma = floats.Max(terms)
		l.sigmaTerms[floats.MaxIdx(terms)]++
	}
	if w := norm / sigma; l.algorithm == AdaOFUL {
		tau = l.tau0 * math.Sqrt(1+w*w) / w
	}
	l.history = append(l.history, papertest.Sample{Phi: phi, Y: y, Sigma: sigma, Tau: tau})
	l.H.SymRankOne(l.H, 1/(sigma*sigma), mat.NewVecDense(len(phi), phi))
	switch l.algorithm {
	case AdaOFUL, WeightedOFUL:
		l.theta = papertest.Huber(l.history, l.lambda, l.B)
		if floats.Norm(l.theta, 2) > l.B-1e-9 {
			l.onSphere++
		}
	case OFUL:
		l.theta = papertest.Huber(l.history, l.lambda, math.Inf(1))
	case TOFU:
		l.truncate()
	}
}

func (l *literal) truncate() {
	var root mat.SymDense
	if err := root.PowPSD(l.H, -0.5); err != nil {
		panic(err)
	}
	sums := mat.NewVecDense(len(l.theta), nil)
	for _, s := range l.history {
		var column mat.VecDense
		column.MulVec(&root, mat.NewVecDense(len(s.Phi), s.Phi))
		for i := range l.theta {
			if term := column.AtVec(i) * s.Y; math.Abs(term) <= math.Sqrt(l.b/math.Log(2*l.T/l.delta)) {
				sums.SetVec(i, sums.AtVec(i)+term)
			} else {
				l.dropped++
			}
		}
	}
	mat.NewVecDense(len(l.theta), l.theta).MulVec(&root, sums)
}

// setTheory takes the constants of Algorithm 1, Theorem 2.1 and Corollary 2.1.
func (l *literal) setTheory() {
	logT := math.Log(2 * l.T * l.T / l.delta)
	l.lambda, l.sigmaMin, l.c0, l.c1 = l.d/(l.B*l.B), 1/math.Sqrt(l.T), 1/(6*math.Sqrt(3*logT)), 1/(42*logT)
	kappa := l.d * math.Log(1+l.T*l.L*l.L/(l.d*l.lambda*l.sigmaMin*l.sigmaMin))
	l.tau0 = max(math.Sqrt(2*kappa), 2*math.Sqrt(l.d)) / math.Sqrt(logT)
	l.beta = func(t float64) float64 {
		prior, logt := math.Sqrt(l.lambda)*l.B, math.Log(2*t*t/l.delta)
		switch {
		case t == 0:
			return prior
		case l.algorithm == AdaOFUL:
			return 32*(kappa/l.tau0+math.Sqrt(kappa*logt)+l.tau0*logt) + 5*prior
		case l.algorithm == TOFU:
			return 4*math.Sqrt(l.d*l.b*math.Log(2*l.d*l.T/l.delta)) + prior
		}
		return math.Sqrt(2*math.Log(math.Sqrt(mat.Det(l.H)/math.Pow(l.lambda, l.d))/l.delta)) + prior
	}
}

func randomActions(rng *rand.Rand, count, d int) [][]float64 {
	actions := make([][]float64, count)
	for i := range actions {
		for range d {
			actions[i] = append(actions[i], rng.NormFloat64())
		}
		floats.Scale((0.5+rng.Float64()/2)/floats.Norm(actions[i], 2), actions[i])
	}
	return actions
}

// studentNoise has mean 0 and variance 1.
func studentNoise(rng *rand.Rand, freedom float64) float64 {
	return distuv.StudentsT{Sigma: math.Sqrt(1 - 2/freedom), Nu: freedom, Src: rng}.Rand()
}

func transcribe(algorithm Algorithm, theory bool) (*literal, Options) {
	l := &literal{
		algorithm: algorithm, d: 3, T: 120, L: 1.2, B: 0.9, delta: 0.1, lambda: 0.7,
		sigmaMin: 0.25, c0: 0.8, c1: 2, tau0: 0.4, b: 0.5, beta: func(float64) float64 { return 1.3 },
	}
	o := Options{Algorithm: algorithm, Horizon: 120, Theory: theory, Ball: l.B, Delta: l.delta, Dimension: 3}
	if o.isWeighted() {
		o.FeatureNorm = l.L
	}
	if algorithm == TOFU {
		o.Moment, o.Refit = l.b, 1
	}
	if theory {
		l.setTheory()
	} else {
		o.Ridge, o.Radius = l.lambda, l.beta(0)
		if o.isWeighted() {
			o.SigmaMin, o.C0, o.C1 = l.sigmaMin, l.c0, l.c1
		}
		if algorithm == AdaOFUL {
			o.Tau0, o.Refit = l.tau0, 1
		}
	}
	l.H, l.theta = papertest.Identity(3, l.lambda), make([]float64, 3)
	return l, o
}

func TestModelMatchesThePseudocode(t *testing.T) {
	for _, algorithm := range []Algorithm{AdaOFUL, OFUL, WeightedOFUL, TOFU} {
		for _, theory := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, theory %v", algorithm, theory), func(t *testing.T) {
				want, options := transcribe(algorithm, theory)
				playBeside(t, newModel(t, options), want)
				if theory {
					return
				}
				if options.isWeighted() && (min(want.sigmaTerms[0], want.sigmaTerms[1], want.sigmaTerms[2], want.sigmaTerms[3]) == 0 || want.onSphere == 0) {
					t.Errorf("a step went unused: terms of σ %v, fits on the sphere %d", want.sigmaTerms, want.onSphere)
				}
				if algorithm == TOFU && want.dropped == 0 {
					t.Error("nothing was truncated")
				}
			})
		}
	}
}

func playBeside(t *testing.T, model *Model, want *literal) {
	t.Helper()
	rng, truth := rand.New(rand.NewPCG(1, 1)), []float64{0.6, -0.6, 0.3}
	for round := range int(want.T) {
		actions := randomActions(rng, 5, 3)
		scores, err := model.Scores(actions)
		if err != nil {
			t.Fatal(err)
		}
		var wanted []float64
		for _, phi := range actions {
			wanted = append(wanted, want.score(phi))
		}
		if !floats.EqualApprox(scores, wanted, 1e-6) || floats.MaxIdx(scores) != floats.MaxIdx(wanted) {
			t.Fatalf("round %d: scores %v, want %v", round, scores, wanted)
		}
		phi, nu := actions[floats.MaxIdx(scores)], float64(round%3)/2
		reward := floats.Dot(phi, truth) + nu*studentNoise(rng, 2.2)
		if err := model.Learn(phi, reward, nu*nu); err != nil {
			t.Fatal(err)
		}
		want.learn(phi, reward, nu)
		if !floats.EqualApprox(model.Theta(), want.theta, 1e-6) {
			t.Fatalf("round %d: θ is %v, want %v", round, model.Theta(), want.theta)
		}
		if last := want.history[round]; want.algorithm == AdaOFUL {
			if s := model.samples[round]; !scalar.EqualWithinRel(s.Sigma, last.Sigma, 1e-9) || !scalar.EqualWithinRel(s.Tau, last.Tau, 1e-9) {
				t.Fatalf("round %d: sample %v, want %v", round, s, last)
			}
		}
	}
}

// The maximum of a linear function lies on one of the two boundaries, so in
// two dimensions walking both finds it.
func TestIntersectMatchesAWalkOfTheBoundary(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	model := newModel(t, Options{Horizon: 40, Radius: 1.2, Intersect: true})
	tighter := 0
	for round := range 40 {
		phi := randomActions(rng, 1, 2)[0]
		scores, err := model.Scores([][]float64{phi})
		if err != nil {
			t.Fatal(err)
		}
		full, best := model.grown(2), math.Inf(-1)
		for angle := 0.0; angle < 2*math.Pi; angle += 2e-4 {
			onBall := []float64{math.Cos(angle), math.Sin(angle)}
			if full.gram.Norm([]float64{onBall[0] - full.theta[0], onBall[1] - full.theta[1]}) <= 1.2 {
				best = max(best, floats.Dot(phi, onBall))
			}
			onEllipse := floats.AddScaledTo(make([]float64, 2), full.theta, 1.2/full.gram.Norm(onBall), onBall)
			if floats.Norm(onEllipse, 2) <= 1 {
				best = max(best, floats.Dot(phi, onEllipse))
			}
		}
		if math.Abs(scores[0]-best) > 3e-4 {
			t.Fatalf("round %d: score %v, want %v", round, scores[0], best)
		}
		if best < full.mean(phi)+1.2*full.width(phi, make([]float64, 2))-0.01 && best < floats.Norm(phi, 2)-0.01 {
			tighter++
		}
		if err := model.Learn(phi, 0.95*phi[0]+0.3*rng.NormFloat64(), 0.09); err != nil {
			t.Fatal(err)
		}
	}
	if tighter < 3 {
		t.Errorf("both constraints mattered in only %d rounds", tighter)
	}
}
