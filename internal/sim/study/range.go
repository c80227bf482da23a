package study

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catoni"
	"github.com/ballast-bandits/ballast/linear"
)

var rangeStudy = Study{
	Name:     "range",
	Question: "At a fixed variance, does regret stay flat as the rewards' range grows?",
	Seeds:    16, Rounds: 10000,
	run: runRange,
}

const (
	rangeSigma = 0.5
	// The class is a square grid of shifts and slopes.
	bumpGrid, bumpContexts, bumpActions = 6, 32, 10
	plantedRound                        = 9
)

// bumps is a non-linear finite class. Contexts z and actions a lie in [0, 1],
// and each function is a bump of height 1 round a best action that moves with z.
// Its points are looked up by the action's id, which also names the context.
type bumps struct {
	catoni.Class
	offers [bumpContexts][]ballast.Action
	points map[string][]float64
}

func newBumps() *bumps {
	b := &bumps{Class: catoni.Predictions(), points: map[string][]float64{}}
	for i := range b.offers {
		for j := range bumpActions {
			id := fmt.Sprint(i, "/", j)
			b.offers[i] = append(b.offers[i], ballast.Action{ID: id})
			z, a := float64(i)/(bumpContexts-1), float64(j)/(bumpActions-1)
			for f := range bumpGrid * bumpGrid {
				shift, slope := float64(f/bumpGrid)/(bumpGrid-1), float64(f%bumpGrid)/(bumpGrid-1)
				best := 0.2 + 0.6*shift + 0.4*(slope-0.5)*math.Cos(math.Pi*z)
				b.points[id] = append(b.points[id], math.Exp(-8*(a-best)*(a-best)))
			}
		}
	}
	return b
}

func (b *bumps) Point(_ ballast.Context, action ballast.Action) ([]float64, error) {
	return b.points[action.ID], nil
}

// bandit has the mean rewards of one function.
func (b *bumps) bandit(truth int, draw noise) bandit {
	return bandit{
		offer: func(r *rand.Rand) (ballast.Context, []ballast.Action, []float64) {
			actions := b.offers[r.IntN(bumpContexts)]
			return nil, actions, each(actions, func(a ballast.Action) float64 { return b.points[a.ID][truth] })
		},
		reward: draw.reward(rangeSigma),
	}
}

// rareNoise is reach with the chance that gives half of the variance, and
// otherwise a coin toss that makes up the rest.
func rareNoise(reach float64) noise {
	chance := 1 / (2 * reach * reach)
	offset := chance * reach / (1 - chance)
	toss := math.Sqrt(0.5/(1-chance) - offset*offset)
	return func(r *rand.Rand, _ int) float64 {
		coin := math.Copysign(toss, r.Float64()-0.5)
		if r.Float64() < chance {
			return reach
		}
		return coin - offset
	}
}

// plantedNoise is a coin toss, but for one round in which it is reach.
func plantedNoise(reach float64) noise {
	return func(r *rand.Rand, round int) float64 {
		coin := math.Copysign(1, r.Float64()-0.5)
		if round == plantedRound {
			return reach
		}
		return coin
	}
}

// rangeEntrant is a policy over the bumps.
type rangeEntrant struct {
	name         string
	algorithm    catoni.Algorithm
	leastSquares bool
	validRadius  bool
}

var (
	catoniEntrants = each([]catoni.Algorithm{catoni.OFUL, catoni.OFULCandidates, catoni.VACB, catoni.VACBCandidates},
		func(a catoni.Algorithm) rangeEntrant { return rangeEntrant{name: string(a), algorithm: a} })
	sameRadius  = rangeEntrant{name: "least squares, same radius", algorithm: catoni.OFUL, leastSquares: true}
	validRadius = rangeEntrant{name: "least squares, valid radius", algorithm: catoni.OFUL, leastSquares: true, validRadius: true}
)

