package catalog_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/core/draw"
)

// horizon is more than any check makes a policy learn.
const horizon = 400

// subject is a policy under test, with a problem that it can learn.
type subject struct {
	label  string
	name   string
	config catalog.Config
	world  world
}

// world makes a round: a context, actions and their mean rewards.
type world func(rng *rand.Rand) (ballast.Features, []ballast.Action, []float64)

// subjects is every policy of the catalog, with each function class and each kind
// of action that it treats differently.
func subjects() (all []subject) {
	for _, info := range catalog.Policies() {
		config := withHorizon(info.Name, catalog.Config{Seed: 7}, horizon)
		if !info.Takes("class") {
			all = append(all, subject{info.Name, info.Name, config, describedWorld})
			continue
		}
		add := func(suffix, class string, w world) {
			config.Class = class
			all = append(all, subject{info.Name + suffix, info.Name, config, w})
		}
		add("", "linear", describedWorld)
		add("-finite", "finite", predictedWorld)
		if info.Name == "catoni-oful-candidates" { // the quickest stands for all four
			add("-kernel", "kernel", namedWorld)
			add("-log-linear", "log-linear", namedWorld)
		}
	}
	for _, name := range []string{"adaoful", "hvt-ucb", "vacb"} {
		all = append(all, subject{name + "-named", name, catalog.Config{Seed: 7, Horizon: horizon}, namedWorld})
	}
	return all
}

// withHorizon adds a horizon, if the policy takes one.
func withHorizon(name string, config catalog.Config, horizon int) catalog.Config {
	if info, _ := catalog.Lookup(name); info.NeedsHorizon() {
		config.Horizon = horizon
	}
	return config
}

// describedWorld has rewards that are linear in the actions' features.
func describedWorld(rng *rand.Rand) (ballast.Features, []ballast.Action, []float64) {
	actions, means := ballast.Actions("a", "b", "c"), make([]float64, 3)
	for i := range actions {
		size, price := rng.Float64()-0.5, rng.Float64()-0.5
		actions[i].Features, means[i] = ballast.Features{"size": size, "price": price}, 0.8*size-0.5*price
	}
	return ballast.Features{"hour": rng.Float64() - 0.5}, actions, means
}

// namedWorld has positive rewards, and actions with nothing but ids.
func namedWorld(rng *rand.Rand) (ballast.Features, []ballast.Action, []float64) {
	hour := 2*rng.Float64() - 1
	return ballast.Features{"hour": hour}, ballast.Actions("a", "b", "c"), []float64{math.Exp(hour), math.Exp(-hour), 0.5}
}

// predictedWorld gives each action the predictions of three models, of which
// one is right.
func predictedWorld(rng *rand.Rand) (ballast.Features, []ballast.Action, []float64) {
	actions, means := ballast.Actions("a", "b", "c"), make([]float64, 3)
	for i := range actions {
		means[i] = rng.Float64() - 0.5
		actions[i].Features = ballast.Features{"right": means[i], "opposite": -means[i], "random": rng.Float64() - 0.5}
	}
	return ballast.Features{"hour": rng.Float64() - 0.5}, actions, means
}

func (s subject) fresh(t *testing.T) ballast.Policy {
	t.Helper()
	return must(catalog.New(s.name, s.config))(t)
}

// taught returns the policy after a few rounds.
func (s subject) taught(t *testing.T) ballast.Policy {
	t.Helper()
	policy := s.fresh(t)
	s.play(t, policy, 0, 30)
	return policy
}

// round is the same for every caller that asks for the same number.
type round struct {
	context ballast.Features
	actions []ballast.Action
	means   []float64
	noise   float64
}

func (s subject) round(number int) (r round) {
	rng := rand.New(rand.NewPCG(1, uint64(number)*0x9e3779b97f4a7c15))
	r.context, r.actions, r.means = s.world(rng)
	r.noise = 0.1 * rng.NormFloat64()
	if s.config.Minimize && s.config.Class == "finite" { // the models predict costs
		for _, action := range r.actions {
			for name, prediction := range action.Features {
				action.Features[name] = -prediction.(float64)
			}
		}
	}
	return r
}

// outcome is the result of a decision in r, as a cost if the subject minimizes.
func (s subject) outcome(r round, d ballast.Decision) ballast.Outcome {
	outcome := d.Outcome(r.means[d.Index] + r.noise)
	outcome.Variance = new(0.01)
	if s.config.Minimize {
		outcome.Reward = -outcome.Reward
	}
	return outcome
}

// play plays the rounds from first up to last, and returns the choices.
func (s subject) play(t *testing.T, policy ballast.Policy, first, last int) (choices []int) {
	t.Helper()
	for number := first; number < last; number++ {
		r := s.round(number)
		policy.(draw.Reseeder).Reseed(s.config.Seed + uint64(number)) // a loaded model has no seed
		d := must(policy.Decide(r.context, r.actions))(t)
		checkDecision(t, d, r.actions)
		if err := policy.Learn(s.outcome(r, d)); err != nil {
			t.Fatalf("round %d: %v", number, err)
		}
		choices = append(choices, d.Index)
	}
	return choices
}

func checkDecision(t *testing.T, d ballast.Decision, actions []ballast.Action) {
	t.Helper()
	sum := 0.0
	for _, p := range d.Probabilities {
		sum += p
		if !(p >= 0) {
			t.Fatalf("probabilities %v", d.Probabilities)
		}
	}
	if len(d.Probabilities) != len(actions) || math.Abs(sum-1) > 1e-9 {
		t.Fatalf("probabilities %v for %d actions", d.Probabilities, len(actions))
	}
	if d.Probability <= 0 || d.Probability != d.Probabilities[d.Index] || d.Action.ID != actions[d.Index].ID {
		t.Fatalf("the decision contradicts itself: %+v", d)
	}
}

func saved(t *testing.T, policy ballast.Policy) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := policy.Save(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
