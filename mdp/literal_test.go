package mdp

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/maths/papertest"
)

const toyStates, toyActions, toySteps, toyDimension = 4, 2, 3, 3

// toy is a small problem with a φ̃ of its own. It need not be linear: the two
// sides of the comparison must agree on any data.
type toy struct {
	rng     *rand.Rand
	actions [toyStates][]Action
}

func newToy() *toy {
	w := &toy{rng: rand.New(rand.NewPCG(1, 1))}
	vector := func() []float64 {
		v := []float64{w.rng.ExpFloat64(), w.rng.ExpFloat64(), w.rng.ExpFloat64()}
		floats.Mul(v, v)
		return floats.ScaleTo(v, 1/floats.Sum(v), v)
	}
	for s := range w.actions {
		for range toyActions {
			w.actions[s] = append(w.actions[s], Action{vector(), vector()})
		}
	}
	return w
}

func (w *toy) step(s, a int) (next int, reward float64) {
	z := draw.Pick(w.actions[s][a].Phi, w.rng.Float64())
	noise := w.rng.NormFloat64() / math.Sqrt(w.rng.ExpFloat64())
	return z + w.rng.IntN(2), float64(z)/2 + float64(z)*noise/5
}

// literal is Algorithm 3, line by line and in the paper's symbols. It lists
// the states, keeps Q as tables and forms μ.
type literal struct {
	o              Options
	H, Ht          [toySteps]*mat.SymDense
	detLast        [toySteps]float64
	detFit         [toySteps]float64 // of H̃ at the last fit of ψ
	theta, psi     [toySteps][]float64
	rewards, sq    [toySteps][]papertest.Sample
	next           [toySteps][]int
	QUpper, QLower [toySteps + 1][toyStates][toyActions]float64
	switches       int
	sigmaTerms     [5]int // how often each term of (A.5) was the greatest
}

func newLiteral(o Options) *literal {
	l := &literal{o: o}
	for h := range toySteps {
		l.H[h], l.Ht[h] = papertest.Identity(toyDimension, o.Ridge), papertest.Identity(toyDimension, o.Ridge)
		l.detLast[h], l.theta[h], l.psi[h] = mat.Det(l.H[h]), make([]float64, toyDimension), make([]float64, toyDimension)
		l.detFit[h] = l.detLast[h]
		for s := range toyStates {
			l.QUpper[h][s] = [toyActions]float64{o.MaxValue, o.MaxValue}
		}
	}
	return l
}

// P returns [P̂ f](φ), where f is of the optimistic and pessimistic V at h+1.
func (l *literal) P(h int, phi []float64, f func(upper, lower float64) float64) (sum float64) {
	for s := range toyStates {
		column := make([]float64, toyDimension)
		for j, sample := range l.rewards[h] {
			if l.next[h][j] == s {
				floats.AddScaled(column, 1/(sample.Sigma*sample.Sigma), sample.Phi)
			}
		}
		mu := papertest.Solve(l.H[h], column)
		sum += floats.Dot(phi, mu) * f(slices.Max(l.QUpper[h+1][s][:]), slices.Max(l.QLower[h+1][s][:]))
	}
	return sum
}

func upperV(upper, _ float64) float64 { return upper }
func lowerV(_, lower float64) float64 { return lower }

// lazy is the default's schedule: θ is fitted at a switch, and ψ when det H̃ has
// doubled.
func (l *literal) lazy() bool { return !l.o.Exact && l.o.Algorithm != LSVIUCB }

func (l *literal) plan(w *toy) {
	doubled := l.o.Algorithm == LSVIUCB && len(l.rewards[0]) > 0
	for h := range toySteps {
		doubled = doubled || mat.Det(l.H[h]) >= 2*l.detLast[h]
	}
	if !doubled {
		return
	}
	l.switches++
	for h := toySteps - 1; h >= 0; h-- {
		l.detLast[h] = mat.Det(l.H[h])
		if l.lazy() {
			l.theta[h] = papertest.Huber(l.rewards[h], l.o.Ridge, l.o.Ball)
		}
		for s := range toyStates {
			for a, action := range w.actions[s] {
				phi := action.Phi
				r, bonus := floats.Dot(phi, l.theta[h]), l.o.Radius*papertest.InverseNorm(l.H[h], phi)
				hat, check := r+l.P(h, phi, upperV)+bonus, r+l.P(h, phi, lowerV)-bonus
				if l.o.Algorithm == LSVIUCB {
					l.QUpper[h][s][a] = min(hat, l.o.MaxValue)
					continue
				}
				l.QUpper[h][s][a] = min(hat, l.QUpper[h][s][a], l.o.MaxValue)
				l.QLower[h][s][a] = max(check, l.QLower[h][s][a], 0)
			}
		}
	}
}