// play runs the policy once, with noise of at most reach deviations.
func (e rangeEntrant) play(ctx context.Context, settings Settings, class *bumps, seed uint64, reach float64, draw noise) (record, error) {
	params := map[catoni.Param]float64{catoni.ValueBound: 1, catoni.Variance: rangeSigma * rangeSigma}
	if e.validRadius {
		// By Freedman's inequality, a function beats the truth only while its V is
		// under 4·log(N/δ)·max(4, b), where b bounds |f − f*|·|η|/σ̄².
		params[catoni.Radius] = math.Sqrt(4 * math.Log(bumpGrid*bumpGrid/0.05) * max(4, reach/rangeSigma))
	}
	options := settings.catoniOptions(seed, params)
	options.LeastSquares = e.leastSquares
	policy, err := catoni.New(e.algorithm, class, options)
	if err != nil {
		return record{}, err
	}
	truth := newRand(seed, 1).IntN(bumpGrid * bumpGrid)
	result, err := class.bandit(truth, draw).play(ctx, policy, settings.Rounds, seed)
	if slices.ContainsFunc(policy.Levels(), func(l catoni.Level) bool { return !slices.Contains(l.Members, truth) }) {
		result.lost = 1
	}
	return result, err
}

// rangeSweep collects runs by policy and range into a section.
type rangeSweep struct {
	table      Table
	mean, tail []Curve
	// For each seed, the regret and the number of large rewards.
	regrets, large outcomes
}

func newRangeSweep() rangeSweep { return rangeSweep{regrets: outcomes{}, large: outcomes{}} }

func (s *rangeSweep) run(ctx context.Context, settings Settings, name string, reaches []float64, play func(seed uint64, reach float64) (record, error)) error {
	mean, tail := Curve{Name: name}, Curve{Name: name}
	for _, reach := range reaches {
		records, err := overSeeds(ctx, settings, func(seed uint64) (record, error) { return play(seed, reach) })
		if err != nil {
			return err
		}
		regrets := each(records, record.totalRegret)
		label, drawn := strconv.FormatFloat(reach, 'f', -1, 64), each(records, func(r record) float64 { return r.large })
		s.regrets.set(name, label, regrets)
		s.large.set(name, label, drawn)
		average, standardError := meanAndError(regrets)
		large, _ := meanAndError(drawn)
		lost, _ := meanAndError(each(records, func(r record) float64 { return r.lost }))
		s.table.add([]string{name, label},
			average, standardError, quantile(regrets, 0.5), quantile(regrets, 0.9), quantile(regrets, 1), lateShare(records), large, lost)
		mean.X, mean.Y = append(mean.X, reach), append(mean.Y, average)
		tail.X, tail.Y = mean.X, append(tail.Y, quantile(regrets, 0.9))
	}
	s.mean, s.tail = append(s.mean, mean), append(s.tail, tail)
	return nil
}

func (s *rangeSweep) section(title, text string) Section {
	s.table.Labels = []string{"policy", "R/σ"}
	s.table.Columns = []string{"regret", "std. error", "median", "90%", "worst", "late share", "large rewards", "truth lost"}
	s.table.Shares = []string{"late share", "truth lost"}
	plot := func(title string, curves []Curve) Plot {
		return Plot{Title: title, XLabel: "range R/σ", YLabel: "regret", LogX: true, LogY: true, Curves: curves}
	}
	return Section{title, text, s.table, []Plot{plot("Mean regret", s.mean), plot("90% quantile of regret", s.tail)}}
}

// below compares a policy's regret at a range with other regrets, given that its runs drew such a reward.
func (s *rangeSweep) below(label, name, reach string, others []float64) inequality {
	return below(label, s.regrets.of(name, reach), others).given("a reward of "+reach+"σ", s.large.of(name, reach))
}

