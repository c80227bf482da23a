package study

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catoni"
)

var lowerBoundStudy = Study{
	Name:     "lower-bound",
	Question: "Must regret grow with the variance of the actions played, even if the best has none?",
	Seeds:    20, Rounds: 4000,
	run: runLowerBound,
}

// hardPair is the two instances of Ye et al.'s appendix B.1. The safe arm always
// pays σ(1 + 1/R). The risky arm pays 0, 2σ or 2σR, and its mean is
// (σ ± ε)(1 + 1/R), by the sign of the instance.
type hardPair struct {
	sigma, reach, epsilon float64
}

func newHardPair(rounds int) hardPair {
	p := hardPair{sigma: 0.5, reach: 10}
	p.epsilon = p.sigma / (2 * math.Sqrt((1+1/(p.reach*p.reach))*float64(rounds)))
	return p
}

func (p hardPair) mean(sign float64) float64 { return (p.sigma + sign*p.epsilon) * (1 + 1/p.reach) }

// chances returns the probabilities of the rewards 2σ and 2σR.
func (p hardPair) chances(sign float64) (small, large float64) {
	small = (p.sigma + sign*p.epsilon) / (2 * p.sigma)
	return small, small / (p.reach * p.reach)
}

func (p hardPair) instance(sign float64) bandit {
	actions, means := ballast.Actions("safe", "risky"), []float64{p.mean(0), p.mean(sign)}
	small, large := p.chances(sign)
	variance := 8*p.sigma*p.sigma*small - means[1]*means[1]
	return bandit{
		offer: func(*rand.Rand) (ballast.Context, []ballast.Action, []float64) { return nil, actions, means },
		reward: func(r *rand.Rand, _, action int, mean float64) (float64, float64) {
			switch u := r.Float64(); {
			case action == 0:
				return mean, 0
			case u < large:
				return 2 * p.sigma * p.reach, variance
			case u < large+small:
				return 2 * p.sigma, variance
			}
			return 0, variance
		},
	}
}

// class holds the two instances' means, so a policy need only tell which it faces.
func (p hardPair) class() catoni.Class {
	return catoni.Finite(each([]float64{-1, 1}, func(sign float64) catoni.Function {
		return func(_ ballast.Features, action ballast.Action) float64 {
			if action.ID == "safe" {
				return p.mean(0)
			}
			return p.mean(sign)
		}
	})...)
}

// bound is the least that any policy's regrets on the two instances add up to:
// the gap times (T/4)·exp(−T·KL), by the Bretagnolle–Huber inequality.
func (p hardPair) bound(rounds int) float64 {
	smallWorse, largeWorse := p.chances(-1)
	smallBetter, largeBetter := p.chances(1)
	worse, better := smallWorse+largeWorse, smallBetter+largeBetter
	divergence := worse*math.Log(worse/better) + (1-worse)*math.Log((1-worse)/(1-better))
	return (p.mean(1) - p.mean(0)) * float64(rounds) / 4 * math.Exp(-float64(rounds)*divergence)
}

func runLowerBound(ctx context.Context, settings Settings) ([]Claim, []Section, error) {
	table := Table{
		Labels:  []string{"policy", "rounds"},
		Columns: []string{"regret, safe best", "regret, risky best", "sum", "bound on sum", "√Σσ²", "sum/√Σσ²"},
	}
	plot := Plot{
		Title: "Regret summed over the two instances", Caption: "Policies that never leave the risky arm have the same regret.",
		XLabel: "rounds", YLabel: "regret", LogX: true, LogY: true,
	}
	horizons := []int{max(settings.Rounds/16, 2), max(settings.Rounds/4, 4), settings.Rounds}
	var bounded, growing []inequality
	for _, algorithm := range []catoni.Algorithm{catoni.OFUL, catoni.VACB} {
		curve := Curve{Name: string(algorithm)}
		var sums [][]float64
		for _, rounds := range horizons {
			settings.Rounds = rounds
			pair := newHardPair(rounds)
			var records [2][]record
			for i, sign := range []float64{-1, 1} {
				var err error
				records[i], err = overSeeds(ctx, settings, func(seed uint64) (record, error) {
					policy, err := catoni.New(algorithm, pair.class(), settings.catoniOptions(seed, nil))
					if err != nil {
						return record{}, err
					}
					return pair.instance(sign).play(ctx, policy, rounds, seed)
				})
				if err != nil {
					return nil, nil, err
				}
			}
			safe, _ := meanAndError(each(records[0], record.totalRegret))
			risky, _ := meanAndError(each(records[1], record.totalRegret))
			sums = append(sums, floats.AddTo(make([]float64, settings.Seeds), each(records[0], record.totalRegret), each(records[1], record.totalRegret)))
			root := rootVariance(append(records[0], records[1]...))
			table.add([]string{string(algorithm), strconv.Itoa(rounds)}, safe, risky, safe+risky, pair.bound(rounds), root, (safe+risky)/root)
			curve.X, curve.Y = append(curve.X, float64(rounds)), append(curve.Y, safe+risky)
		}
		plot.Curves = append(plot.Curves, curve)
		least := slices.Repeat([]float64{newHardPair(settings.Rounds).bound(settings.Rounds)}, settings.Seeds)
		bounded = append(bounded, below(string(algorithm), least, sums[2]))
		growing = append(growing, below(string(algorithm), sums[0], sums[2]).times(0.5))
	}
	plot.Curves = append(plot.Curves, Curve{
		Name: "lower bound", Reference: true, X: plot.Curves[0].X,
		Y: each(horizons, func(rounds int) float64 { return newHardPair(rounds).bound(rounds) }),
	})
	pair := newHardPair(settings.Rounds)
	text := fmt.Sprintf("A safe arm has no noise. A risky arm pays 0, 2σ or, rarely, 2σR, with σ = %v and R = %v.\n"+
		"Its mean is just below the safe arm's in one instance and just above it in the other, by a gap that\n"+
		"shrinks as 1/√rounds. No policy can tell them apart, so its two regrets add up to at least the bound.\n"+
		"Σσ² is the variance of the arms played, averaged over both instances.", pair.sigma, pair.reach)
	return []Claim{
		judge("The lower bound is below the regret summed over both instances", bounded...),
		judge("In a sixteenth of the rounds, that regret is less than half as large", growing...),
	}, []Section{{Title: "The two instances of Ye et al., appendix B.1", Text: text, Table: table, Plots: []Plot{plot}}}, nil
}