func (l *literal) sigma(h int, phi, phiT []float64) float64 {
	o, cH := l.o, l.o.MaxValue
	norm, normT := papertest.InverseNorm(l.H[h], phi), papertest.InverseNorm(l.Ht[h], phiT)
	b := max(norm, normT)
	varR := floats.Dot(phiT, l.psi[h]) - math.Pow(min(max(floats.Dot(phi, l.theta[h]), 0), cH), 2)
	square := l.P(h, phi, func(upper, _ float64) float64 { return upper * upper })
	varV := min(max(square, 0), cH*cH) - math.Pow(min(max(l.P(h, phi, upperV), 0), cH), 2)
	gap := l.P(h, phi, func(upper, lower float64) float64 { return upper - lower })
	E := min(cH*cH, 2*cH*o.CoarseRadius*norm+cH*gap)
	R := o.SquareRadius*normT + 2*cH*o.RewardRadius*norm
	U := min(o.MaxDeviation*o.MaxDeviation, o.ErrorWeight*(11*cH*o.CoarseRadius*norm+4*cH*gap))
	terms := []float64{
		o.SigmaMin * o.SigmaMin, o.GapWeight * E, varR + varV + R + U, b * b / (o.C0 * o.C0),
		(o.Ball/math.Sqrt(o.C1*toyDimension) + cH*o.RangeWeight) * b,
	}
	l.sigmaTerms[floats.MaxIdx(terms)]++
	return math.Sqrt(floats.Max(terms))
}

func (l *literal) learn(h int, action Action, r float64, next int) {
	o, phi, phiT := l.o, action.Phi, action.SquarePhi
	sigma, ball := o.SigmaMin, math.Inf(1)
	if o.Algorithm != LSVIUCB {
		sigma, ball = l.sigma(h, phi, phiT), o.Ball
	}
	w, wT := papertest.InverseNorm(l.H[h], phi)/sigma, papertest.InverseNorm(l.Ht[h], phiT)/sigma
	tau, tauT := math.Inf(1), math.Inf(1)
	if o.Algorithm == VARA {
		tau, tauT = o.Tau0*math.Sqrt(1+w*w)/w, o.SquareTau0*math.Sqrt(1+wT*wT)/wT
	}
	l.rewards[h] = append(l.rewards[h], papertest.Sample{Phi: phi, Y: r, Sigma: sigma, Tau: tau})
	l.sq[h] = append(l.sq[h], papertest.Sample{Phi: phiT, Y: r * r, Sigma: sigma, Tau: tauT})
	l.next[h] = append(l.next[h], next)
	l.H[h].SymRankOne(l.H[h], 1/(sigma*sigma), mat.NewVecDense(toyDimension, phi))
	l.Ht[h].SymRankOne(l.Ht[h], 1/(sigma*sigma), mat.NewVecDense(toyDimension, phiT))
	if !l.lazy() {
		l.theta[h] = papertest.Huber(l.rewards[h], o.Ridge, ball)
	}
	if det := mat.Det(l.Ht[h]); !l.lazy() || det >= 2*l.detFit[h] {
		l.psi[h], l.detFit[h] = papertest.Huber(l.sq[h], o.Ridge, ball), det
	}
}

func toyOptions(algorithm Algorithm) Options {
	o := Options{
		Algorithm: algorithm, Steps: toySteps, Dimension: toyDimension,
		MaxValue: 3, MaxDeviation: 0.3, Ball: 1.1, Ridge: 0.1, Radius: 1.2, SigmaMin: 0.42,
	}
	if algorithm != LSVIUCB {
		o.Exact, o.SquareBall = true, o.Ball
		o.CoarseRadius, o.RewardRadius, o.SquareRadius = 0.3, 0.01, 0.02
		o.C0, o.C1, o.GapWeight, o.RangeWeight, o.ErrorWeight = 1.3, 4, 0.06, 0.1, 0.005
	}
	if algorithm == VARA {
		o.Tau0, o.SquareTau0 = 0.5, 0.8
	}
	return o
}

