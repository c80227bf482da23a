package digest

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/sim"
)

var runs = flag.Int("runs", 0, "only measure coverage, on this many runs of each scenario, at full length")

// score counts how an estimate fared over the runs.
type score struct{ shown, covered, right, wrong int }

func (s *score) add(r Rival, lift float64, minimize bool) {
	if !r.Known() {
		return
	}
	s.shown++
	if r.Lift.Low <= lift && lift <= r.Lift.High {
		s.covered++
	}
	if r.Verdict == stats.Unknown {
		return
	}
	if (r.Verdict == stats.Better) == (lift > 0 != minimize) {
		s.right++
	} else {
		s.wrong++
	}
}

// play runs the default policy, and returns its digest with its true lifts over
// uniform play and over each action.
func play(t *testing.T, scenario sim.Scenario, seed uint64, exploration float64) (f Findings, overUniform float64, over map[string]float64) {
	bandit, err := ballast.NewWithOptions(ballast.Options{Seed: seed, Minimize: scenario.Minimize, MinExploration: exploration})
	if err != nil {
		t.Fatal(err)
	}
	var d Digest
	source, n := scenario.Open(seed), float64(scenario.Rounds)
	over = map[string]float64{}
	for i := range int64(scenario.Rounds) {
		row, err := source.Next()
		if err != nil {
			t.Fatal(err)
		}
		decision, err := bandit.Decide(row.Context, row.Actions)
		if err != nil {
			t.Fatal(err)
		}
		reward := row.Rewards[decision.Index]
		if err := bandit.Learn(decision.Outcome(reward)); err != nil {
			t.Fatal(err)
		}
		d.Add(Decision{
			Sequence: i, Time: i, Actions: row.Actions, Chosen: decision.Index,
			Probability: decision.Probability, Probabilities: decision.Probabilities, Reward: &reward,
		})
		earned := floats.Dot(decision.Probabilities, row.Means)
		overUniform += (earned - floats.Sum(row.Means)/float64(len(row.Means))) / n
		for a, action := range row.Actions {
			over[action.ID] += (earned - row.Means[a]) / n
		}
	}
	return d.Latest(0, past).Findings(scenario.Minimize), overUniform, over
}

// The log of a policy that learns is the hard case: its probabilities depend on
// the rewards before, and become tiny.
func TestCoverageOnTheLogOfALearningPolicy(t *testing.T) {
	names, explorations, count := []string{"revenue", "latency", "clicks", "jackpot", "drift"}, []float64{0, 0.1}, *runs
	if count == 0 {
		names, explorations, count = names[1:3], []float64{0.25}, 6
	}
	for _, exploration := range explorations {
		for _, name := range names {
			scenario, _ := sim.FindScenario(name)
			if *runs == 0 {
				scenario.Rounds = 6000
			}
			var uniform, best, each score
			for seed := range uint64(count) {
				f, overUniform, over := play(t, scenario, seed+1, exploration)
				uniform.add(f.Uniform, overUniform, scenario.Minimize)
				var lifts []float64
				for _, a := range f.Actions {
					lifts = append(lifts, over[a.Name])
					each.add(a.Always, over[a.Name], scenario.Minimize)
				}
				least := slices.Min(lifts)
				if scenario.Minimize {
					least = slices.Max(lifts)
				}
				best.add(f.Fixed.Rival, least, scenario.Minimize)
			}
			result := fmt.Sprintf("%s, min_exploration %v, %d runs: over uniform %+v, over the best fixed %+v, over each action %+v",
				name, exploration, count, uniform, best, each)
			t.Log(result)
			for _, s := range []score{uniform, best, each} {
				if *runs == 0 && (s.shown < count/2 || s.shown-s.covered > 1+s.shown/10 || s.wrong > s.shown/20) {
					t.Error(result)
				}
			}
		}
	}
}
