package linear

import (
	"cmp"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

// weigh gives a sample its σ and τ by equation (2.3), from its width ‖φ‖ in
// the H⁻¹ norm. Heavy-OFUL and Hvt-UCB differ only in σ's floor, and in a τ that
// grows with the round.
func (m *Model) weigh(phi []float64, reward, variance, width float64) robust.Sample {
	o := &m.options
	sample := robust.Sample{X: phi, Y: reward, Sigma: o.Sigma, Tau: math.Inf(1)}
	if o.Sigma == 0 {
		sample.Sigma = max(math.Sqrt(variance), o.SigmaMin, m.sigmaFloor(phi, width))
	}
	if slices.Contains(huber, o.Algorithm) {
		importance := width / (sample.Sigma * math.Sqrt(o.StepSize)) // w
		sample.Tau = m.tau0() * math.Hypot(1, 1/importance) * o.growth(float64(m.rounds+1))
	}
	return sample
}

// sigmaFloor is the part of σ that keeps one sample from counting for too much.
func (m *Model) sigmaFloor(phi []float64, width float64) float64 {
	o, d := &m.options, m.dimension()
	if o.Algorithm == HvtUCB {
		return m.onePassFloor(width)
	}
	if o.Algorithm == HeavyOFUL && o.Theory {
		d = 2 * m.kappa()
	}
	// The proof uses L only as a bound on this round's φ.
	reach := max(o.FeatureNorm, linalg.Norm(phi)) * o.Ball
	return max(width/o.C0, math.Sqrt(reach*width/math.Sqrt(o.C1*d)))
}

// kappa is κ of Theorem 2.1, which bounds log(det H / det λI) at the horizon.
func (m *Model) kappa() float64 {
	o, d := &m.options, m.dimension()
	longest := cmp.Or(o.FeatureNorm, 1) / cmp.Or(o.Sigma, o.SigmaMin)
	return d * math.Log1p(float64(o.Horizon)*longest*longest/(d*o.Ridge*o.StepSize))
}

// tau0 returns τ₀. The theory's is that of Corollary 2.1.
func (m *Model) tau0() float64 {
	switch o := &m.options; {
	case o.Tau0 != 0:
		return o.Tau0
	case o.Theory && o.Algorithm != AdaOFUL:
		return m.heavyTau0()
	case o.Theory:
		return math.Sqrt(max(2*m.kappa(), 4*m.dimension()) / o.confidence(o.Horizon))
	}
	return math.Sqrt(float64(m.activeTerms()))
}

// huberRadius is equation (2.6) without its last term.
func (m *Model) huberRadius() float64 {
	kappa, tau0, confidence := m.kappa(), m.tau0(), m.options.confidence(m.rounds)
	return 32 * (kappa/tau0 + math.Sqrt(kappa*confidence) + tau0*confidence)
}
