package sim

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Result is the outcome of a contest.
type Result struct {
	Rounds   int    `json:"rounds"`
	Seed     uint64 `json:"seed"`
	Seeds    int    `json:"seeds"`
	Minimize bool   `json:"minimize"`
	Delay    int    `json:"delay"`
	Slots    int    `json:"slots,omitempty"` // of a slate
	// Cap is the share that an action was limited to. Regret is then against the best policy within it.
	Cap float64 `json:"cap,omitempty"`
	// MeansKnown says that regret is against the best true mean of each round.
	// Otherwise it is against the best reward.
	MeansKnown bool `json:"means_known"`
	// BestFixed is given if every seed met the same rows, with the same ids in each.
	BestFixed *FixedAction `json:"best_fixed_action,omitempty"`
	Policies  []Standing   `json:"policies"`
	Ranking
	// FixedMargin is the regret of each seed's best fixed action, in hindsight,
	// beyond the winner's. It is given if every round has the same ids.
	FixedMargin *Estimate `json:"fixed_margin,omitempty"`
}

// FixedAction is what playing one action throughout earns in a round.
type FixedAction struct {
	ID     string  `json:"id"`
	Reward float64 `json:"reward"`
}

// Standing is how one policy did.
type Standing struct {
	Name          string    `json:"name"`
	Reward        Estimate  `json:"reward"`       // in a round
	Regret        Estimate  `json:"regret"`       // over all rounds
	RegretShare   Estimate  `json:"regret_share"` // of what uniform play expects
	ExtraRegret   Estimate  `json:"extra_regret"` // over the first policy's, paired by seed
	RegretBySeed  []float64 `json:"regret_by_seed"`
	RegretByRound []Point   `json:"regret_curve"`

	Choices []uint16 `json:"-"` // see Contest.KeepChoices
	records []*record
}

// Estimate is a mean over seeds with its 95% Student-t interval, which one
// seed does not have.
type Estimate struct {
	Value float64  `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

// Bounds returns the interval's ends, or NaN if there is none.
func (e Estimate) Bounds() (low, high float64) {
	if e.Low == nil {
		return math.NaN(), math.NaN()
	}
	return *e.Low, *e.High
}

// estimate summarises values that are known to be at least floor.
func estimate(values []float64, floor float64) Estimate {
	n := float64(len(values))
	mean, deviation := stat.MeanStdDev(values, nil)
	if n < 2 {
		return Estimate{Value: mean}
	}
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
	return Estimate{mean, new(max(floor, mean-margin)), new(mean + margin)}
}

// summarize takes players by seed first, and a problem for each seed or one for all.
func (c Contest) summarize(players []*player, problems []*problem) *Result {
	first := problems[0]
	result := &Result{
		Rounds: first.rounds, Seed: c.Seed, Seeds: c.Seeds, Minimize: c.Minimize, Delay: c.Delay, MeansKnown: first.meansKnown,
		Slots: len(c.Form.Attention), Cap: c.Form.Cap,
	}
	if len(problems) == 1 && first.actions != nil {
		best := floats.MaxIdx(first.totals)
		if c.Minimize {
			best = floats.MinIdx(first.totals)
		}
		result.BestFixed = &FixedAction{first.actions[best].ID, first.totals[best] / float64(first.rounds)}
	}
	for i, contender := range c.Contenders {
		standing := Standing{Name: contender.Name, Choices: players[i].choices}
		rewards, shares := make([]float64, c.Seeds), make([]float64, c.Seeds)
		for seed := range c.Seeds {
			history := players[seed*len(c.Contenders)+i].record
			total := history.total()
			rewards[seed] = total.reward / float64(total.rounds)
			if uniform := problems[seed%len(problems)].uniformRegret; uniform > 0 {
				shares[seed] = total.regret / uniform
			}
			standing.RegretBySeed = append(standing.RegretBySeed, total.regret)
			standing.records = append(standing.records, history)
		}
		standing.Reward = estimate(rewards, math.Inf(-1))
		standing.Regret, standing.RegretShare = estimate(standing.RegretBySeed, 0), estimate(shares, 0)
		standing.RegretByRound = standing.regretByRound()
		result.Policies = append(result.Policies, standing)
		result.Policies[i].ExtraRegret = difference(standing.RegretBySeed, result.Policies[0].RegretBySeed)
	}
	result.rank(problems)
	return result
}