func TestAgentMatchesAlgorithm3(t *testing.T) {
	var cases []Options
	for _, algorithm := range algorithms {
		o := toyOptions(algorithm)
		cases = append(cases, o)
		if o.Exact {
			o.Exact = false
			cases = append(cases, o)
		}
	}
	for _, o := range cases {
		t.Run(fmt.Sprintf("%s, exact %v", o.Algorithm, o.Exact), func(t *testing.T) {
			agent, err := New(o)
			if err != nil {
				t.Fatal(err)
			}
			want, world := newLiteral(o), newToy()
			for range 80 {
				s := world.rng.IntN(toyStates)
				for h := range toySteps {
					s = stepBeside(t, agent, want, world, h, s)
				}
				want.plan(world)
				compareValues(t, agent, want, world)
			}
			t.Logf("%d switches; terms of σ %v", want.switches, want.sigmaTerms)
			if want.switches < 10 || o.Algorithm == VARA && (slices.Min(want.sigmaTerms[:]) == 0 || want.QLower[0][0][0] == 0) {
				t.Error("part of the algorithm went unused")
			}
		})
	}
}

func stepBeside(t *testing.T, agent *Agent, want *literal, world *toy, h, s int) (next int) {
	t.Helper()
	a, err := agent.Act(world.actions[s])
	if q := want.QUpper[h][s]; err != nil || q[a] != slices.Max(q[:]) {
		t.Fatalf("action %d, %v; Q is %v", a, err, q)
	}
	next, reward := world.step(s, a)
	if err := agent.Learn(reward, false); err != nil {
		t.Fatal(err)
	}
	want.learn(h, world.actions[s][a], reward, next)
	if want.o.Algorithm == LSVIUCB {
		return next
	}
	st, k := &agent.learner.stages[h], len(want.rewards[h])-1
	if got := st.reward.samples[k].Sigma; !scalar.EqualWithinRel(got, want.rewards[h][k].Sigma, 1e-6) {
		t.Fatalf("episode %d, step %d: σ is %v, want %v", k, h, got, want.rewards[h][k].Sigma)
	}
	// The last step may have brought a switch, which the transcription has yet to make.
	ahead := want.lazy() && agent.Progress().Switches > want.switches
	if !ahead && !floats.EqualApprox(st.reward.coefficients, want.theta[h], 1e-6) || !floats.EqualApprox(st.square.coefficients, want.psi[h], 1e-6) {
		t.Fatalf("episode %d, step %d: θ and ψ are %v and %v, want %v and %v",
			k, h, st.reward.coefficients, st.square.coefficients, want.theta[h], want.psi[h])
	}
	return next
}

// compareValues checks both the cached values and those worked out afresh.
func compareValues(t *testing.T, agent *Agent, want *literal, world *toy) {
	t.Helper()
	if got := agent.Progress().Switches; got != want.switches {
		t.Fatalf("%d switches, want %d", got, want.switches)
	}
	for h := range toySteps {
		for s, actions := range world.actions {
			upper, lower, err := agent.Values(h, actions)
			fresh := agent.learner.evaluate(h, actions)
			got := slices.Concat(upper, lower, fresh.upper, fresh.lower)
			wanted := slices.Repeat(slices.Concat(want.QUpper[h][s][:], want.QLower[h][s][:]), 2)
			if err != nil || !floats.EqualApprox(got, wanted, 1e-6) {
				t.Fatalf("step %d, state %d: Q is %v, %v; want %v", h, s, got, err, wanted)
			}
		}
	}
}

// The figures come from a separate evaluation of the paper's formulas.
func TestTheoryConstants(t *testing.T) {
	o := Options{Theory: true, Steps: 4, Dimension: 3, Episodes: 1000, MaxValue: 2, MaxDeviation: 1, Ball: 1.5, SquareDeviation: 5}.withDefaults()
	got := []float64{o.Ridge, o.SigmaMin, o.C0, o.C1, o.Tau0, o.SquareTau0, o.RewardRadius, o.SquareRadius, o.CoarseRadius, o.Radius, o.GapWeight}
	want := []float64{0.16, 15.69628, 0.02213932, 0.001260384, 0.8447332, 0.7970155, 2410.911, 1426.677, 157.5698, 4760.291, 108}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return scalar.EqualWithinRel(a, b, 1e-5) }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Here κ = 3·log(1 + 1000/(3·0.16·15.69628²)) = 6.73996.
func TestRidgeHasTheoryRadiiOfItsOwn(t *testing.T) {
	o := Options{Algorithm: LSVIUCBPlusPlus, Theory: true, Steps: 4, Dimension: 3, Episodes: 1000, MaxValue: 2, MaxDeviation: 1, Ball: 1.5, SquareDeviation: 5}.withDefaults()
	root := math.Sqrt(6.73996 + 2*math.Log(80))
	if got, want := []float64{o.RewardRadius, o.SquareRadius}, []float64{root + 0.6, root*5/15.69628 + 0.6}; !floats.EqualApprox(got, want, 1e-4) {
		t.Errorf("got %v, want %v", got, want)
	}
}
