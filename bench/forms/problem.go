package main

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// A problem is one seed's rounds of a scenario.
type problem struct {
	sim.Form
	rows []logs.Row
	seen [][]float64 // by round and slot, 1 if it was looked at; nil for amounts
}

func newProblem(scenario sim.FormScenario, seed uint64) (*problem, error) {
	p, eyes := &problem{Form: scenario.Form}, rand.New(rand.NewPCG(seed, 0))
	for source := scenario.Open(seed); ; {
		row, err := source.Next()
		if errors.Is(err, io.EOF) {
			return p, nil
		} else if err != nil {
			return nil, err
		}
		p.rows = append(p.rows, row)
		if p.Attention != nil {
			seen := make([]float64, len(p.Attention))
			for slot, attention := range p.Attention {
				seen[slot] = math.Floor(eyes.Float64() + attention)
			}
			p.seen = append(p.seen, seen)
		}
	}
}

// score has the regret as a share of uniform play's, and the reward as a share
// of the best.
type score struct{ regret, share float64 }

func (s *score) add(t score, seeds int) {
	s.regret += t.regret / float64(seeds)
	s.share += t.share / float64(seeds)
}

// score judges the choices from a round on, by their true means.
func (p *problem) score(choices [][]int, from int) score {
	var earned, best, uniform float64
	for i := from; i < len(p.rows); i++ {
		means := p.rows[i].Means
		earned += p.Worth(means, choices[i])
		best += p.Worth(means, p.Best(means, 1))
		uniform += stat.Mean(means, nil) * max(floats.Sum(p.Attention), 1)
	}
	return score{(best - earned) / (best - uniform), earned / best}
}

func (p *problem) playBallast(seed uint64) ([][]int, error) {
	bandit, err := ballast.NewWithOptions(ballast.Options{Seed: seed})
	if err != nil {
		return nil, err
	}
	decide, choices := p.decideSlate, make([][]int, len(p.rows))
	if p.Attention == nil {
		decide = p.decideAmount
	}
	for round := range p.rows {
		var outcomes []ballast.Outcome
		if choices[round], outcomes, err = decide(bandit, round); err != nil {
			return nil, err
		}
		for _, outcome := range outcomes {
			if err := bandit.Learn(outcome); err != nil {
				return nil, err
			}
		}
	}
	return choices, nil
}

func (p *problem) decideSlate(bandit *ballast.Bandit, round int) (chosen []int, outcomes []ballast.Outcome, err error) {
	row, total := p.rows[round], 0.0
	slate, err := bandit.DecideSlate(row.Context, row.Actions, len(p.Attention))
	for slot, d := range slate {
		reward := p.seen[round][slot] * row.Rewards[d.Index]
		chosen, outcomes, total = append(chosen, d.Index), append(outcomes, d.Outcome(reward)), total+reward
	}
	if p.TotalOnly {
		outcomes = slate.Outcomes(total)
	}
	return chosen, outcomes, err
}

func (p *problem) decideAmount(bandit *ballast.Bandit, round int) ([]int, []ballast.Outcome, error) {
	row := p.rows[round]
	d, err := bandit.DecideAmount(row.Context, p.Range)
	step := int(math.Round((d.Amount - p.Range.Low) / (p.Range.High - p.Range.Low) * float64(len(row.Rewards)-1)))
	return []int{step}, []ballast.Outcome{d.Outcome(row.Rewards[step])}, err
}
