package catoni

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// paper is the pseudocode over a finite class, with every sum taken afresh. It
// shares no code with the algorithms. A point lists each function's value.
type paper struct {
	candidates bool
	class      []int
	layers     []*layer

	// How often each step was taken, to show that the comparison reached it.
	dropped, eliminated, explored, exploited, emptySets int
}

type layer struct {
	x       [][]float64
	y, w    []float64 // w is σ̄ or w
	set     []int
	fit     int // −1 before the first
	beta    float64
	lambda  float64
	trusted bool
}

// Numbers at which sets shrink within a short run.
const (
	paperIota, paperBound, paperBurnIn = 1.3, 1.5, 4.0
	paperAlpha, paperBeta, paperWeight = 0.05, 2.5, 0.3
	paperLambda, paperGamma            = 0.7, 1.0 / 16
	paperVariance, paperSquareVariance = 0.1, 0.3
)

var (
	ofulParams = map[Param]float64{
		Iota: paperIota, ValueBound: paperBound, NoiseRange: 100, BurnIn: paperBurnIn, RefitGrowth: 0, Lambda: paperLambda,
		Alpha: paperAlpha, Radius: paperBeta, UncertaintyWeight: paperWeight,
	}
	vacbParams = map[Param]float64{
		Iota: paperIota, ValueBound: paperBound, NoiseRange: 100, BurnIn: paperBurnIn, RefitGrowth: 0, Lambda: paperLambda,
		Elimination: 2, FirstLevel: 0, Gamma: paperGamma, Variance: paperVariance, SquareVariance: paperSquareVariance,
		VarianceBonus: 0.02, VarianceFloor: 0.03, RadiusVariance: 0.9, RadiusFloor: 1.1, RadiusFloor1: 0.2, RadiusFloor2: 0.3,
	}
)

// catoniMean is (2).
func catoniMean(z []float64, theta float64) float64 {
	low, high := slices.Min(z), slices.Max(z)
	for range 42 {
		x, sum := (low+high)/2, 0.0
		for _, zi := range z {
			if u := theta * (zi - x); u >= 0 {
				sum += math.Log(1 + u + u*u/2)
			} else {
				sum -= math.Log(1 - u + u*u/2)
			}
		}
		if sum > 0 {
			low = x
		} else {
			high = x
		}
	}
	return low
}

// sum returns Σ((f − g)/w)^power.
func (l *layer) sum(f, g int, power float64) (total float64) {
	for i, x := range l.x {
		total += math.Pow((x[f]-x[g])/l.w[i], power)
	}
	return total
}

// d is Definition 2.2, and (5).
func (l *layer) d(x []float64, among []int) (sup float64) {
	for _, f := range among {
		for _, g := range among {
			sup = max(sup, math.Abs(x[f]-x[g])/math.Sqrt(l.sum(f, g, 2)+l.lambda))
		}
	}
	return sup
}

// excess is L(f, g) of (3).
func (l *layer) excess(f, g int, theta func(f, g int) float64) float64 {
	var z []float64
	for i, x := range l.x {
		z = append(z, (x[f]-x[g])*(x[g]-l.y[i])/(l.w[i]*l.w[i]))
	}
	return l.sum(f, g, 2) + 2*float64(len(z))*catoniMean(z, theta(f, g))
}

// allowed returns the functions that (3), (7), (24) or (28) lets be the estimate.
func (p *paper) allowed(l *layer, theta func(f, g int) float64) (functions []int) {
	worst, least := map[int]float64{}, math.Inf(1)
	among := l.set
	if p.candidates {
		among = p.class
	}
	for _, f := range among {
		for _, g := range among {
			if p.candidates {
				worst[f] = max(worst[f], -l.excess(g, f, theta))
			} else {
				worst[f] = max(worst[f], l.excess(f, g, theta))
			}
		}
		least = min(least, worst[f])
	}
	if p.candidates && least > l.beta*l.beta/4 {
		p.emptySets++
	} else if p.candidates {
		least = l.beta * l.beta / 4
	}
	for _, f := range among {
		if worst[f] <= least+1e-7 {
			functions = append(functions, f)
		}
	}
	return functions
}

