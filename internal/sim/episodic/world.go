// Package episodic holds finite MDPs whose optimal values are known, and plays
// the agents of package mdp on them with exact regret.
package episodic

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/mdp"
)

// World is a linear MDP in which φ(s, a) is a distribution over d latent
// states. One latent state is drawn for the reward and another for the move, so
// the two are independent and E[R²] is linear in φ, as Assumption 3.1 asks. A
// tabular MDP has a latent state for each pair.
type World struct {
	Steps int
	Noise Noise

	start   []float64      // the distribution of the first state
	actions [][]mdp.Action // by state
	latent  []latent
}

type latent struct {
	mean, deviation float64   // of the reward
	next            []float64 // the distribution of the next state
}

// States returns the number of states.
func (w *World) States() int { return len(w.actions) }

// Dimension returns d.
func (w *World) Dimension() int { return len(w.latent) }

// WithDeviation returns a copy in which every reward's noise has this
// standard deviation.
func (w World) WithDeviation(deviation float64) *World {
	w.latent = slices.Clone(w.latent)
	for z := range w.latent {
		w.latent[z].deviation = deviation
	}
	return &w
}

// perLatent returns f of each latent state. Its dot product with φ is f's mean.
func (w *World) perLatent(f func(latent) float64) []float64 {
	values := make([]float64, len(w.latent))
	for z, l := range w.latent {
		values[z] = f(l)
	}
	return values
}

func (w *World) means() []float64 { return w.perLatent(func(l latent) float64 { return l.mean }) }

func (w *World) meanSquares() []float64 {
	return w.perLatent(func(l latent) float64 { return l.mean*l.mean + l.deviation*l.deviation })
}

// expected returns the mean of values, which are by state, after each latent state.
func (w *World) expected(values []float64) []float64 {
	return w.perLatent(func(l latent) float64 { return linalg.Dot(l.next, values) })
}

// rewardRange returns the least and greatest mean reward, and the greatest
// deviation of the noise.
func (w *World) rewardRange() (low, high, deviation float64) {
	means := w.means()
	return slices.Min(means), slices.Max(means), slices.Max(w.perLatent(func(l latent) float64 { return l.deviation }))
}

// maxDeviation returns 𝒱. The latent means along an episode sum to something
// within a span of Steps·(high − low), so its deviation is at most half that.
func (w *World) maxDeviation() float64 {
	low, high, deviation := w.rewardRange()
	steps := float64(w.Steps)
	return math.Hypot(math.Sqrt(steps)*deviation, steps*(high-low)/2)
}

// rewardDeviation returns σ_R, which counts the draw of the latent state too.
// It is never quite 0, which to an agent would mean unknown.
func (w *World) rewardDeviation() float64 {
	means, meanSquares := w.means(), w.meanSquares()
	variance := 1e-12 * slices.Max(meanSquares)
	for _, action := range slices.Concat(w.actions...) {
		mean := linalg.Dot(action.Phi, means)
		variance = max(variance, linalg.Dot(action.Phi, meanSquares)-mean*mean)
	}
	return math.Sqrt(variance)
}

// Describe completes options with the world's size, and with the bounds that
// they leave at zero. Those come from the rewards alone, which a user could
// know without solving the MDP.
func (w *World) Describe(options mdp.Options, episodes int) mdp.Options {
	_, high, deviation := w.rewardRange()
	options.Steps, options.Dimension = w.Steps, w.Dimension()
	bounds := map[string]float64{"max-value": float64(w.Steps) * high, "max-deviation": w.maxDeviation(), "ball": linalg.Norm(w.means())}
	if options.Theory {
		options.Episodes = episodes
		bounds["ball"] = max(bounds["ball"], linalg.Norm(w.meanSquares()))
		if w.Noise.FiniteFourthMoment() { // √E[R⁴], by Minkowski's inequality
			bounds["square-deviation"] = math.Pow(high+deviation*math.Pow(w.Noise.kurtosis(), 0.25), 2)
		}
	} else {
		bounds["reward-deviation"] = w.rewardDeviation()
	}
	for name, setting := range options.Parameters() {
		*setting = cmp.Or(*setting, bounds[name])
	}
	return options
}

// Environment is a World with a random stream.
type Environment struct {
	*World
	rng   *rand.Rand
	first int // the latest episode's first state
}

// Environment returns w for an agent to play.
func (w *World) Environment(seed uint64) *Environment {
	return &Environment{World: w, rng: rand.New(rand.NewPCG(seed, 2))}
}

// Start draws a first state.
func (e *Environment) Start() int {
	e.first = draw.Pick(e.start, e.rng.Float64())
	return e.first
}

// Actions returns a state's actions, which are the same at every step.
func (w *World) Actions(_, state int) []mdp.Action { return w.actions[state] }

// Step draws a reward and the next state.
func (e *Environment) Step(_, state, action int) (next int, reward float64, done bool) {
	phi := e.actions[state][action].Phi
	paying, moving := e.latent[draw.Pick(phi, e.rng.Float64())], e.latent[draw.Pick(phi, e.rng.Float64())]
	return draw.Pick(moving.next, e.rng.Float64()), paying.mean + paying.deviation*e.Noise.draw(e.rng), false
}
