package behaviour_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast"
)

const (
	worldRounds = 5000
	changeAt    = 1500
	silentFor   = 500
	dayLength   = 250 // rounds; also the delay of late rewards and of revisions
)

// recipe is a small world, made of one random choice on each of six axes.
type recipe struct {
	seed                         uint64
	costs, contextual            bool
	noise, form, arrival, change string
	levels, slopes               []float64 // of each action; those of a range's ends and middle
	factor                       float64   // of a rescaling
}

func newRecipe(seed uint64) recipe {
	random := rand.New(rand.NewPCG(seed, 22))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	r := recipe{
		seed: seed, costs: random.IntN(2) == 0, contextual: random.IntN(2) == 0,
		noise:   pick("smooth", "rare", "heavy"),
		form:    pick("list", "list", "slate", "range"),
		arrival: pick("prompt", "late", "paid late", "refunded", "highest first", "lowest first"),
		change:  pick("steady", "reversed", "rescaled", "silent"),
		factor:  either(random.IntN(2) == 0, 100, 0.01),
	}
	actions := either(r.form == "range", 3, 3+random.IntN(3))
	for _, rank := range random.Perm(actions) {
		r.levels = append(r.levels, 2+6*float64(rank)/float64(actions-1))
		r.slopes = append(r.slopes, either(r.contextual, 3*random.Float64()-1.5, 0))
	}
	return r
}

func (r recipe) String() string {
	return fmt.Sprintf("%d: %s %s %s, %s, %s, %s", r.seed, r.noise, either(r.costs, "costs", "rewards"),
		either(r.contextual, "in context", "without context"), r.form, r.arrival, r.change)
}

var amounts = ballast.Range{Low: 0, High: 8, Step: 1}

// means returns each action's mean reward at x in round t.
func (r recipe) means(x float64, t int) []float64 {
	var means []float64
	for a, level := range r.levels {
		if r.change == "reversed" && t >= changeAt {
			level = 10 - level
		}
		means = append(means, (level+r.slopes[a]*x)*r.unit(t))
	}
	if r.form != "range" {
		return means
	}
	var line []float64
	for step := range 9 {
		left, share := min(step/4, 1), float64(step-4*min(step/4, 1))/4
		line = append(line, (1-share)*means[left]+share*means[left+1])
	}
	return line
}

func (r recipe) unit(t int) float64 {
	switch {
	case r.change == "rescaled" && t >= changeAt:
		return r.factor
	case r.change == "silent" && t >= changeAt && t < changeAt+silentFor:
		return 0
	}
	return 1
}

func (r recipe) draw(random *rand.Rand, mean, unit float64) float64 {
	switch r.noise {
	case "rare":
		return either(random.Float64()*30*unit < mean, 30*unit*math.Exp(0.4*random.NormFloat64()-0.08), 0)
	case "heavy":
		const index = 2.2
		return mean * math.Exp(random.ExpFloat64()/index) * (index - 1) / index
	}
	return mean + unit*random.NormFloat64()
}

// sale is what one round teaches: its outcomes as first reported, and their final reward.
type sale struct {
	outcomes []ballast.Outcome
	final    float64
	lost     float64 // against the best choice
	uniform  float64 // what uniform play loses
}

// decide returns the decisions of a round, and the index of each one's mean.
func (r recipe) decide(t *testing.T, bandit *ballast.Bandit, context ballast.Features) (decisions []ballast.Decision) {
	t.Helper()
	var err error
	switch actions := ballast.Actions(numbered("a", len(r.levels))...); r.form {
	case "slate":
		decisions, err = bandit.DecideSlate(context, actions, 2)
	case "range":
		var d ballast.AmountDecision
		d, err = bandit.DecideAmount(context, amounts)
		decisions = append(decisions, d.Band)
	default:
		decisions = make([]ballast.Decision, 1)
		decisions[0], err = bandit.Decide(context, actions)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decisions
}

func (r recipe) round(t *testing.T, bandit *ballast.Bandit, random *rand.Rand, round int) (s sale) {
	t.Helper()
	x := 2*random.Float64() - 1
	decisions, means := r.decide(t, bandit, either(r.contextual, ballast.Features{"x": x}, nil)), r.means(x, round)
	ranked, sign := slices.Sorted(slices.Values(means)), either(r.costs, -1.0, 1)
	if !r.costs {
		slices.Reverse(ranked)
	}
	for slot, d := range decisions {
		s.final += r.draw(random, means[d.Index], r.unit(round))
		s.lost += sign * (ranked[slot] - means[d.Index])
		for _, mean := range means {
			s.uniform += sign * (ranked[slot] - mean) / float64(len(means))
		}
	}
	first := s.final
	switch {
	case r.arrival == "paid late" && random.IntN(2) == 0:
		first = 0
	case r.arrival == "refunded" && random.IntN(10) == 0:
		first += 20 * float64(decisions[0].Index) * r.unit(round)
	}
	s.outcomes = ballast.Slate(decisions).Outcomes(first)
	return s
}

// run plays the world, and teaches the bandit every reward in the world's way.
func (r recipe) run(t *testing.T, bandit *ballast.Bandit) (sales []sale) {
	t.Helper()
	random := rand.New(rand.NewPCG(r.seed, 23))
	for round := range worldRounds + dayLength {
		if round < worldRounds {
			sales = append(sales, r.round(t, bandit, random, round))
		}
		r.deliver(t, bandit, sales, round)
	}
	return sales
}

func (r recipe) deliver(t *testing.T, bandit *ballast.Bandit, sales []sale, round int) {
	t.Helper()
	switch earlier := round - dayLength; r.arrival {
	case "late":
		if earlier >= 0 {
			learnAll(t, bandit, sales[earlier].outcomes...)
		}
	case "highest first", "lowest first":
		if round < len(sales) && (round+1)%dayLength == 0 {
			day, sign := slices.Clone(sales[earlier+1:]), either(r.arrival == "highest first", -1, 1)
			slices.SortStableFunc(day, func(a, b sale) int { return sign * cmp.Compare(a.final, b.final) })
			for _, s := range day {
				learnAll(t, bandit, s.outcomes...)
			}
		}
	default:
		if round < len(sales) {
			learnAll(t, bandit, sales[round].outcomes...)
		}
		if earlier >= 0 {
			for _, o := range sales[earlier].outcomes {
				revise(t, bandit, o, sales[earlier].final)
			}
		}
	}
}
