package plan

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

var (
	studyLogs = flag.Int("logs", 1, "how many logs TestPower plans from for each reward")
	studyRuns = flag.Int("runs", 0, "how many tests TestEvaluateFindsThePlannedLift runs of each plan; docs/methods/inference.md uses 200")
)

// setup is a plan's configuration, with that of its analysis.
type setup struct {
	Lift, PerDay        float64
	Minimize, Clustered bool
	Control             string
}

// openText gives a log that needs no closing, so a long study does not hold them all.
func openText(t *testing.T, text []byte, options logs.Options) *logs.Log {
	t.Helper()
	options.Stdin = bytes.NewReader(text)
	log, err := logs.Open([]string{"-"}, options)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func planOn(t *testing.T, text []byte, s setup) (*Plan, error) {
	t.Helper()
	var options logs.Options
	if s.Clustered {
		options.Cluster = "visitor"
	}
	log, config, gatherer := openText(t, text, options), analysis.Config{Minimize: s.Minimize, Against: s.Control}, NewGatherer(t.Context())
	fit, shard, err := analysis.Analyse(t.Context(), log, config, gatherer)
	if err != nil {
		return nil, err
	}
	sums, err := gatherer.Finish()
	if err != nil {
		return nil, err
	}
	return sums.Plan(fit.Judge(shard, config, log.Place), Config{Lift: s.Lift, PerDay: s.PerDay})
}

// logOf repeats each visitor's reward so many times.
func logOf(seed uint64, visitors, repeats int, draw func(*rand.Rand) float64) []byte {
	random, text := rand.New(rand.NewPCG(seed, 5)), []byte("visitor,action,reward\n")
	for i := range visitors {
		text = append(text, strings.Repeat(fmt.Sprintf("v%d,%c,%.7g\n", i, 'a'+i%2, draw(random)), repeats)...)
	}
	return text
}

// truePower runs Welch's test on fresh draws, and returns how often it finds
// the lift at each of some sizes, which must rise.
func truePower(sizes []int, lift float64, runs int, draw func(*rand.Rand) float64) []float64 {
	random, power := rand.New(rand.NewPCG(9, 9)), make([]float64, len(sizes))
	for range runs {
		var a, b stats.Moments
		for i, rows := range sizes {
			for int(a.Count) < rows/2 {
				a.Add(draw(random))
				b.Add((1 + lift) * draw(random))
			}
			if b.Mean-a.Mean > 1.96*math.Sqrt((a.Squares+b.Squares)/a.Count/(a.Count-1)) {
				power[i] += 1 / float64(runs)
			}
		}
	}
	return power
}

func logNormal(sigma float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return math.Exp(sigma * r.NormFloat64()) }
}

func oneIn(n int, draw func(*rand.Rand) float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 {
		if r.IntN(n) > 0 {
			return 0
		}
		return draw(r)
	}
}

func TestPower(t *testing.T) {
	for _, c := range []struct {
		name     string
		lift     float64
		draw     func(*rand.Rand) float64
		promised bool
	}{
		{"log-normal 1", 0.1, logNormal(1), true},
		{"log-normal 1.5", 0.15, logNormal(1.5), true},
		{"90% zeros, log-normal 1", 0.2, oneIn(10, logNormal(1)), true},
		{"log-normal 2", 0.15, logNormal(2), false},
	} {
		if !c.promised && *studyLogs == 1 {
			continue
		}
		var sizes, normal []int
		for seed := range *studyLogs {
			p, err := planOn(t, logOf(uint64(seed), 50000, 1, c.draw), setup{Lift: c.lift})
			if err != nil {
				t.Fatal(err)
			}
			sizes, normal = append(sizes, p.Rows), append(normal, min(p.NormalRows, 3*p.Rows))
		}
		report := func(method string, sizes []int) (median float64) {
			slices.Sort(sizes)
			power := truePower(sizes, c.lift, 1000, c.draw)
			within := len(slices.DeleteFunc(slices.Clone(power), func(p float64) bool { return p < 0.75 || p > 0.9 }))
			t.Logf("%s, %s: median %d rows, power %.2f (%.2f to %.2f), from 75 to 90%% for %d of %d logs",
				c.name, method, sizes[len(sizes)/2], power[len(power)/2], power[0], power[len(power)-1], within, len(power))
			return power[len(power)/2]
		}
		if median := report("plan", sizes); c.promised && (median < 0.75 || median > 0.9) {
			t.Errorf("%s: the power is %.2f", c.name, median)
		}
		if *studyLogs > 1 {
			report("normal formula", normal)
		}
	}
}

