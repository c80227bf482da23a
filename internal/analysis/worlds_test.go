package analysis

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// csv returns a header and so many rows, each of the cells that draw gives.
func csv(seed uint64, rows int, header string, draw func(*rand.Rand) string) []byte {
	random, text := rand.New(rand.NewPCG(seed, 17)), []byte(header+"\n")
	for range rows {
		text = append(append(text, draw(random)...), '\n')
	}
	return text
}

// logNormal has a mean of 1.
func logNormal(r *rand.Rand, sigma float64) float64 {
	return math.Exp(sigma*r.NormFloat64() - sigma*sigma/2)
}

// openText gives a log that needs no closing, so a long study does not hold them all.
func openText(t testing.TB, text []byte, config *Config) *logs.Log {
	t.Helper()
	if config.Top == 0 {
		config.Top = 10
	}
	log, err := logs.Open([]string{"-"}, logs.Options{Stdin: bytes.NewReader(text), Aside: config.Targets, Metrics: config.Outcomes(), ByUnit: true})
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func withLearner(int) ([]Contender, error) {
	return []Contender{{Name: "default", New: func() (ballast.Policy, error) { return ballast.NewWithOptions(ballast.Options{}) }}}, nil
}

// Report and Policy have helpers for tests.
type (
	Report struct{ *judge.Report }
	Policy struct{ judge.Policy }
)

func run(t testing.TB, text []byte, config Config) *Report {
	t.Helper()
	log := openText(t, text, &config)
	report, err := Run(t.Context(), log, config)
	if err != nil {
		t.Fatal(err)
	}
	return &Report{report}
}

func explain(t testing.TB, text []byte, config Config) *Explanation {
	t.Helper()
	log := openText(t, text, &config)
	explanation, err := Explain(t.Context(), log, config)
	if err != nil {
		t.Fatal(err)
	}
	return explanation
}

func (r *Report) policy(name string) Policy {
	return Policy{r.Policies[slices.IndexFunc(r.Policies, func(p judge.Policy) bool { return p.Name == name })]}
}

func (r *Report) warns(text string) bool {
	return strings.Contains(strings.Join(r.Warnings, "\n"), text)
}

func (p Policy) holds(value float64) bool { return float64(p.Low) <= value && value <= float64(p.High) }

// shop is a randomised experiment on three offers. mean gives an offer's mean
// reward for a visitor, which their income then scales.
func shop(seed uint64, rows int, mean func(action, age int, phone bool) float64, noise func(*rand.Rand) float64) []byte {
	return csv(seed, rows, "age,device,income,visits,region,action,reward", func(r *rand.Rand) string {
		action, age, device, income := r.IntN(3), 18+r.IntN(48), []string{"phone", "tablet", "desktop"}[r.IntN(3)], 0.5+r.Float64()
		reward := income * mean(action, age, device == "phone") * noise(r)
		return fmt.Sprintf("%d,%s,%.3f,%d,r%d,%c,%.6g", age, device, income, r.IntN(20), r.IntN(6), 'a'+action, reward)
	})
}

// olderPreferB doubles b's mean for a third of the visitors. For the rest a is best.
func olderPreferB(action, age int, _ bool) float64 {
	switch {
	case action == 1 && age > 49:
		return 2
	case action == 0 && age <= 49:
		return 1.4
	}
	return 1
}
