package catoni

import (
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// model is a differentiable function f(θ, x). A short θ ends in zeros.
type model interface {
	// tangent returns f, and its gradient by θ in a new slice.
	tangent(theta, x []float64) (value float64, gradient []float64)
	on(points [][]float64) surface
}

// surface is a model on a fixed sample, which a search asks many times.
type surface interface {
	values(theta []float64) []float64
	// gradient returns Σ slopesᵢ·∇f(θ, xᵢ).
	gradient(theta, slopes []float64) []float64
}

// link is the model f = g(⟨θ, x⟩), given as g and its slope. nil is g(z) = z.
type link func(index float64) (value, slope float64)

// steepest is the index past which a link is held flat, so that it stays finite.
const steepest = 30

func logistic(index float64) (value, slope float64) {
	value = 1 / (1 + math.Exp(-min(max(index, -steepest), steepest)))
	return value, value * (1 - value)
}

func exponential(unit float64) link {
	return func(index float64) (value, slope float64) {
		value = unit * math.Exp(min(max(index, -steepest), steepest))
		return value, value
	}
}

func (g link) tangent(theta, x []float64) (float64, []float64) {
	index, gradient := linalg.Dot(x[:min(len(x), len(theta))], theta), slices.Clone(x)
	if g == nil {
		return index, gradient
	}
	value, slope := g(index)
	linalg.Scale(gradient, slope)
	return value, gradient
}

func (g link) on(points [][]float64) surface {
	s := linkSurface{link: g, rows: make([][]entry, len(points))}
	var entries []entry
	ends := make([]int, len(points)+1)
	for i, x := range points {
		for place, value := range x {
			if value != 0 {
				entries = append(entries, entry{place, value})
			}
		}
		ends[i+1] = len(entries)
	}
	for i := range s.rows {
		s.rows[i] = entries[ends[i]:ends[i+1]]
	}
	return s
}

// linkSurface leaves out the zeros, which are most of a point made of categories.
type linkSurface struct {
	link link
	rows [][]entry
}

type entry struct {
	place int
	value float64
}

func index(row []entry, theta []float64) (sum float64) {
	for _, e := range row {
		sum += e.value * theta[e.place]
	}
	return sum
}

func (s linkSurface) values(theta []float64) []float64 {
	values := make([]float64, len(s.rows))
	for i, row := range s.rows {
		values[i] = index(row, theta)
	}
	if s.link != nil {
		for i, z := range values {
			values[i], _ = s.link(z)
		}
	}
	return values
}

func (s linkSurface) gradient(theta, slopes []float64) []float64 {
	sum := make([]float64, len(theta))
	for i, row := range s.rows {
		slope := slopes[i]
		if s.link != nil {
			_, steepness := s.link(index(row, theta))
			slope *= steepness
		}
		for _, e := range row {
			sum[e.place] += slope * e.value
		}
	}
	return sum
}
