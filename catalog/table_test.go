package catalog_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
)

// playTable sends 40 clients to 7 servers, which is more than 256 terms, with
// log-normal delays and no variances. It returns the choices, and the last
// quarter's regret as a share of uniform play's.
func playTable(t *testing.T, name string, rounds int, unit, first float64) (choices []int, late float64) {
	t.Helper()
	policy := must(catalog.New(name, withHorizon(name, catalog.Config{Seed: 1, Minimize: true}, 2400)))(t)
	servers, r := ballast.Actions("0", "1", "2", "3", "4", "5", "6"), rand.New(rand.NewPCG(1, 2))
	for round := range rounds {
		client := r.IntN(40)
		d := must(policy.Decide(ballast.Features{"client": strconv.Itoa(client)}, servers))(t)
		distance := float64((client + d.Index) % len(servers))
		cost := unit * (1 + distance) * math.Exp(0.4*r.NormFloat64())
		if round == 0 {
			cost *= first
		}
		if err := policy.Learn(d.Outcome(cost)); err != nil {
			t.Fatal(err)
		}
		choices = append(choices, d.Index)
		if round >= rounds*3/4 {
			late += distance / 3 / float64(rounds/4)
		}
	}
	return choices, late
}

var measuringPolicies = []string{"adaoful", "heavy-oful", "hvt-ucb", "catoni-oful", "vacb"}

func TestThePapersPoliciesLearnATableAfterAWildFirstReward(t *testing.T) {
	for _, name := range measuringPolicies {
		_, late := playTable(t, name, 2400, 1000, 1e6)
		t.Logf("%s: late regret is %.2f of uniform play's", name, late)
		if late > 0.3 {
			t.Fail()
		}
	}
}

// Each of 20 hints meets each of 20 queries about twice, and what a query takes,
// which is far from 0, dwarfs what a hint adds.
func TestThePapersPoliciesLearnAShortTableOfManyActions(t *testing.T) {
	const rounds, size = 800, 20
	hints := make([]ballast.Action, size)
	for i := range hints {
		hints[i].ID = strconv.Itoa(i)
	}
	for _, name := range measuringPolicies {
		policy := must(catalog.New(name, withHorizon(name, catalog.Config{Seed: 1, Minimize: true}, rounds)))(t)
		r, late := rand.New(rand.NewPCG(1, 2)), 0.0
		for round := range rounds {
			query := r.IntN(size)
			d := must(policy.Decide(ballast.Features{"query": strconv.Itoa(query)}, hints))(t)
			extra := float64(d.Index) / (size - 1)
			if err := policy.Learn(d.Outcome(1000 + float64(query) + extra + 0.1*r.NormFloat64())); err != nil {
				t.Fatal(err)
			}
			if round >= rounds*3/4 {
				late += extra / 0.5 / (rounds / 4)
			}
		}
		t.Logf("%s: late regret is %.2f of uniform play's", name, late)
		if late > 0.5 {
			t.Fail()
		}
	}
}

func TestTheRewardsUnitChangesNoChoice(t *testing.T) {
	for _, name := range append(slices.Clone(measuringPolicies), "oful", "tofu", "weighted-oful") {
		small, _ := playTable(t, name, 150, 0x1p-20, 1)
		if large, _ := playTable(t, name, 150, 0x1p20, 1); !slices.Equal(small, large) {
			t.Errorf("%s chooses otherwise in another unit", name)
		}
	}
}

// playRaw has a best action that follows an age and a number of bytes, in the given unit.
func playRaw(t *testing.T, name string, unit float64) (choices []int, late float64) {
	t.Helper()
	const rounds = 600
	policy := must(catalog.New(name, withHorizon(name, catalog.Config{Seed: 1}, rounds)))(t)
	actions, r := ballast.Actions("a", "b", "c"), rand.New(rand.NewPCG(1, 2))
	var uniform float64
	for round := range rounds {
		age, size := r.NormFloat64(), r.NormFloat64()
		context := ballast.Features{"age": unit * (40 + 8*age), "bytes": unit * 1e9 * math.Exp(size/2), "time": unit * (1.7e9 + float64(round))}
		d := must(policy.Decide(context, actions))(t)
		means := []float64{age, size, -age - size}
		if err := policy.Learn(d.Outcome(means[d.Index] + 0.5*r.NormFloat64())); err != nil {
			t.Fatal(err)
		}
		choices = append(choices, d.Index)
		if round >= rounds/2 {
			late, uniform = late+slices.Max(means)-means[d.Index], uniform+slices.Max(means)
		}
	}
	return choices, late / uniform
}

