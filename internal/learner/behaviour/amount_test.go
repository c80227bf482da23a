package behaviour_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ballast-bandits/ballast"
)

func decideAmount(t testing.TB, bandit *ballast.Bandit, context ballast.Features, from ballast.Range) ballast.AmountDecision {
	t.Helper()
	d, err := bandit.DecideAmount(context, from)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func learnAll(t testing.TB, bandit *ballast.Bandit, outcomes ...ballast.Outcome) {
	t.Helper()
	for _, outcome := range outcomes {
		if err := bandit.Learn(outcome); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPricesFollowAFeatureWhateverTheStep(t *testing.T) {
	const visitors, seeds = 5000, 2
	chance := func(price, wealth float64) float64 { return 1 / (1 + math.Exp((price-30-40*wealth)/8)) }
	for _, step := range []float64{1, 0.1} {
		earned, best := 0.0, 0.0
		for seed := range uint64(seeds) {
			bandit, random := newBandit(t, ballast.Options{Seed: seed}), rand.New(rand.NewPCG(seed, 1))
			for visitor := range visitors {
				wealth, top := random.Float64(), 0.0
				d := decideAmount(t, bandit, ballast.Features{"wealth": wealth}, ballast.Range{High: 100, Step: step})
				revenue := 0.0
				if random.Float64() < chance(d.Amount, wealth) {
					revenue = d.Amount
				}
				learnAll(t, bandit, d.Outcome(revenue))
				if visitor < visitors-1000 {
					continue
				}
				for price := 20.0; price < 70; price++ {
					top = max(top, price*chance(price, wealth))
				}
				earned, best = earned+d.Amount*chance(d.Amount, wealth), best+top
			}
		}
		if earned < 0.9*best {
			t.Errorf("steps of %v earn %.3f of the best prices' revenue in the end", step, earned/best)
		}
	}
}

func TestAmountsComeAsOftenAsTheirProbabilities(t *testing.T) {
	const draws = 20_000
	bandit, from := newBandit(t, ballast.Options{Seed: 1, MinExploration: 0.5}), ballast.Range{Low: 1, High: 8, Step: 0.1}
	for range 300 {
		d := decideAmount(t, bandit, nil, from)
		learnAll(t, bandit, d.Outcome(-math.Abs(d.Amount-3)))
	}
	counts, stated := map[float64]float64{}, map[float64]float64{}
	for range draws {
		d := decideAmount(t, bandit, nil, from)
		counts[d.Amount]++
		stated[d.Amount] = d.Probability
	}
	total := 0.0
	for value, p := range stated {
		total += p
		if math.Abs(counts[value]-draws*p) > 4.5*math.Sqrt(draws*p) {
			t.Errorf("%v has probability %v, and came %v times in %d", value, p, counts[value], draws)
		}
	}
	if len(stated) != 71 || math.Abs(total-1) > 1e-9 {
		t.Errorf("%d amounts have a probability of %v in all", len(stated), total)
	}
}

func TestAnAmountIsLearnedAlikeFromALog(t *testing.T) {
	from := ballast.Range{Low: 5, High: 50, Step: 0.01}
	d := decideAmount(t, ballast.New(), ballast.Features{"country": "DE"}, from)
	data, err := json.Marshal(d)
	if err != nil {
		t.Fatal(err)
	}
	var read ballast.AmountDecision
	if err := json.Unmarshal(data, &read); err != nil {
		t.Fatal(err)
	}
	action, err := from.Action(read.Amount)
	if err != nil || !reflect.DeepEqual(action, d.Outcome(1).Action) || !reflect.DeepEqual(action, read.Outcome(1).Action) {
		t.Errorf("%s gives %v, %v", data, action, err)
	}
	if bands, _ := from.Bands(); bands[d.Band.Index].ID != action.ID {
		t.Errorf("band %d of %v is not %s", d.Band.Index, bands, action.ID)
	}
	if _, err := from.Action(50.5); err == nil {
		t.Error("an amount outside the range has an action")
	}
}
