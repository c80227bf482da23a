package mdp

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

// regression is AdaOFUL's estimator, for a reward (A.1) or its square (A.3).
type regression struct {
	robust.Huber
	tau0         float64
	gram         *linalg.Cholesky
	samples      []robust.Sample
	block        []float64 // where short features are being packed
	coefficients []float64
	growth       float64 // of log det H since the last fit
}

func newRegression(o *Options, ball, tau0 float64) regression {
	return regression{
		Huber: robust.Huber{Ridge: o.Ridge, Ball: ball}, tau0: tau0,
		gram: linalg.NewCholesky(o.Dimension, o.Ridge), coefficients: make([]float64, o.Dimension),
	}
}

// add is lines 21 to 23 without the fit. width is ‖φ‖ in the H⁻¹ norm. It
// returns the growth of log det H.
func (r *regression) add(phi []float64, y, sigma, width float64, work []float64) float64 {
	importance := width / sigma // w
	r.samples = append(r.samples, robust.Sample{X: r.keep(phi), Y: y, Sigma: sigma, Tau: r.tau0 * math.Hypot(1, 1/importance)})
	addOuter(r.gram, phi, sigma, work)
	growth := math.Log1p(importance * importance)
	r.growth += growth
	return growth
}

// keep returns φ as the fit reads it fastest: without trailing zeros and, if it
// is so short that fetching it would cost more than using it, packed beside the
// samples before it.
func (r *regression) keep(phi []float64) []float64 {
	const short, blockSize = 16, 512
	first, span := nonzeroSpan(phi)
	phi = phi[:first+len(span)]
	if len(phi) > short {
		return phi
	}
	if len(r.block)+len(phi) > cap(r.block) {
		r.block = make([]float64, 0, blockSize)
	}
	r.block = append(r.block, phi...)
	return r.block[len(r.block)-len(phi):]
}

// addOuter adds φφᵀ/σ² to gram.
func addOuter(gram *linalg.Cholesky, phi []float64, sigma float64, work []float64) {
	copy(work, phi)
	linalg.Scale(work, 1/sigma)
	gram.Update(work)
}

func (r *regression) fit() error {
	if r.growth == 0 {
		return nil
	}
	coefficients, err := r.Fit(r.samples, r.coefficients)
	if err == nil {
		r.coefficients, r.growth = coefficients, 0
	}
	return err
}
