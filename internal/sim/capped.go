package sim

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// CappedScenarios lists the built-in scenarios in which an action has a limit.
func CappedScenarios() []FormScenario {
	return []FormScenario{{
		Scenario{Name: "coupons", Summary: "a coupon that only 20% may get; its effect grows with a customer's spend", Rounds: 40_000, world: coupons},
		Form{Cap: 0.2},
	}}
}

// coupons has customers whose usual spend is log-normal. The coupon makes an
// order likelier, by how much depending on the segment, and each a tenth smaller.
func coupons(d dice) world {
	offers, segments := ballast.Actions("none", "coupon"), []string{"loyal", "new", "lapsed"}
	usual, lure := []float64{0.5, -0.5, -1}, []float64{d.between(0.2, 0.6), d.between(0.5, 1.2), d.between(1.2, 2)}
	return func(float64) round {
		s, spend := d.IntN(len(segments)), d.logNormal(60, 0.7).reward
		return round{ballast.Features{"segment": segments[s], "past_spend": spend, "visits": 1 + d.skewed(30)}, offers, func(a int) payoff {
			return d.sometimes(logistic(usual[s]+float64(a)*lure[s]), d.logNormal(spend*(1-0.1*float64(a)), 0.8))
		}}
	}
}

// capPrice returns what the second action must gain, for the best policy in
// hindsight to give it to no more than the form's share of a problem's rounds.
func (f Form) capPrice(source Source) float64 {
	var lifts []float64
	for row, err := source.Next(); err == nil; row, err = source.Next() {
		lifts = append(lifts, row.Means[1]-row.Means[0])
	}
	slices.Sort(lifts)
	return max(lifts[len(lifts)-1-int(f.Cap*float64(len(lifts)))], 0)
}

// judgeCapped measures a round against the best policy within the cap, and
// against one that gives the second action at random.
func (p *problem) judgeCapped(row logs.Row) judgedRow {
	judged, lift := judgedRow{Row: row, worth: row.Means, best: row.Means[0]}, row.Means[1]-row.Means[0]
	if lift > p.price {
		judged.best = row.Means[1]
	}
	p.uniformRegret += judged.best - row.Means[0] - p.form.Cap*lift
	p.rounds, p.actions = p.rounds+1, nil
	return judged
}

// limiter is a policy that keeps to limits by itself.
type limiter interface {
	SetLimits(map[string]ballast.Limit) error
}

// cappedMover leaves the cap to a policy that can pace. Any other may give the
// second action whenever it has had less than its share.
func (f Form) cappedMover(policy ballast.Policy) mover {
	var rounds, given float64
	paced, canPace := policy.(limiter)
	return func(row *logs.Row) (move, error) {
		rounds++
		offer := row.Actions
		if canPace && rounds == 1 {
			if err := paced.SetLimits(map[string]ballast.Limit{offer[1].ID: {Share: f.Cap}}); err != nil {
				return move{}, err
			}
		}
		if !canPace && given >= math.Ceil(f.Cap*rounds) {
			offer = offer[:1]
		}
		d, err := policy.Decide(row.Context, offer)
		given += float64(d.Index)
		return move{[]int{d.Index}, row.Rewards[d.Index], []ballast.Outcome{row.Outcome(d.Index)}}, err
	}
}
