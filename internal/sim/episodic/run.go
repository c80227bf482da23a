package episodic

import (
	"context"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/mdp"
)

// curvePoints is the most points on a regret curve.
const curvePoints = 100

// Run is one agent's play on one seed. Regret is Σ (V* − V^π)(s₁) over the
// episodes, with each policy π evaluated by dynamic programming.
type Run struct {
	Episodes []float64 // where the curve is measured; the last is all of them
	Curve    []float64 // regret so far
	Regret   float64
	// Share and LateShare are the regret over uniform play's, in all the episodes
	// and in the last tenth. They are 0 if uniform play has none.
	Share, LateShare float64
	Variance         float64 // 𝒢* of equation (3.2)
	Switches         int
}

// Play runs a new agent for the given episodes. The world fills in its own size
// and the bounds that options lack. Agents with one seed meet the same noise.
func (w *World) Play(ctx context.Context, options mdp.Options, episodes int) (Run, error) {
	agent, err := mdp.New(w.Describe(options, episodes))
	if err != nil {
		return Run{}, err
	}
	env, j := w.Environment(options.Seed), newJudge(w)
	greedy := func(step, state int) ([]float64, error) {
		values, _, err := agent.Values(step, w.actions[state])
		draw.Greedy(values)
		return values, err
	}
	uniform, err := j.evaluate(j.uniform)
	if err != nil {
		return Run{}, err
	}
	var run Run
	var uniformTotal, late, uniformLate float64
	current, judged := uniform, agent.Progress() // before any switch, all actions tie
	for k := 1; k <= episodes; k++ {
		if err := ctx.Err(); err != nil {
			return Run{}, err
		}
		if progress := agent.Progress(); progress != judged {
			if current, err = j.evaluate(greedy); err != nil {
				return Run{}, err
			}
			judged = progress
		}
		if _, err := mdp.Play(agent, env); err != nil {
			return Run{}, err
		}
		best := j.optimal[0][env.first]
		regret, uniformRegret := max(0, best-current.value[env.first]), max(0, best-uniform.value[env.first])
		run.Regret += regret
		uniformTotal += uniformRegret
		run.Variance += current.variance[env.first] / float64(episodes)
		if 10*k > 9*episodes {
			late, uniformLate = late+regret, uniformLate+uniformRegret
		}
		if k*curvePoints/episodes > (k-1)*curvePoints/episodes {
			run.Episodes, run.Curve = append(run.Episodes, float64(k)), append(run.Curve, run.Regret)
		}
	}
	run.Share, run.LateShare = share(run.Regret, uniformTotal), share(late, uniformLate)
	run.Variance, run.Switches = min(run.Variance, w.maxDeviation()*w.maxDeviation()), judged.Switches
	return run, nil
}

func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
