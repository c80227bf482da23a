package study

import (
	"context"
	"fmt"
	"math"

	"github.com/ballast-bandits/ballast/internal/sim/episodic"
	"github.com/ballast-bandits/ballast/mdp"
)

var varaStudy = Study{
	Name:     "vara",
	Question: "Does VARA beat its baselines, and does its regret follow the variance?",
	Seeds:    20, Rounds: 2000,
	run: runVARA,
}

// varaNoises have the same variance. The last has no fourth moment.
var varaNoises = []string{"gaussian", "student-t:5", "pareto:2.5"}

// contest uses the seeds that simulate does, so that command repeats any row.
func (s Settings) contest(world func(uint64) *episodic.World, agents []mdp.Options) episodic.Contest {
	return episodic.Contest{World: world, Agents: agents, Episodes: s.Rounds, Seed: s.Seed, Seeds: s.Seeds, Progress: s.Progress}
}

func playMDP(ctx context.Context, settings Settings, world func(uint64) *episodic.World, algorithms ...mdp.Algorithm) ([]episodic.Standing, error) {
	agents := each(algorithms, func(a mdp.Algorithm) mdp.Options { return mdp.Options{Algorithm: a, Theory: settings.Theory} })
	return settings.contest(world, agents).Play(ctx)
}

func regretPlot(title string, standings []episodic.Standing) Plot {
	plot := Plot{Title: title, Caption: "Mean over the seeds, with its 95% interval.", XLabel: "episodes", YLabel: "regret"}
	for _, s := range standings {
		curve := Curve{Name: s.Name}
		curve.X, curve.Y, curve.Low, curve.High = s.Curve()
		plot.Curves = append(plot.Curves, curve)
	}
	return plot
}

func runVARA(ctx context.Context, settings Settings) ([]Claim, []Section, error) {
	var sections []Section
	var beatsPlain, beatsRidge []inequality
	for _, world := range episodic.Builtins() {
		regrets := outcomes{}
		section, err := compareOnMDP(ctx, settings, world, regrets)
		if err != nil {
			return nil, nil, err
		}
		beats := func(noise string, other mdp.Algorithm) inequality {
			return below(world.Name, regrets.of(noise, string(mdp.VARA)), regrets.of(noise, string(other)))
		}
		sections = append(sections, section)
		beatsPlain, beatsRidge = append(beatsPlain, beats("student-t:5", mdp.LSVIUCB)), append(beatsRidge, beats("pareto:2.5", mdp.LSVIUCBPlusPlus))
	}
	regrets := map[float64][]float64{}
	section, err := sweepMDPVariance(ctx, settings, regrets)
	if err != nil {
		return nil, nil, err
	}
	return []Claim{
		judge("With equal student-t:5 noise on every reward, vara has less regret than lsvi-ucb", beatsPlain...),
		judge("Under pareto:2.5, vara has less regret than lsvi-ucb++", beatsRidge...),
		judge("The regret of vara falls with the noise", below("deviations 1 and 4", regrets[1], regrets[4]), below("0 and 1", regrets[0], regrets[1])),
	}, append(sections, section), nil
}

func compareOnMDP(ctx context.Context, settings Settings, world episodic.Builtin, regrets outcomes) (Section, error) {
	section := Section{
		Title: world.Name,
		Text: world.Summary + ".\nRegret is exact. The difference from vara is paired by seed, with its 95% interval. The last tenth\n" +
			"is a share of uniform play's regret. pareto:2.5 has no fourth moment, so it is outside the theorem.",
		Table: Table{
			Labels:  []string{"noise", "policy"},
			Columns: []string{"regret", "minus vara's", "low", "high", "last tenth", "G*", "switches"},
			Shares:  []string{"last tenth"},
		},
	}
	for _, name := range varaNoises {
		noise, err := episodic.ParseNoise(name)
		if err != nil {
			return section, err
		}
		standings, err := playMDP(ctx, settings, world.With(noise), mdp.VARA, mdp.LSVIUCBPlusPlus, mdp.LSVIUCB)
		if err != nil {
			return section, err
		}
		for i, s := range standings {
			extra := s.ExtraRegret.Value
			low, high := s.ExtraRegret.Bounds()
			if i == 0 {
				extra, low, high = math.NaN(), math.NaN(), math.NaN()
			}
			section.Table.add([]string{name, s.Name}, s.Regret.Value, extra, low, high, s.LateShare.Value, s.Variance.Value, s.Switches.Value)
			regrets.set(name, s.Name, s.RegretBySeed)
		}
		section.Plots = append(section.Plots, regretPlot("Regret so far, "+name, standings))
	}
	return section, nil
}

func sweepMDPVariance(ctx context.Context, settings Settings, regrets map[float64][]float64) (Section, error) {
	section := Section{
		Title: "Regret against the variance",
		Text: "VARA on low-rank, as its student-t:5 reward noise grows. G* is equation (3.2), worked out for each\n" +
			"run from the policies that it played. The theorem's leading term grows as √G*.",
		Table: Table{Labels: []string{"noise deviation"}, Columns: []string{"G*", "regret", "low", "high", "regret/√G*", "switches"}},
	}
	noise, err := episodic.ParseNoise("student-t:5")
	if err != nil {
		return section, err
	}
	lowRank, _ := episodic.Find("low-rank")
	runs, means := Curve{Name: "one run", Scatter: true}, Curve{Name: "mean"}
	for _, deviation := range []float64{0, 0.25, 0.5, 1, 2, 4} {
		world := func(seed uint64) *episodic.World { return lowRank.With(noise)(seed).WithDeviation(deviation) }
		standings, err := playMDP(ctx, settings, world, mdp.VARA)
		if err != nil {
			return section, err
		}
		s := standings[0]
		regrets[deviation] = s.RegretBySeed
		variance, regret := s.Variance.Value, s.Regret.Value
		low, high := s.Regret.Bounds()
		section.Table.add([]string{fmt.Sprint(deviation)}, variance, regret, low, high, regret/math.Sqrt(variance), s.Switches.Value)
		means.X, means.Y = append(means.X, variance), append(means.Y, regret)
		for _, run := range s.Runs {
			runs.X, runs.Y = append(runs.X, run.Variance), append(runs.Y, run.Regret)
		}
	}
	slope := Curve{Name: "slope of √G*", Reference: true, X: means.X}
	slope.Y = each(means.X, func(variance float64) float64 { return means.Y[0] * math.Sqrt(variance/means.X[0]) })
	section.Plots = []Plot{{Title: "Regret against G*", XLabel: "G*", YLabel: "regret", LogX: true, LogY: true, Curves: []Curve{runs, means, slope}}}
	return section, nil
}
