package study

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ballast-bandits/ballast/linear"
)

var liSunStudy = Study{
	Name:     "li-sun",
	Question: "Does AdaOFUL beat OFUL and TOFU as the noise's tail grows?",
	Seeds:    150, Rounds: 1000,
	run: runLiSun,
}

// The sizes of Li and Sun's section 2.5, and how many points a curve has.
const liSunDimension, liSunArms, liSunSets, liSunPoints = 10, 20, 20, 50

// liSunCase is one column of the paper's figure 1.
type liSunCase struct {
	title, label string
	// freedom is the least degrees of freedom of Student's t, or 0 for normal
	// noise. Each round adds a uniform number to it.
	freedom float64
	moment  float64 // TOFU's b, which the paper does not give
}

var liSunCases = []liSunCase{
	{"Normal noise", "normal", 0, 2},
	{"Student's t, 2 to 3 degrees of freedom", "t 2–3", 2, 6},
	{"Student's t, 1 to 2 degrees of freedom", "t 1–2", 1, 6},
}

var liSunPolicies = []struct {
	name      string
	algorithm linear.Algorithm
}{
	{"adaoful", linear.AdaOFUL},
	{"oful", linear.OFUL},
	{"tofu", linear.TOFU},
	{"oful in the ball", linear.WeightedOFUL}, // with σ ≡ 1, the ball is all that it adds
	{"heavy-oful", linear.HeavyOFUL},
	{"hvt-ucb", linear.HvtUCB},
}

// liSunRun holds, at each point of a curve, the round, the regret so far as a
// share of uniform play's whole regret, and ‖θ − θ*‖.
type liSunRun struct{ rounds, regret, miss []float64 }

func (r liSunRun) finalRegret() float64 { return r.regret[len(r.regret)-1] }
func (r liSunRun) finalMiss() float64   { return r.miss[len(r.miss)-1] }

func (c liSunCase) options(algorithm linear.Algorithm, settings Settings) linear.Options {
	// B = 1 and τ₀ = √d are the defaults.
	o := linear.Options{Algorithm: algorithm, Horizon: settings.Rounds, Dimension: liSunDimension, Sigma: 1, Theory: settings.Theory}
	if !settings.Theory {
		o.Radius, o.Ridge = 1, 1
	}
	if algorithm == linear.TOFU {
		o.Moment = c.moment
	}
	if algorithm == linear.TOFU || algorithm == linear.AdaOFUL {
		o.Refit = 1
	}
	return o
}

func (c liSunCase) noise(r *rand.Rand) float64 {
	if c.freedom == 0 {
		return r.NormFloat64()
	}
	return distuv.StudentsT{Sigma: 1, Nu: c.freedom + r.Float64(), Src: r}.Rand()
}

// positiveUnits returns n unit vectors whose coordinates were uniform on (0, 1).
func positiveUnits(r *rand.Rand, n int) [][]float64 {
	vectors := make([][]float64, n)
	for i := range vectors {
		for range liSunDimension {
			vectors[i] = append(vectors[i], r.Float64())
		}
		floats.Scale(1/floats.Norm(vectors[i], 2), vectors[i])
	}
	return vectors
}

func (c liSunCase) play(ctx context.Context, options linear.Options, seed uint64) (run liSunRun, err error) {
	model, err := linear.NewModel(options)
	if err != nil {
		return run, err
	}
	r := newRand(seed, 0)
	truth, arms := positiveUnits(r, 1)[0], positiveUnits(r, liSunSets*liSunArms)
	allMeans := each(arms, func(phi []float64) float64 { return floats.Dot(phi, truth) })
	var regret, uniform float64
	for round := 1; round <= options.Horizon; round++ {
		if err := ctx.Err(); err != nil {
			return run, err
		}
		first := round % liSunSets * liSunArms
		offered, means := arms[first:first+liSunArms], allMeans[first:first+liSunArms]
		scores, err := model.Scores(offered)
		if err != nil {
			return run, err
		}
		chosen := floats.MaxIdx(scores)
		if err := model.Learn(offered[chosen], means[chosen]+c.noise(r), 1); err != nil {
			return run, err
		}
		regret += slices.Max(means) - means[chosen]
		uniform += slices.Max(means) - stat.Mean(means, nil)
		if round*liSunPoints/options.Horizon > (round-1)*liSunPoints/options.Horizon {
			run.rounds, run.regret = append(run.rounds, float64(round)), append(run.regret, regret)
			run.miss = append(run.miss, floats.Distance(model.Theta(), truth, 2))
		}
	}
	floats.Scale(1/uniform, run.regret)
	return run, nil
}

