package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/linear"
)

var (
	sigmaParams = []string{"variance", "sigma-min", "c0", "c1", "feature-norm", "intersect"}

	adaOFULEntry = linearEntry(linear.AdaOFUL, "optimism on a variance-weighted Huber regression (Li and Sun)",
		slices.Concat(sigmaParams, []string{"tau0", "refit"})...)
	ofulEntry         = linearEntry(linear.OFUL, "optimism on a ridge regression")
	weightedOFULEntry = linearEntry(linear.WeightedOFUL, "optimism on a variance-weighted ridge regression", sigmaParams...)
	tofuEntry         = linearEntry(linear.TOFU, "optimism on a truncated ridge regression", "moment", "refit")
	heavyOFULEntry    = linearEntry(linear.HeavyOFUL, "adaoful for noise whose variance may be infinite (Huang et al.)",
		slices.Concat(sigmaParams, []string{"tau0", "refit", "moment-order"})...)
	hvtUCBEntry = linearEntry(linear.HvtUCB, "heavy-oful in one pass, with no history (Wang et al.)",
		"variance", "sigma-min", "feature-norm", "intersect", "tau0", "moment-order", "step-size")
)

func linearEntry(algorithm linear.Algorithm, summary string, params ...string) entry {
	takes := []string{"constants", "horizon"}
	if algorithm == linear.OFUL {
		takes = takes[:1]
	}
	return entry{
		Info: Info{
			Name: string(algorithm), Summary: summary, Settings: takes,
			Params: append([]string{"ball", "beta", "lambda", "sigma", "delta", "dimension"}, params...),
		},
		build: func(c Config) (ballast.Policy, error) { return newLinear(algorithm, c) },
		load:  loader(linear.Load),
	}
}

func newLinear(algorithm linear.Algorithm, c Config) (ballast.Policy, error) {
	p := c.Params
	for name, value := range p {
		switch {
		case name == "intersect" && value != 0 && value != 1:
			return nil, fmt.Errorf("intersect is %v: it must be 0 or 1", value)
		case name != "intersect" && value <= 0: // to linear, zero would mean the default
			return nil, fmt.Errorf("%s is %v: it must be positive", name, value)
		case name == "dimension" && (value != math.Trunc(value) || value > design.MaxDimension):
			return nil, fmt.Errorf("dimension is %v: it must be a whole number up to %d", value, design.MaxDimension)
		}
	}
	return linear.New(linear.Options{
		Algorithm: algorithm, Seed: c.Seed, Minimize: c.Minimize, Horizon: c.Horizon, Theory: c.Constants == "theory",
		Ball: p["ball"], FeatureNorm: p["feature-norm"], Dimension: int(p["dimension"]), Variance: p["variance"],
		Delta: p["delta"], Ridge: p["lambda"], Radius: p["beta"], Sigma: p["sigma"], SigmaMin: p["sigma-min"],
		C0: p["c0"], C1: p["c1"], Tau0: p["tau0"], Moment: p["moment"], Refit: p["refit"], Intersect: p["intersect"] == 1,
		MomentOrder: p["moment-order"], StepSize: p["step-size"],
	})
}