// update checks that the paper allows the policy's estimate, and then builds
// the confidence set round it.
func (p *paper) update(t *testing.T, l *layer, got *level, theta func(f, g int) float64, margin float64) {
	t.Helper()
	set := got.set.(*finiteSet)
	if allowed := p.allowed(l, theta); !slices.Contains(allowed, set.estimate) {
		t.Fatalf("sample %d: the estimate is %d, not one of %v", len(l.x), set.estimate, allowed)
	}
	l.fit, l.trusted = set.estimate, len(l.x) >= paperBurnIn
	before := len(l.set)
	if p.candidates {
		l.set = p.class
	}
	l.set = slices.DeleteFunc(slices.Clone(l.set), func(f int) bool { return l.trusted && l.sum(f, l.fit, 2)+margin > l.beta*l.beta })
	p.dropped += max(0, before-len(l.set))
	weight := 1 / math.Pow(l.w[len(l.w)-1], 2)
	if len(got.points) != len(l.x) || !near(got.weights[len(l.x)-1], weight, 1e-9) || !near(got.radius, l.beta, 1e-7) || !slices.Equal(set.members, l.set) {
		t.Fatalf("got weights %v, radius %v and set %v, want sample %d with %v, %v and %v", got.weights, got.radius, set.members, len(l.x), weight, l.beta, l.set)
	}
}

func (l *layer) optimistic(offer [][]float64, among []int) []int {
	value := func(a int) float64 {
		best := math.Inf(-1)
		for _, f := range l.set {
			best = max(best, offer[a][f])
		}
		return best
	}
	return slices.DeleteFunc(slices.Clone(among), func(a int) bool {
		return slices.ContainsFunc(among, func(b int) bool { return value(b) > value(a) })
	})
}

func (p *paper) learnOFUL(t *testing.T, got *level, x []float64, y, sigma float64) {
	t.Helper()
	l := p.layers[0]
	d := l.d(x, l.set)
	theta := func(f, g int) float64 {
		return 2 * paperIota / math.Sqrt(l.sum(f, g, 2)*(1+math.Sqrt(l.beta*l.beta+l.lambda)/(2*paperIota))+1)
	}
	if p.candidates {
		d = l.d(x, p.class)
		theta = func(f, g int) float64 {
			return math.Sqrt(paperIota * paperIota / (l.sum(f, g, 2) + 2*l.sum(f, g, 4) + 1))
		}
	}
	l.x, l.y = append(l.x, x), append(l.y, y)
	l.w = append(l.w, max(paperAlpha, sigma, math.Sqrt(paperWeight*paperIota*paperBound*d)))
	p.update(t, l, got, theta, 0)
}

// chooseVACB returns the actions that lines 4 to 13 allow, and the level that
// takes the sample, or −1.
func (p *paper) chooseVACB(offer [][]float64) (actions []int, number int) {
	actions = upTo(len(offer))
	for number = 0; ; number++ {
		l, rho := p.layers[number], math.Pow(2, -float64(number))
		above := func(limit float64) []int {
			return slices.DeleteFunc(slices.Clone(actions), func(a int) bool { return l.d(offer[a], l.set) <= limit })
		}
		switch {
		case len(above(paperGamma)) == 0:
			p.exploited++
			return l.optimistic(offer, actions), -1
		case len(above(rho)) > 0:
			p.explored++
			return p.ranked(offer, above(rho), number), number
		case l.trusted:
			all := slices.Clone(actions)
			actions = slices.DeleteFunc(actions, func(a int) bool {
				return slices.ContainsFunc(all, func(b int) bool { return offer[a][l.fit] < offer[b][l.fit]-2*rho*l.beta })
			})
			p.eliminated += len(all) - len(actions)
		}
	}
}

// ranked is our choice at line 13: the best by the estimate of the level above.
func (p *paper) ranked(offer [][]float64, actions []int, number int) []int {
	if number == 0 {
		return actions
	}
	above := p.layers[number-1]
	return slices.DeleteFunc(slices.Clone(actions), func(a int) bool {
		return slices.ContainsFunc(actions, func(b int) bool { return above.estimate(offer[b]) > above.estimate(offer[a]) })
	})
}

func (l *layer) estimate(x []float64) (mean float64) {
	if l.fit >= 0 {
		return x[l.fit]
	}
	for _, value := range x {
		mean += value / float64(len(x))
	}
	return mean
}