func TestThePapersPoliciesScaleTheirFeatures(t *testing.T) {
	for _, name := range measuringPolicies {
		want, late := playRaw(t, name, 1)
		if late > 0.15 {
			t.Errorf("%s: late regret is %.2f of uniform play's", name, late)
		}
		if got, _ := playRaw(t, name, 0x1p-30); !slices.Equal(got, want) {
			t.Errorf("%s chooses otherwise when the features have another unit", name)
		}
	}
}

// The other action is so noisy that the rewards' unit hardly moves when the tail shows.
func TestARareLossReachesTheEstimate(t *testing.T) {
	const rounds = 3000
	actions := ballast.Actions("noisy", "risky")
	for _, name := range []string{"adaoful", "hvt-ucb", "catoni-oful-candidates"} {
		policy := must(catalog.New(name, withHorizon(name, catalog.Config{Seed: 1}, rounds)))(t)
		r := rand.New(rand.NewPCG(1, 2))
		for round := range rounds {
			rewards := []float64{30 * r.NormFloat64(), 5 + r.NormFloat64()}
			if round%50 == 49 {
				rewards[1] -= 500
			}
			for i, reward := range rewards {
				if err := policy.Learn(ballast.Outcome{Action: actions[i], Reward: reward}); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got := must(policy.Estimate(nil, actions))(t)[1]; math.Abs(got+5) > 2 {
			t.Errorf("%s estimates %.1f for a mean of -5 and a median of 5", name, got)
		}
	}
}

func TestWildRewardsOnBothSidesDoNotStopLearning(t *testing.T) {
	const rounds = 3000
	actions := ballast.Actions("a", "b", "c")
	for _, name := range []string{"adaoful", "hvt-ucb", "catoni-oful-candidates"} {
		for _, variance := range []*float64{nil, new(1e8 / 100)} {
			policy := must(catalog.New(name, withHorizon(name, catalog.Config{Seed: 1}, rounds)))(t)
			r, wrong := rand.New(rand.NewPCG(1, 2)), 0
			for round := range rounds {
				d := must(policy.Decide(nil, actions))(t)
				outcome := d.Outcome(float64(d.Index) + r.NormFloat64())
				outcome.Variance = variance
				if round%100 == 50 { // in turn: a long run of one sign is evidence about the mean
					outcome.Reward += 1e4 * float64(round/100%2*2-1)
				}
				if err := policy.Learn(outcome); err != nil {
					t.Fatal(err)
				}
				if round >= rounds/2 && d.Index != 2 {
					wrong++
				}
			}
			if wrong > rounds/20 {
				t.Errorf("%s, told the variance %t: %d wrong choices in the last %d", name, variance != nil, wrong, rounds/2)
			}
		}
	}
}

func TestThePapersPoliciesReadWords(t *testing.T) {
	actions := ballast.Actions("keep", "block")
	for _, name := range []string{"hvt-ucb", "catoni-oful-candidates"} {
		policy := must(catalog.New(name, withHorizon(name, catalog.Config{Seed: 1}, 1000)))(t)
		message := func(kind, number int) ballast.Features {
			return ballast.Features{"text": "we have your " + []string{"parcel", "prize"}[kind] + " number " + strconv.Itoa(number)}
		}
		for round := range 40 {
			kind, chosen := round%2, round/2%2
			if err := policy.Learn(ballast.Outcome{Context: message(kind, round), Action: actions[chosen], Reward: float64(1 - (kind ^ chosen))}); err != nil {
				t.Fatal(err)
			}
		}
		for kind := range actions {
			if p := must(policy.Probabilities(message(kind, 999), actions))(t); p[kind] != 1 {
				t.Errorf("%s: a new message of kind %d gets the probabilities %v", name, kind, p)
			}
		}
	}
}