func (c liSunCase) section(ctx context.Context, settings Settings, allRegrets, logMisses outcomes) (Section, error) {
	table := Table{
		Labels:  []string{"policy"},
		Columns: []string{"regret", "s.e.", "median", "minus adaoful's", "paired s.e.", "‖θ − θ*‖", "median ‖θ − θ*‖"},
	}
	regretPlot := Plot{
		Title: "Regret so far", Caption: "Mean over the seeds, within two standard errors.",
		XLabel: "rounds", YLabel: "share of uniform play's final regret",
	}
	missPlot := Plot{
		Title: "Error of the estimate", Caption: "Median over the seeds, between the quartiles.",
		XLabel: "rounds", YLabel: "‖θ − θ*‖", LogY: true,
	}
	var reference []float64
	for _, policy := range liSunPolicies {
		runs, err := overSeeds(ctx, settings, func(seed uint64) (liSunRun, error) {
			return c.play(ctx, c.options(policy.algorithm, settings), seed)
		})
		if err != nil {
			return Section{}, err
		}
		regrets, misses := each(runs, liSunRun.finalRegret), each(runs, liSunRun.finalMiss)
		allRegrets.set(policy.name, c.label, regrets)
		logMisses.set(policy.name, c.label, each(misses, math.Log))
		extra, extraError := math.NaN(), math.NaN()
		if reference == nil {
			reference = regrets
		} else {
			extra, extraError = meanAndError(floats.SubTo(make([]float64, len(runs)), regrets, reference))
		}
		mean, meanError := meanAndError(regrets)
		table.add([]string{policy.name}, mean, meanError, quantile(regrets, 0.5), extra, extraError, stat.Mean(misses, nil), quantile(misses, 0.5))

		regret, miss := Curve{Name: policy.name}, Curve{Name: policy.name, X: runs[0].rounds}
		for i, round := range runs[0].rounds {
			regret.addMean(round, each(runs, func(r liSunRun) float64 { return r.regret[i] }))
			at := each(runs, func(r liSunRun) float64 { return r.miss[i] })
			miss.Low, miss.Y, miss.High = append(miss.Low, quantile(at, 0.25)), append(miss.Y, quantile(at, 0.5)), append(miss.High, quantile(at, 0.75))
		}
		regretPlot.Curves, missPlot.Curves = append(regretPlot.Curves, regret), append(missPlot.Curves, miss)
	}
	text := fmt.Sprintf("Li and Sun's section 2.5: 10 features, 20 sets of 20 arms, σ = 1, and a fit after every round,\n"+
		"but for heavy-oful, which has its default schedule, and hvt-ucb, which has no fit. Neither is in the paper.\n"+
		"Regret is a share of uniform play's, and ‖θ − θ*‖ is taken at the end. TOFU's b is %v.", c.moment)
	return Section{Title: c.title, Text: text, Table: table, Plots: []Plot{regretPlot, missPlot}}, nil
}

func runLiSun(ctx context.Context, settings Settings) ([]Claim, []Section, error) {
	var sections []Section
	regrets, logMisses := outcomes{}, outcomes{}
	for _, c := range liSunCases {
		section, err := c.section(ctx, settings, regrets, logMisses)
		if err != nil {
			return nil, nil, err
		}
		sections = append(sections, section)
	}
	normal, heavy, infinite := liSunCases[:1], liSunCases[1:], liSunCases[2:]
	less := func(claim string, measure outcomes, first string, factor float64, second string, cases []liSunCase) Claim {
		return judge(claim, each(cases, func(c liSunCase) inequality {
			return below(c.label, measure.of(first, c.label), measure.of(second, c.label)).times(factor)
		})...)
	}
	return []Claim{
		less("Under heavy tails, adaoful has less regret than oful", regrets, "adaoful", 1, "oful", heavy),
		less("Under heavy tails, adaoful has less regret than tofu", regrets, "adaoful", 1, "tofu", heavy),
		less("Under heavy tails, adaoful's log ‖θ − θ*‖ is less than oful's", logMisses, "adaoful", 1, "oful", heavy),
		less("Under heavy tails, adaoful's log ‖θ − θ*‖ is less than tofu's", logMisses, "adaoful", 1, "tofu", heavy),
		less("With infinite variance, adaoful has less regret than oful in the ball", regrets, "adaoful", 1, "oful in the ball", infinite),
		less("Under normal noise, oful has less regret than tofu", regrets, "oful", 1, "tofu", normal),
		less("In one pass, hvt-ucb has at most a tenth more regret than heavy-oful", regrets, "hvt-ucb", 1.1, "heavy-oful", liSunCases),
	}, sections, nil
}