func (p *paper) learnVACB(t *testing.T, got *level, number int, x []float64, y float64) {
	t.Helper()
	l, rho := p.layers[number], math.Pow(2, -float64(number))
	l.w = append(l.w, l.d(x, l.set)/rho)
	l.x, l.y = append(l.x, x), append(l.y, y)

	var squares []float64
	for i, x := range l.x {
		residual := (l.y[i] - l.estimate(x)) / l.w[i]
		squares = append(squares, residual*residual)
	}
	before := l.beta
	thetaVar := 1 / (12 * (2*paperVariance + paperSquareVariance + paperBound*paperBound + 16*rho*rho*before*before))
	variance := float64(len(squares))*catoniMean(squares, thetaVar) + 0.02 + 0.03*l.lambda
	l.beta = math.Sqrt(0.9*paperIota*paperIota*rho*rho*variance + (1.1+0.2*rho+0.3*rho*rho)*l.lambda)
	theta := func(f, g int) float64 {
		return paperIota / math.Sqrt(rho*rho*before*before*(variance+l.sum(f, g, 2))+l.lambda*l.lambda)
	}
	if p.candidates {
		p.update(t, l, got, theta, 0)
	} else {
		p.update(t, l, got, theta, l.lambda)
	}
}

// follow plays a policy and the pseudocode side by side.
func (p *paper) follow(t *testing.T, algorithm Algorithm, seed uint64) {
	const functions, rounds = 5, 90
	p.class, p.layers = upTo(functions), nil
	params := ofulParams
	if algorithm.hasLevels() {
		params = vacbParams
		for number := range 5 {
			lambda := paperLambda * math.Pow(4, -float64(number))
			p.layers = append(p.layers, &layer{set: p.class, fit: -1, lambda: lambda, beta: 2 * math.Sqrt(lambda)})
		}
	} else {
		p.layers = []*layer{{set: p.class, lambda: paperLambda, beta: paperBeta}}
	}
	params = maps.Clone(params)
	if p.candidates {
		params[CandidateSlack] = 0.25
	}
	policy := must(New(algorithm, pointClass{}, Options{Horizon: rounds, Seed: seed, Params: params}))
	policy.Reseed(seed)
	r := rand.New(rand.NewPCG(seed, 1))
	for round := range rounds {
		offer := gradedOffer(r, 4, functions)
		want, number := p.layers[0].optimistic(offer, upTo(len(offer))), 0
		if algorithm.hasLevels() {
			want, number = p.chooseVACB(offer)
		}
		decision := must(policy.Decide(nil, pointActions(offer)))
		for a, got := range decision.Probabilities {
			if (got > 0) != slices.Contains(want, a) || got > 0 && !near(got, 1/float64(len(want)), 1e-12) {
				t.Fatalf("seed %d, round %d: probabilities %v, want them even over %v", seed, round, decision.Probabilities, want)
			}
		}

		x, sigma := offer[decision.Index], 0.6*r.Float64()
		outcome := decision.Outcome(x[0] + sigma*r.NormFloat64()/math.Sqrt(r.ExpFloat64()))
		outcome.Variance = new(sigma * sigma)
		check(policy.Learn(outcome))
		// The one departure: the paper forgets a round of line 7, and here it goes
		// to the first level that is uncertain of it.
		for i := 0; number < 0 && i < len(p.layers); i++ {
			if l := p.layers[i]; l.d(x, l.set) > math.Pow(2, -float64(i)) {
				number = i
			}
		}
		if levels := policy.learner.levels(0); !algorithm.hasLevels() {
			p.learnOFUL(t, levels[0], x, outcome.Reward, sigma)
		} else if number >= 0 {
			p.learnVACB(t, levels[number], number, x, outcome.Reward)
		}
	}
}

func TestAlgorithmsFollowThePseudocode(t *testing.T) {
	for _, algorithm := range algorithms {
		t.Run(string(algorithm), func(t *testing.T) {
			p := paper{candidates: algorithm.usesCandidates()}
			for seed := range uint64(7) {
				p.follow(t, algorithm, seed)
			}
			t.Logf("dropped %d functions and %d actions; explored %d and exploited %d times; %d empty candidate sets",
				p.dropped, p.eliminated, p.explored, p.exploited, p.emptySets)
			if p.dropped < 8 || algorithm.hasLevels() && min(p.eliminated, p.explored, p.exploited) < 10 {
				t.Error("some step was hardly taken")
			}
		})
	}
}
