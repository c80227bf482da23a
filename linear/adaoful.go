package linear

import (
	"cmp"
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

// weigh gives a sample its σ and τ by equation (2.3), from its width ‖φ‖ in
// the H⁻¹ norm.
func (m *Model) weigh(phi []float64, reward, variance, width float64) robust.Sample {
	o := &m.options
	sample := robust.Sample{X: phi, Y: reward, Sigma: o.Sigma, Tau: math.Inf(1)}
	if o.Sigma == 0 {
		// The proof uses L only as a bound on this round's φ.
		reach := max(o.FeatureNorm, linalg.Norm(phi)) * o.Ball
		sample.Sigma = max(
			math.Sqrt(variance),
			o.SigmaMin,
			width/o.C0,
			math.Sqrt(reach*width/math.Sqrt(o.C1*m.dimension())),
		)
	}
	if o.Algorithm == AdaOFUL {
		importance := width / sample.Sigma // w
		sample.Tau = m.tau0() * math.Hypot(1, 1/importance)
	}
	return sample
}

// kappa is κ of Theorem 2.1, which bounds log(det H / det λI) at the horizon.
func (m *Model) kappa() float64 {
	o, d := &m.options, m.dimension()
	longest := cmp.Or(o.FeatureNorm, 1) / cmp.Or(o.Sigma, o.SigmaMin)
	return d * math.Log1p(float64(o.Horizon)*longest*longest/(d*o.Ridge))
}

// tau0 returns τ₀. The theory's is that of Corollary 2.1.
func (m *Model) tau0() float64 {
	switch o := &m.options; {
	case o.Tau0 != 0:
		return o.Tau0
	case o.Theory:
		return math.Sqrt(max(2*m.kappa(), 4*m.dimension()) / o.confidence(o.Horizon))
	}
	return math.Sqrt(m.dimension())
}

// huberRadius is equation (2.6) without its last term.
func (m *Model) huberRadius() float64 {
	kappa, tau0, confidence := m.kappa(), m.tau0(), m.options.confidence(m.rounds)
	return 32 * (kappa/tau0 + math.Sqrt(kappa*confidence) + tau0*confidence)
}
