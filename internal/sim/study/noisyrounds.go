package study

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catoni"
	"github.com/ballast-bandits/ballast/linear"
)

var noisyRoundsStudy = Study{
	Name:     "noisy-rounds",
	Question: "When a few rounds hold most of the variance, does it pay to follow it?",
	Seeds:    10, Rounds: 4000,
	run: runNoisyRounds,
}

// noisyCase has the deviation loud in one round of every so many, and otherwise quiet.
type noisyCase struct {
	title       string
	quiet, loud float64
	every       int
}

var (
	rareLoud  = noisyCase{"One round in 1,000 is noisy", 0.05, 5, 1000}
	oftenLoud = noisyCase{"One round in 4 is noisy", 0.05, 1, 4}
	evenNoise = noisyCase{"Every round is alike", 0.3, 0.3, 1}
)

// What a policy is told of the noise.
const eachVariance, boundOnly, noVariance = "each variance", "a bound", "nothing"

var noisyEntrants = [][2]string{
	{string(linear.AdaOFUL), eachVariance}, {string(linear.AdaOFUL), boundOnly},
	{string(catoni.OFUL), eachVariance}, {string(catoni.OFUL), boundOnly}, {string(catoni.OFUL), noVariance},
	{string(catoni.VACB), noVariance},
}

func (c noisyCase) reward(r *rand.Rand, round, _ int, mean float64) (reward, variance float64) {
	sigma := c.quiet
	if r.IntN(c.every) == 0 {
		sigma = c.loud
	}
	return mean + sigma*studentNoise(r, round), sigma * sigma
}

// withheld gives a policy one bound, or nothing, in place of each variance.
type withheld struct {
	ballast.Policy
	bound *float64
}

func (w withheld) Learn(outcome ballast.Outcome) error {
	outcome.Variance = w.bound
	return w.Policy.Learn(outcome)
}

func (c noisyCase) play(ctx context.Context, settings Settings, name, told string, seed uint64) (record, error) {
	policy, err := settings.linearPolicy(name, seed)
	if err != nil {
		return record{}, err
	}
	switch told {
	case boundOnly:
		policy = withheld{policy, new(c.loud * c.loud)}
	case noVariance:
		policy = withheld{policy, nil}
	}
	problem := linearBandit(seed, nil, 0)
	problem.reward = c.reward
	return problem.play(ctx, policy, settings.Rounds, seed)
}

func (c noisyCase) section(ctx context.Context, settings Settings) (Section, outcomes, error) {
	noise := fmt.Sprint(c.loud)
	if c.every > 1 {
		noise += fmt.Sprintf(" in one round of %d, and otherwise %v", c.every, c.quiet)
	}
	section := Section{
		Title: c.title,
		Text: "The problem of the variance study, with σ = " + noise + ".\n" +
			"The bound is the greatest σ². Catoni-OFUL, told nothing, measures one variance for all rounds.",
		Table: Table{Labels: []string{"policy", "told"}, Columns: []string{"regret", "std. error", "median", "late share"}, Shares: []string{"late share"}},
	}
	regrets := outcomes{}
	for _, entrant := range noisyEntrants {
		name, told := entrant[0], entrant[1]
		if settings.Theory && name == string(catoni.OFUL) && told == noVariance {
			continue // the theory's constants measure nothing
		}
		records, err := overSeeds(ctx, settings, func(seed uint64) (record, error) { return c.play(ctx, settings, name, told, seed) })
		if err != nil {
			return section, nil, err
		}
		regrets[entrant] = each(records, record.totalRegret)
		mean, standardError := meanAndError(regrets[entrant])
		section.Table.add(entrant[:], mean, standardError, quantile(regrets[entrant], 0.5), lateShare(records))
	}
	return section, regrets, nil
}

func runNoisyRounds(ctx context.Context, settings Settings) ([]Claim, []Section, error) {
	var sections []Section
	regrets := map[noisyCase]outcomes{}
	for _, c := range []noisyCase{rareLoud, oftenLoud, evenNoise} {
		section, found, err := c.section(ctx, settings)
		if err != nil {
			return nil, nil, err
		}
		sections, regrets[c] = append(sections, section), found
	}
	knowing := func(name string) Claim {
		pays := func(label string, c noisyCase) inequality {
			return below(label, regrets[c].of(name, eachVariance), regrets[c].of(name, boundOnly))
		}
		return judge("Told each variance, "+name+" has less regret than told a bound", pays("1 in 1,000", rareLoud), pays("1 in 4", oftenLoud))
	}
	agnostic := func(when string, c noisyCase, told string) Claim {
		return judge(when+", vacb has less regret than catoni-oful told "+told,
			below("", regrets[c].of(string(catoni.VACB), noVariance), regrets[c].of(string(catoni.OFUL), told)))
	}
	return []Claim{
		knowing(string(linear.AdaOFUL)), knowing(string(catoni.OFUL)),
		agnostic("With 1 noisy round in 1,000", rareLoud, boundOnly),
		agnostic("With 1 noisy round in 1,000", rareLoud, eachVariance),
		agnostic("With 1 noisy round in 4", oftenLoud, boundOnly),
		agnostic("With equal variances", evenNoise, boundOnly),
	}, sections, nil
}
