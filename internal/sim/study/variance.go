package study

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catoni"
	"github.com/ballast-bandits/ballast/linear"
)

var varianceStudy = Study{
	Name:     "variance",
	Question: "Does regret fall with √Σσ², down to no noise at all?",
	Seeds:    10, Rounds: 5000,
	run: runVariance,
}

const linearDimension, linearActions, linearPool = 3, 10, 256

// linearBandit offers a run of unit vectors from a pool. The mean is their
// product with one more, scaled to lie inside the unit ball.
func linearBandit(seed uint64, draw noise, sigma float64) bandit {
	r := newRand(seed, 1)
	unit := func() []float64 {
		x := make([]float64, linearDimension)
		for i := range x {
			x[i] = r.NormFloat64()
		}
		floats.Scale(1/floats.Norm(x, 2), x)
		return x
	}
	theta := unit()
	actions, means := make([]ballast.Action, linearPool), make([]float64, linearPool)
	for i := range actions {
		x := unit()
		actions[i].Features, means[i] = ballast.Features{"x": x[0], "y": x[1], "z": x[2]}, 0.8*floats.Dot(theta, x)
	}
	return bandit{
		offer: func(r *rand.Rand) (ballast.Context, []ballast.Action, []float64) {
			first := r.IntN(linearPool - linearActions)
			return nil, actions[first : first+linearActions], means[first : first+linearActions]
		},
		reward: draw.reward(sigma),
	}
}

// studentNoise is Student's t with 5 degrees of freedom: the heaviest of whole
// degree with the fourth moment that VACB assumes.
func studentNoise(r *rand.Rand, _ int) float64 {
	squares := 0.0
	for range 5 {
		z := r.NormFloat64()
		squares += z * z
	}
	return r.NormFloat64() * math.Sqrt(3/squares)
}

// linearPolicy returns AdaOFUL or a Catoni algorithm, told the ball of a linearBandit.
func (s Settings) linearPolicy(name string, seed uint64) (ballast.Policy, error) {
	if name == string(linear.AdaOFUL) {
		return linear.New(linear.Options{Seed: seed, Horizon: s.Rounds, Theory: s.Theory, Dimension: linearDimension, Ball: 1})
	}
	return catoni.New(catoni.Algorithm(name), catoni.Linear(1), s.catoniOptions(seed, nil))
}

func runVariance(ctx context.Context, settings Settings) ([]Claim, []Section, error) {
	table := Table{
		Labels: []string{"policy", "σ"}, Columns: []string{"√Σσ²", "regret", "std. error", "regret/√Σσ²", "late share"},
		Shares: []string{"late share"},
	}
	plot := Plot{
		Title: "Regret against the noise", Caption: "Bands are two standard errors. The bounds are straight lines with an offset.",
		XLabel: "√Σσ²", YLabel: "regret",
	}
	var claims []Claim
	var settled []inequality
	found := outcomes{}
	for _, name := range []string{string(linear.AdaOFUL), string(catoni.OFUL), string(catoni.VACB)} {
		curve := Curve{Name: name}
		for _, sigma := range []float64{0, 0.03, 0.1, 0.3, 1} {
			records, err := overSeeds(ctx, settings, func(seed uint64) (record, error) {
				policy, err := settings.linearPolicy(name, seed)
				if err != nil {
					return record{}, err
				}
				return linearBandit(seed, studentNoise, sigma).play(ctx, policy, settings.Rounds, seed)
			})
			if err != nil {
				return nil, nil, err
			}
			regrets, root := each(records, record.totalRegret), rootVariance(records)
			found.set(name, fmt.Sprint(sigma), regrets)
			if sigma == 0 {
				late, uniform := each(records, func(r record) float64 { return r.late }), each(records, func(r record) float64 { return r.lateUniform })
				settled = append(settled, below(name, late, uniform).times(0.01))
			}
			mean, standardError := meanAndError(regrets)
			ratio := math.NaN()
			if root > 0 {
				ratio = mean / root
			}
			table.add([]string{name, strconv.FormatFloat(sigma, 'g', -1, 64)}, root, mean, standardError, ratio, lateShare(records))
			curve.addMean(root, regrets)
		}
		plot.Curves = append(plot.Curves, curve)
		falls := func(quiet, loud string) inequality {
			return below("σ = "+quiet+" and "+loud, found.of(name, quiet), found.of(name, loud))
		}
		claims = append(claims, judge("The regret of "+name+" falls with the noise", falls("0.3", "1"), falls("0", "0.3")))
	}
	matches := func(sigma string) inequality {
		return below("σ = "+sigma, found.of(string(catoni.VACB), sigma), found.of(string(catoni.OFUL), sigma)).times(2)
	}
	claims = append(claims,
		judge("Without noise, the regret of the last tenth is under 1% of uniform play's", settled...),
		judge("Not told the variance, vacb has at most twice the regret of catoni-oful", matches("0.1"), matches("1")))
	text := fmt.Sprintf("A linear problem in %d dimensions, with %d actions a round and Student-t noise of deviation σ.\n"+
		"AdaOFUL and Catoni-OFUL are told σ. VACB is not, and has the same settings in every row.\n"+
		"Late share is the regret in the last tenth of the rounds over uniform play's.", linearDimension, linearActions)
	logarithmic := plot
	logarithmic.Title, logarithmic.Caption, logarithmic.LogY = "The same, on a logarithmic scale", "", true
	return claims, []Section{{Title: "Regret against the total variance", Text: text, Table: table, Plots: []Plot{plot, logarithmic}}}, nil
}
