package behaviour_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/slate"
)

// stories are worth more the later they are listed.
var stories = ballast.Actions("a", "b", "c", "d", "e", "f")

func decideSlate(t testing.TB, bandit *ballast.Bandit, slots int) ballast.Slate {
	t.Helper()
	slate, err := bandit.DecideSlate(ballast.Features{"page": "home"}, stories, slots)
	if err != nil {
		t.Fatal(err)
	}
	return slate
}

// showPages returns how often each story filled each slot of the last 500 pages.
func showPages(t testing.TB, bandit *ballast.Bandit, pages int, attention []float64, whole bool) (shown [3][6]int) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for page := range pages {
		slate, total := decideSlate(t, bandit, len(attention)), 0.0
		for slot, d := range slate {
			reward := attention[slot] * float64(1+d.Index) * math.Exp(0.3*random.NormFloat64())
			total += reward
			if !whole {
				learnAll(t, bandit, d.Outcome(reward))
			}
			if page >= pages-500 {
				shown[slot][d.Index]++
			}
		}
		if whole {
			learnAll(t, bandit, slate.Outcomes(total)...)
		}
	}
	return shown
}

func TestSlatesPutTheBestActionWhereItMattersMost(t *testing.T) {
	for _, c := range []struct {
		attention []float64
		order     []int
	}{
		{[]float64{1, 0.5, 0.2}, []int{0, 1, 2}},
		{[]float64{0.5, 1, 0.2}, []int{1, 0, 2}},
		{[]float64{0.3, 0.6, 1}, []int{2, 1, 0}},
	} {
		bandit := newBandit(t, ballast.Options{Seed: 1, MinExploration: 0.1}) // weights need actions to change places
		shown := showPages(t, bandit, 2000, c.attention, false)
		if order := slate.Order(bandit, 3); !slices.Equal(order, c.order) {
			t.Errorf("%v is filled in the order %v", c.attention, order)
		}
		for rank, slot := range c.order {
			if shown[slot][5-rank] < 350 { // exploring alone spoils a fifth of the pages
				t.Errorf("slot %d of %v showed %v", slot, c.attention, shown[slot])
			}
		}
		for slot, weight := range bandit.SlotWeights() {
			if math.Abs(weight-c.attention[slot]) > 0.1 {
				t.Errorf("slot %d of %v weighs %.2f", slot, c.attention, weight)
			}
		}
	}
}

func TestSlatesLearnFromThePagesReward(t *testing.T) {
	shown := showPages(t, newBandit(t, ballast.Options{Seed: 1}), 3000, []float64{1, 0.6, 0.3}, true)
	worth := 0.0
	for slot, attention := range []float64{1, 0.6, 0.3} {
		for story, count := range shown[slot] {
			worth += attention * float64((1+story)*count) / 500
		}
	}
	if worth < 9.7 { // the best page is worth 10.2, and a random one 6.65
		t.Errorf("the last pages are worth %.2f: %v", worth, shown)
	}
}

func TestOneWildPageMovesNoEstimate(t *testing.T) {
	bandit := newBandit(t, ballast.Options{Seed: 1})
	showPages(t, bandit, 500, []float64{1, 0.6, 0.3}, true)
	slate := decideSlate(t, bandit, 5)
	learnAll(t, bandit, slate.Outcomes(1e100)...)
	means, err := bandit.Estimate(slate[0].Context, stories)
	if err != nil || slices.Max(means) > 20 {
		t.Error(means, err)
	}
}

func TestSlatesComeAsOftenAsTheirProbabilities(t *testing.T) {
	const draws = 10_000
	bandit := newBandit(t, ballast.Options{Seed: 1, MinExploration: 0.7})
	showPages(t, bandit, 500, []float64{0.3, 1}, false)
	counts, stated := map[[2]int]float64{}, map[[2]int]float64{}
	for range draws {
		s := decideSlate(t, bandit, 2)
		page := [2]int{s[0].Index, s[1].Index}
		counts[page]++
		stated[page] = s[0].Probability * s[1].Probability
	}
	total := 0.0
	for page, p := range stated {
		total += p
		if page[0] == page[1] || math.Abs(counts[page]-draws*p) > 4.5*math.Sqrt(draws*p) {
			t.Errorf("%v has probability %v, and came %v times in %d", page, p, counts[page], draws)
		}
	}
	if math.Abs(total-1) > 1e-9 {
		t.Errorf("the pages' probabilities sum to %v", total)
	}
}

func TestSlatesGoOnAfterLoading(t *testing.T) {
	bandit, attention := newBandit(t, ballast.Options{Seed: 1}), []float64{0.3, 1, 0.6}
	showPages(t, bandit, 300, attention, false)
	var file bytes.Buffer
	if err := bandit.Save(&file); err != nil {
		t.Fatal(err)
	}
	loaded, err := ballast.Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	bandit.Reseed(2)
	loaded.Reseed(2)
	if showPages(t, bandit, 100, attention, false) != showPages(t, loaded, 100, attention, false) ||
		!reflect.DeepEqual(bandit.SlotWeights(), loaded.SlotWeights()) {
		t.Errorf("the weights are %v, and %v after loading", bandit.SlotWeights(), loaded.SlotWeights())
	}
}

func TestImpossibleSlatesAreRefused(t *testing.T) {
	for slots, want := range map[int]string{0: "from 1 to 100", 7: "7 slots cannot be filled from 6", 101: "from 1 to 100"} {
		if _, err := ballast.New().DecideSlate(nil, stories, slots); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%d slots: %v", slots, err)
		}
	}
}
