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
	policy := must(catalog.New(name, must(catalog.Lookup(name))(t).Narrow(catalog.Config{Seed: 1, Horizon: 2400, Minimize: true})))(t)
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
		if choices = append(choices, d.Index); round >= rounds*3/4 {
			late += distance / 3 / float64(rounds/4)
		}
	}
	return choices, late
}

var measuringPolicies = []string{"adaoful", "heavy-oful", "hvt-ucb", "catoni-oful", "vacb"}

func TestThePapersPoliciesLearnATableAfterAWildFirstReward(t *testing.T) {
	for _, name := range measuringPolicies {
		_, late := playTable(t, name, 2400, 1000, 1e6)
		if t.Logf("%s: late regret is %.2f of uniform play's", name, late); late > 0.3 {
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
		policy := must(catalog.New(name, must(catalog.Lookup(name))(t).Narrow(catalog.Config{Seed: 1, Horizon: rounds, Minimize: true})))(t)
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
		if t.Logf("%s: late regret is %.2f of uniform play's", name, late); late > 0.5 {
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