// For a light tail the simulation must agree with the textbook, whose sizes are
// (1.96 + 0.84)²·(σ₁² + σ₂²)/δ² an arm. The aim of 82% adds 5%.
func TestLightTailsFollowTheFormula(t *testing.T) {
	normal := func(r *rand.Rand) float64 { return 10 + 5*r.NormFloat64() }
	for _, c := range []struct {
		name    string
		config  setup
		repeats int
		draw    func(*rand.Rand) float64
		want    float64
	}{
		{"normal", setup{Lift: 0.02}, 1, normal, 2 * 7.85 * 25 * (1 + 1.02*1.02) / 0.04},
		{"costs", setup{Lift: 0.1, Minimize: true, Control: "a"}, 1, normal, 2 * 7.85 * 25 * 1.81},
		{"negative", setup{Lift: 0.1}, 1, func(r *rand.Rand) float64 { return -normal(r) }, 2 * 7.85 * 25 * 1.81},
		{"clusters of copies", setup{Lift: 0.1, Clustered: true}, 3, normal, 3 * 2 * 7.85 * 25 * 2.21},
		{"clicks", setup{Lift: 0.5}, 1, oneIn(10, func(*rand.Rand) float64 { return 1 }), 2 * 7.85 * (0.09 + 0.15*0.85) / 0.0025},
	} {
		c.config.PerDay = 100
		p, err := planOn(t, logOf(1, 20000, c.repeats, c.draw), c.config)
		if err != nil || math.Abs(float64(p.Rows)/c.want-1.05) > 0.1 || math.Abs(float64(p.NormalRows)/c.want-1) > 0.06 || p.Days != (p.Rows+99)/100 {
			t.Errorf("%s: got %+v, want about %.0f (%v)", c.name, p, c.want, err)
		}
	}
}

// customers draws spend of which past spend explains so much, on the scale of
// logarithms. Action b multiplies it.
func customers(seed uint64, rows int, explained, noise, gain float64) []byte {
	random, text := rand.New(rand.NewPCG(seed, 6)), []byte("past,age,action,reward\n")
	for range rows {
		past, action := random.NormFloat64(), random.IntN(2)
		spend := math.Exp(explained*past+noise*random.NormFloat64()) * []float64{1, gain}[action]
		text = fmt.Appendf(text, "%.4g,%d,%c,%.5g\n", math.Exp(past), 18+random.IntN(50), 'a'+action, spend)
	}
	return text
}

// Spend has a variance of e^0.89 − 1 times its squared mean, of which past spend leaves e^0.89 − e^0.64.
func TestThePlanCountsWhatTheContextSaves(t *testing.T) {
	p, err := planOn(t, customers(1, 10000, 0.8, 0.5, 1), setup{Lift: 0.05})
	if want := 1 - (math.Exp(0.89)-math.Exp(0.64))/(math.Exp(0.89)-1); err != nil || math.Abs(p.TrafficSaved-want) > 0.07 {
		t.Errorf("got %+v, want a saving of %.2f (%v)", p, want, err)
	}
}

func TestEvaluateFindsThePlannedLift(t *testing.T) {
	if *studyRuns == 0 {
		t.Skip("it is a long study: give -runs")
	}
	const pilots = 10
	for _, c := range []struct{ explained, noise, lift float64 }{{0, 1, 0.15}, {0.8, 0.5, 0.1}, {1, 0.3, 0.12}, {1, 1, 0.25}} {
		found, rows := 0, 0
		for pilot := range pilots {
			p, err := planOn(t, customers(uint64(pilot), 20000, c.explained, c.noise, 1), setup{Lift: c.lift})
			if err != nil {
				t.Fatal(err)
			}
			rows += p.Rows
			for run := range *studyRuns / pilots {
				log := openText(t, customers(uint64(1000*(pilot+1)+run), p.Rows, c.explained, c.noise, 1+c.lift), logs.Options{})
				report, err := analysis.Run(t.Context(), log, analysis.Config{Against: "a"})
				if err != nil {
					t.Fatal(err)
				}
				if report.Recommended != nil {
					found++
				}
			}
		}
		power := float64(found) / float64(*studyRuns)
		t.Logf("%+v: %d rows on average find the lift in %.1f%% of tests", c, rows/pilots, 100*power)
		if power < 0.75 || power > 0.9 {
			t.Error("that is not about four times in five")
		}
	}
}

func TestLogsThatAllowNoPlan(t *testing.T) {
	for want, c := range map[string]struct {
		rows   string
		config setup
	}{
		"not 0":          {"a,0\n", setup{Lift: 0.1}},
		"no size":        {"a,1\na,-1\n", setup{Lift: 0.1}},
		"would take to":  {"a,1\na,0\n", setup{Lift: 2}},
		"more than":      {"a,1\na,5\n", setup{Lift: 1e-12}},
		"must be one of": {"a,1\n", setup{Lift: 0.1, Control: "b"}},
	} {
		if _, err := planOn(t, []byte("action,reward\n"+strings.Repeat(c.rows, 100)), c.config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
