package sim

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Ranking says which policy lost least, and by how much.
type Ranking struct {
	Winner string `json:"winner"`
	// Margins are the other policies, from the closest on.
	Margins []Margin `json:"margins"`
}

// Margin is a policy's regret beyond the winner's, paired by seed.
type Margin struct {
	Name string `json:"name"`
	Estimate
}

// Clear reports whether the seeds tell the policy from the winner.
func (m Margin) Clear() bool { return m.Low != nil && *m.Low > 0 }

// Rank compares policies by their regrets, each with one for every seed.
func Rank(names []string, regrets [][]float64) Ranking {
	totals := make([]float64, len(regrets))
	for i := range totals {
		totals[i] = floats.Sum(regrets[i])
	}
	order := make([]int, len(totals))
	floats.ArgsortStable(totals, order)
	ranking := Ranking{Winner: names[order[0]], Margins: []Margin{}}
	for _, i := range order[1:] {
		ranking.Margins = append(ranking.Margins, Margin{names[i], difference(regrets[i], regrets[order[0]])})
	}
	return ranking
}

func difference(a, b []float64) Estimate {
	return estimate(floats.SubTo(make([]float64, len(a)), a, b), math.Inf(-1))
}

// rank sets the result's ranking, and compares its winner with the best fixed action.
func (r *Result) rank(problems []*problem) {
	names, regrets := make([]string, len(r.Policies)), make([][]float64, len(r.Policies))
	for i, p := range r.Policies {
		names[i], regrets[i] = p.Name, p.RegretBySeed
	}
	r.Ranking = Rank(names, regrets)
	fixed := make([]float64, r.Seeds)
	for seed := range fixed {
		p := problems[seed%len(problems)]
		if p.actions == nil {
			return
		}
		fixed[seed] = p.bestTotal - max(p.sign*floats.Max(p.totals), p.sign*floats.Min(p.totals))
	}
	r.FixedMargin = new(difference(fixed, regrets[slices.Index(names, r.Winner)]))
}
