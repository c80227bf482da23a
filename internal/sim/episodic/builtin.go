package episodic

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/mdp"
)

// Builtin is a world that has a name.
type Builtin struct {
	Name, Summary string
	build         func(seed uint64) *World
}

// Builtins lists the named worlds.
func Builtins() []Builtin {
	return []Builtin{
		{"riverswim", "MDP: a small sure reward downstream, or a hard swim to a large one",
			func(uint64) *World { return RiverSwim(6, 20) }},
		{"low-rank", "MDP: 100 states and 4 actions on 4 features, drawn anew for each seed",
			func(seed uint64) *World { return LowRank(100, seed) }},
	}
}

// Find returns the named world.
func Find(name string) (Builtin, bool) {
	for _, b := range Builtins() {
		if b.Name == name {
			return b, true
		}
	}
	return Builtin{}, false
}

// With returns the world of each seed, under this noise.
func (b Builtin) With(noise Noise) func(seed uint64) *World {
	return func(seed uint64) *World {
		w := b.build(seed)
		w.Noise = noise
		return w
	}
}

// builtinDeviation is the standard deviation of the named worlds' reward noise.
const builtinDeviation = 0.5

// tabular returns the world with a latent state for each state and action.
func tabular(steps int, start []float64, table [][]latent) *World {
	w := &World{Steps: steps, start: start, actions: make([][]mdp.Action, len(table))}
	for _, row := range table {
		w.latent = append(w.latent, row...)
	}
	z := 0
	for s, row := range table {
		for range row {
			w.actions[s] = append(w.actions[s], mdp.Action{Phi: unit(len(w.latent), z)})
			z++
		}
	}
	return w
}

func unit(n, i int) []float64 {
	v := make([]float64, n)
	v[i] = 1
	return v
}

// RiverSwim is a chain of at least two states. Going left always works, and
// earns 0.005 at the start. Going right often fails, and earns 1 at the far end.
func RiverSwim(states, steps int) *World {
	table := make([][]latent, states)
	for s := range table {
		left, right := latent{next: unit(states, max(s-1, 0))}, latent{next: make([]float64, states)}
		switch s {
		case 0:
			left.mean = 0.005
			copy(right.next, []float64{0.4, 0.6})
		case states - 1:
			right.mean = 1
			copy(right.next[s-1:], []float64{0.4, 0.6})
		default:
			copy(right.next[s-1:], []float64{0.05, 0.6, 0.35})
		}
		table[s] = []latent{left, right}
	}
	return tabular(steps, unit(states, 0), table).WithDeviation(builtinDeviation)
}

// Fork is a world of 4 steps. The first offers a reward of 1, or a gamble that is
// worth edge more and has the deviation noisy. The others offer 6 actions, of
// which one is a little better. All but the gamble have the deviation quiet.
func Fork(edge, noisy, quiet float64) *World {
	onward := unit(2, 1)
	table := [][]latent{{{1, quiet, onward}, {1 + edge, noisy, onward}}, slices.Repeat([]latent{{0.7, quiet, onward}}, 6)}
	table[1][0].mean += 0.1
	return tabular(4, unit(2, 0), table)
}

// LowRank is a random world of 4 steps, 4 actions and 4 features. The latent
// rewards are evenly spaced from 0 to 1, and the first state is uniform.
func LowRank(states int, seed uint64) *World {
	const steps, actions, dimension = 4, 4, 4
	rng := rand.New(rand.NewPCG(seed, 1))
	// The higher the power, the more of the mass falls on a few entries.
	distribution := func(n int, power float64) []float64 {
		p := make([]float64, n)
		for i := range p {
			p[i] = math.Pow(rng.ExpFloat64(), power)
		}
		floats.Scale(1/floats.Sum(p), p)
		return p
	}
	w := &World{Steps: steps, start: distribution(states, 0), actions: make([][]mdp.Action, states)}
	for z := range dimension {
		w.latent = append(w.latent, latent{float64(z) / (dimension - 1), builtinDeviation, distribution(states, 6)})
	}
	for s := range w.actions {
		for range actions {
			w.actions[s] = append(w.actions[s], mdp.Action{Phi: distribution(dimension, 2)})
		}
	}
	return w
}
