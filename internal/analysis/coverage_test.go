package analysis

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

var studyLogs = flag.Int("logs", 5, "how many logs TestCoverage simulates for each reward; docs/methods/inference.md uses 1000")

// TestCoverage evaluates a fixed policy on logs of 20,000 rows and 4 uniform
// actions. Each is read and replayed as in `ballast evaluate`.
func TestCoverage(t *testing.T) {
	logNormal := func(r *rand.Rand) float64 { return math.Exp(1.5 * r.NormFloat64()) }
	pareto := func(index float64) func(*rand.Rand) float64 {
		return func(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64() / index) }
	}
	for _, reward := range []struct {
		name     string
		mean     float64
		draw     func(*rand.Rand) float64
		promised bool
	}{
		{"log-normal", math.Exp(1.125), logNormal, true},
		{"mostly-zero", math.Exp(1.125) / 20, func(r *rand.Rand) float64 { return float64(r.IntN(20)/19) * logNormal(r) }, true},
		{"pareto-2.5", 2.5 / 1.5, pareto(2.5), true},
		{"pareto-1.5", 1.5 / 0.5, pareto(1.5), false},
		{"rare", math.Exp(1.125) / 160, func(r *rand.Rand) float64 { return float64(r.IntN(160)/159) * logNormal(r) }, false},
	} {
		t.Run(reward.name, func(t *testing.T) {
			t.Parallel()
			n := float64(*studyLogs)
			if !reward.promised && n < 1000 {
				t.Skip("it is only measured, with -logs 1000")
			}
			var covered, width [2]float64 // of CatoniDR, then DR
			var misses [2][]float64
			for seed := range *studyLogs {
				for i, value := range simulateLog(t, uint64(seed), reward.draw) {
					if float64(value.Low) <= reward.mean && reward.mean <= float64(value.High) {
						covered[i] += 1 / n
					}
					width[i] += float64(value.High - value.Low)
					misses[i] = append(misses[i], math.Abs(float64(value.Value)/reward.mean-1))
				}
			}
			worst := func(i int) float64 { return slices.Sorted(slices.Values(misses[i]))[int(math.Ceil(0.99*n))-1] }
			t.Logf("coverage %.3f (dr %.3f), width ratio %.2f, 99th-percentile relative error %.4f (dr %.4f)",
				covered[0], covered[1], width[0]/width[1], worst(0), worst(1))
			// A few logs can show only a gross failure, and no percentile.
			failed := covered[0] < 0.92-3*math.Sqrt(0.92*0.08/n) || width[0] > 1.6*width[1]
			if reward.promised && (failed || n >= 1000 && (covered[0] < 0.92 || worst(0) >= worst(1))) {
				t.Error("the default estimator misses its promise")
			}
		})
	}
}

// simulateLog returns the findings on one action, by CatoniDR and then DR.
func simulateLog(t *testing.T, seed uint64, draw func(*rand.Rand) float64) (values [2]Policy) {
	random, text := rand.New(rand.NewPCG(seed, 99)), []byte("action,probability,reward\n")
	for range 20000 {
		text = fmt.Appendf(text, "%c,0.25,%.7g\n", 'a'+random.IntN(4), draw(random))
	}
	config := Config{Seed: 1}
	log := openText(t, text, &config)
	fit, shard, err := Analyse(t.Context(), log, config, nil)
	if err != nil {
		t.Fatal(err)
	}
	values[0] = (&Report{fit.Report(shard, config, log.Place)}).policy("always:a")
	// The two estimators have the same sums, as no weight is large.
	dr := shard.Sums.Policies[slices.IndexFunc(fit.Design.Policies, func(p accumulate.Policy) bool { return p.Name == "always:a" })].Comparison.Estimate(stats.DR, stats.Confidence).Value
	values[1].Value, values[1].Low, values[1].High = stats.Number(dr.Mean), stats.Number(dr.Low), stats.Number(dr.High)
	return values
}
