package linear

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

// heavyTau0 is the theory's τ₀ for Heavy-OFUL and Hvt-UCB:
// √(2κ)·(log 3T)^q / log(2T²/δ)^(1/(1+ε)).
func (m *Model) heavyTau0() float64 {
	o := &m.options
	return math.Sqrt(2*m.kappa()) * o.growth(math.Log(3*float64(o.Horizon))) / math.Pow(o.confidence(o.Horizon), 1/o.MomentOrder)
}

// heavyRadius is the theory's β for Heavy-OFUL and Hvt-UCB.
func (m *Model) heavyRadius() float64 {
	o := &m.options
	noise := m.tau0() * o.confidence(o.Horizon) * o.growth(float64(m.rounds))
	if o.Algorithm == HeavyOFUL {
		return 24*noise + 3*math.Sqrt(o.Ridge)*o.Ball
	}
	return 107*noise + math.Sqrt(o.Ridge*(2+4*o.Ball*o.Ball))
}

// onePassFloor is Hvt-UCB's least σ. It keeps the estimate's own error on a
// sample within the square part of the loss.
func (m *Model) onePassFloor(width float64) float64 {
	o := &m.options
	if !o.Theory {
		return width // as c₀ = 1 gives the others
	}
	return width * math.Sqrt(2*m.radius()/(m.tau0()*math.Sqrt(o.StepSize)*o.growth(float64(m.rounds+1))))
}

// step is Hvt-UCB's update, in O(d²) unless it meets the ball: one step of mirror
// descent on the sample's Huber loss, in the norm of an H that holds the sample.
func (m *Model) step(s robust.Sample) {
	pull := min(max((s.Y-linalg.Dot(s.X, m.theta))/s.Sigma, -s.Tau), s.Tau) / s.Sigma
	move := make([]float64, len(m.theta))
	linalg.AddScaled(move, pull, s.X)
	m.gram.Solve(move)
	linalg.AddScaled(move, 1, m.theta)
	if linalg.Norm(move) <= m.options.Ball {
		m.theta = move
		return
	}
	gradient := make([]float64, len(m.theta))
	linalg.AddScaled(gradient, -pull, s.X)
	new(linalg.Cholesky).StepInBall(move, m.gram.Matrix(), gradient, m.theta, m.options.Ball)
	linalg.AddScaled(m.theta, 1, move)
}