func rangeClaims(rare, planted *rangeSweep) (claims []Claim) {
	oful, vacb := string(catoni.OFUL), string(catoni.VACB)
	for _, reach := range []string{"60", "300"} {
		for _, name := range []string{oful, vacb} {
			claims = append(claims, judge("The regret of "+name+" at R = "+reach+"σ is at most twice that at 3σ",
				rare.below("", name, reach, rare.regrets.of(name, "3")).times(2)))
		}
		claims = append(claims, judge("At R = "+reach+"σ, catoni-oful has less regret than least squares at its valid radius",
			rare.below("", oful, reach, rare.regrets.of(validRadius.name, reach))))
	}
	nearly := func(candidates catoni.Algorithm, name string) inequality {
		return rare.below(name, string(candidates), "15", rare.regrets.of(name, "15")).times(1.25)
	}
	return append(claims,
		judge("At R = 60σ, catoni-oful has less regret than least squares at the same radius",
			rare.below("", oful, "60", rare.regrets.of(sameRadius.name, "60"))),
		judge("After a planted 10⁴σ, catoni-oful has less regret than least squares at the same radius",
			planted.below("", oful, "10000", planted.regrets.of(sameRadius.name, "10000"))),
		judge("When log R triples, by a planted spike, the regret of catoni-oful at most triples",
			planted.below("", oful, "1000000", planted.regrets.of(oful, "100")).times(3)),
		judge("At R = 15σ, candidate sets add at most a quarter to the regret", nearly(catoni.OFULCandidates, oful), nearly(catoni.VACBCandidates, vacb)),
	)
}

func runRange(ctx context.Context, settings Settings) ([]Claim, []Section, error) {
	class := newBumps()
	sweep := func(s *rangeSweep, entrants []rangeEntrant, reaches []float64, draw func(reach float64) noise) error {
		for _, e := range entrants {
			err := s.run(ctx, settings, e.name, reaches, func(seed uint64, reach float64) (record, error) {
				return e.play(ctx, settings, class, seed, reach, draw(reach))
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	rare, planted, straight := newRangeSweep(), newRangeSweep(), newRangeSweep()
	if err := sweep(&rare, slices.Concat(catoniEntrants, []rangeEntrant{sameRadius, validRadius}), []float64{3, 15, 60, 300}, rareNoise); err != nil {
		return nil, nil, err
	}
	if err := sweep(&planted, []rangeEntrant{catoniEntrants[0], sameRadius}, []float64{1e2, 1e4, 1e6}, plantedNoise); err != nil {
		return nil, nil, err
	}
	err := straight.run(ctx, settings, string(linear.AdaOFUL), []float64{3, 300}, func(seed uint64, reach float64) (record, error) {
		policy, err := settings.linearPolicy(string(linear.AdaOFUL), seed)
		if err != nil {
			return record{}, err
		}
		result, err := linearBandit(seed, rareNoise(reach), rangeSigma).play(ctx, policy, settings.Rounds, seed)
		result.lost = math.NaN() // it has no finite set
		return result, err
	})
	if err != nil {
		return nil, nil, err
	}
	onLinear := straight.section("AdaOFUL on a linear problem", "The noise is that of the first table, and the problem that of the variance study.")
	onLinear.Plots = nil // two points make no curve
	return rangeClaims(&rare, &planted), []Section{
		rare.section("Rare large rewards", fmt.Sprintf(
			"The mean is one of %d bump-shaped functions, with %d actions and σ = %v. Half of the variance comes\n"+
				"from rewards of size R. Least squares is catoni-oful with a plain average; its valid radius grows as √R.\n"+
				"Late share is the regret in the last tenth of the rounds over uniform play's. Large rewards are per run.\n"+
				"Truth lost is the share of runs that end with the true function outside some confidence set.",
			bumpGrid*bumpGrid, bumpActions, rangeSigma)),
		planted.section("A planted spike", fmt.Sprintf(
			"Rewards so large would almost never be drawn at this variance, so one is planted in round %d.\n"+
				"This is outside the paper's model: it shows the damage if the rare event does happen early.", plantedRound+1)),
		onLinear,
	}, nil
}
