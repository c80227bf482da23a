package adjust

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// dot is a linear model's value, where values are the input's on either scale.
func dot(coefficients []float64, slots []uint16, values []float32) float64 {
	sum := coefficients[0]
	for i, slot := range slots {
		sum += coefficients[slot] * float64(values[i])
	}
	return sum
}

func addRow(to []float64, slots []uint16, values []float32, scale float64) {
	to[0] += scale
	for i, slot := range slots {
		to[slot] += scale * float64(values[i])
	}
}

// gram is the upper triangle of Σ weight·xxᵀ.
type gram struct {
	size int
	sums []float64
}

func newGram(size int) gram { return gram{size, make([]float64, size*size)} }

// add relies on the slots rising, but for those whose value is 0.
func (g gram) add(slots []uint16, values []float32, weight float64) {
	addRow(g.sums, slots, values, weight)
	for i, slot := range slots {
		row, scale := g.sums[int(slot)*g.size:], weight*float64(values[i])
		later := values[i:]
		for j, other := range slots[i:] {
			row[other] += scale * float64(later[j])
		}
	}
}

// solver returns what solves the equations with a ridge on all but the intercept.
// Its answer is 0 if rounding has left them without one.
func (g gram) solver(ridge float64) func(right []float64) []float64 {
	matrix := mat.NewSymDense(g.size, slices.Clone(g.sums))
	for i := 1; i < g.size; i++ {
		matrix.SetSym(i, i, matrix.At(i, i)*(1+1e-9)+ridge)
	}
	var factors mat.Cholesky
	solvable := factors.Factorize(matrix)
	return func(right []float64) []float64 {
		answer := make([]float64, g.size)
		if !solvable || factors.SolveVecTo(mat.NewVecDense(g.size, answer), mat.NewVecDense(g.size, right)) != nil {
			clear(answer)
		}
		return answer
	}
}

// fitRidge regresses the outcome, less its mean, on the columns as they are. A
// large customer's past spend predicts their next almost linearly. Each row
// counts inversely to its scale.
func (t *training) fitRidge(scale func(row int) float64) []float64 {
	const ridge = 5 // in rows
	g, right := newGram(t.encoder.Slots), make([]float64, t.encoder.Slots)
	for _, i := range t.own {
		in, weight := &t.rows[i].Input, t.weights[i]/scale(i)
		g.add(in.slots, in.raw, weight)
		addRow(right, in.slots, in.raw, weight*(t.values[i]-t.Mean))
	}
	return g.solver(ridge)(right)
}

// fitLogLink fits value/Mean = exp(a linear function of the logarithms), by
// Poisson's quasi-likelihood, whose estimate is of the mean whatever the noise.
// It takes Newton's steps, and keeps the curvature for as long as they do well.
func (t *training) fitLogLink() []float64 {
	const steps, tolerance = 25, 1e-5
	spread := min(1/(t.Mean*t.Mean), 10) // the variance of value/Mean
	ridge, coefficients := 5*spread, make([]float64, t.encoder.Slots)
	loss, gradient := t.poissonLoss(coefficients, ridge)
	solve := t.curvature(coefficients).solver(ridge)
	for step, length := 1, 1.0; step <= steps; step++ {
		next := floats.AddScaledTo(make([]float64, len(coefficients)), coefficients, -length, solve(gradient))
		nextLoss, nextGradient := t.poissonLoss(next, ridge)
		if !(nextLoss <= loss) {
			length /= 2
			continue
		}
		gain := loss - nextLoss
		coefficients, loss, gradient = next, nextLoss, nextGradient
		if gain <= tolerance*spread*float64(len(t.own)) {
			break
		}
		if length < 1 || step%3 == 0 {
			solve, length = t.curvature(coefficients).solver(ridge), 1
		}
	}
	return coefficients
}

func (t *training) poissonLoss(coefficients []float64, ridge float64) (loss float64, gradient []float64) {
	gradient = floats.ScaleTo(make([]float64, len(coefficients)), ridge, coefficients)
	gradient[0] = 0
	loss = floats.Dot(gradient, coefficients) / 2
	for _, i := range t.own {
		in := &t.rows[i].Input
		link, value := dot(coefficients, in.slots, in.log), max(t.values[i]/t.Mean, 0)
		mean := math.Exp(link)
		loss += t.weights[i] * (mean - value*link)
		addRow(gradient, in.slots, in.log, t.weights[i]*(mean-value))
	}
	return loss, gradient
}

func (t *training) curvature(coefficients []float64) gram {
	g := newGram(len(coefficients))
	for _, i := range t.own {
		in := &t.rows[i].Input
		g.add(in.slots, in.log, t.weights[i]*math.Exp(dot(coefficients, in.slots, in.log)))
	}
	return g
}

// stack returns the weights, none negative and at most 1 in all, with which
// some predictions come closest to their targets. It moves weight between two
// members at a time, of which one may be the member that predicts 0.
func stack(products [][]float64, withTarget []float64) []float64 {
	const sweeps = 200
	size := len(withTarget)
	weights := append(make([]float64, size), 1)
	product := func(i, j int) float64 {
		if i == size || j == size {
			return 0
		}
		return products[i][j]
	}
	slope := func(i int) float64 {
		if i == size {
			return 0
		}
		return withTarget[i] - floats.Dot(products[i], weights[:size])
	}
	for range sweeps {
		for i := range size {
			for j := i + 1; j <= size; j++ {
				if curvature := product(i, i) + product(j, j) - 2*product(i, j); curvature > 0 && curvature < math.Inf(1) {
					moved := min(max((slope(i)-slope(j))/curvature, -weights[i]), weights[j])
					weights[i], weights[j] = weights[i]+moved, weights[j]-moved
				}
			}
		}
	}
	return weights[:size]
}
