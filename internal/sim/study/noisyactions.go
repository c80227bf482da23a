package study

import (
	"context"
	"fmt"

	"github.com/ballast-bandits/ballast/internal/sim/episodic"
	"github.com/ballast-bandits/ballast/mdp"
)

var noisyActionsStudy = Study{
	Name:     "noisy-actions",
	Question: "When one action of an MDP holds most of the variance, does VARA beat LSVI-UCB?",
	Seeds:    12, Rounds: 10_000,
	run: runNoisyActions,
}

// lsviRadii are the β that LSVI-UCB is tried with, so that it cannot lose by a
// poor setting alone.
var lsviRadii = []float64{0.5, 1, 2}

func runNoisyActions(ctx context.Context, settings Settings) ([]Claim, []Section, error) {
	noise, err := episodic.ParseNoise("student-t:5")
	if err != nil {
		return nil, nil, err
	}
	agents, names := []mdp.Options{{Algorithm: mdp.VARA, Theory: settings.Theory}}, []string{string(mdp.VARA)}
	for _, radius := range lsviRadii {
		agents = append(agents, mdp.Options{Algorithm: mdp.LSVIUCB, Theory: settings.Theory, Radius: radius})
		names = append(names, fmt.Sprintf("%s:beta=%v", mdp.LSVIUCB, radius))
	}
	var claims []Claim
	var sections []Section
	for _, c := range []struct {
		title        string
		edge, others float64
	}{{"The noisy action is the best", 0.5, 0.02}, {"The noisy action is the worst", -0.5, 0.02}, {"Every action is noisy", 0.5, 2.5}} {
		world := episodic.Fork(c.edge, 2.5, c.others)
		world.Noise = noise
		contest := settings.contest(func(uint64) *episodic.World { return world }, agents)
		contest.Names = names
		standings, err := contest.Play(ctx)
		if err != nil {
			return nil, nil, err
		}
		section := Section{
			Title: c.title,
			Text: fmt.Sprintf("The first of 4 steps offers a reward of 1, or one of %v with a deviation of 2.5. The others offer 6 actions,\n"+
				"of which one is 0.1 better. All but the noisy action have a deviation of %v. The noise is student-t:5.", 1+c.edge, c.others),
			Table: Table{Labels: []string{"policy"}, Columns: []string{"regret", "low", "high", "median", "last tenth"}, Shares: []string{"last tenth"}},
			Plots: []Plot{regretPlot("Regret so far", standings)},
		}
		for _, s := range standings {
			low, high := s.Regret.Bounds()
			section.Table.add([]string{s.Name}, s.Regret.Value, low, high, quantile(s.RegretBySeed, 0.5), s.LateShare.Value)
		}
		var parts []inequality
		for i, s := range standings[1:] {
			parts = append(parts, below(fmt.Sprint("β = ", lsviRadii[i]), standings[0].RegretBySeed, s.RegretBySeed))
		}
		claims, sections = append(claims, judge(c.title+": vara has less regret than lsvi-ucb at every β tried", parts...)), append(sections, section)
	}
	return claims, sections, nil
}
