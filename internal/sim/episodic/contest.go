package episodic

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/sim"
	"github.com/ballast-bandits/ballast/mdp"
)

// Contest plays several agents on the same seeds.
type Contest struct {
	World    func(seed uint64) *World
	Agents   []mdp.Options
	Names    []string // of the agents; by default their algorithms
	Episodes int
	Seed     uint64 // the first
	Seeds    int
	Progress func() // if set, called after each run, from any goroutine
}

// Standing is how one agent did. The fields are those of [Run].
type Standing struct {
	Name          string       `json:"name"`
	Regret        sim.Estimate `json:"regret"`
	RegretShare   sim.Estimate `json:"regret_share"` // of uniform play's
	ExtraRegret   sim.Estimate `json:"extra_regret"` // over the first agent's, paired by seed
	LateShare     sim.Estimate `json:"late_share"`
	Variance      sim.Estimate `json:"variance"`
	Switches      sim.Estimate `json:"switches"`
	RegretBySeed  []float64    `json:"regret_by_seed"`
	RegretByRound []sim.Point  `json:"regret_curve"`

	Runs []Run `json:"-"`
}

// Play runs every agent on every seed, in parallel.
func (c Contest) Play(ctx context.Context) ([]Standing, error) {
	standings := make([]Standing, len(c.Agents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, agent := range c.Agents {
		runs := make([]Run, c.Seeds)
		standings[i] = Standing{Name: string(agent.Algorithm), Runs: runs}
		if c.Names != nil {
			standings[i].Name = c.Names[i]
		}
		for n := range runs {
			options := agent
			options.Seed = c.Seed + uint64(n)
			group.Go(func() (err error) {
				runs[n], err = c.World(options.Seed).Play(ctx, options, c.Episodes)
				if err != nil {
					return fmt.Errorf("policy %s: %w", options.Algorithm, err)
				}
				if c.Progress != nil {
					c.Progress()
				}
				return nil
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range standings {
		standings[i].summarize(&standings[0])
	}
	return standings, nil
}

// each returns one number of each run.
func (s *Standing) each(pick func(Run) float64) []float64 {
	values := make([]float64, len(s.Runs))
	for n, run := range s.Runs {
		values[n] = pick(run)
	}
	return values
}

func (s *Standing) summarize(first *Standing) {
	mean := func(pick func(Run) float64) sim.Estimate { return sim.NewEstimate(s.each(pick), 0) }
	s.RegretBySeed = s.each(func(r Run) float64 { return r.Regret })
	s.Regret = sim.NewEstimate(s.RegretBySeed, 0)
	s.RegretShare = mean(func(r Run) float64 { return r.Share })
	s.LateShare = mean(func(r Run) float64 { return r.LateShare })
	s.Variance = mean(func(r Run) float64 { return r.Variance })
	s.Switches = mean(func(r Run) float64 { return float64(r.Switches) })
	extra := floats.SubTo(make([]float64, len(s.Runs)), s.RegretBySeed, first.RegretBySeed)
	s.ExtraRegret = sim.NewEstimate(extra, math.Inf(-1))
	for i, episode := range s.Runs[0].Episodes {
		s.RegretByRound = append(s.RegretByRound, sim.Point{Round: int(episode), Estimate: mean(func(r Run) float64 { return r.Curve[i] })})
	}
}

// Curve returns the mean regret against episodes, with its 95% interval.
func (s *Standing) Curve() (episodes, mean, low, high []float64) {
	curve := sim.CurveOf(s.RegretByRound)
	return curve.X, curve.Y, curve.Low, curve.High
}
