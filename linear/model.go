package linear

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/design"
	"github.com/ballast-bandits/ballast/internal/maths/ellipsoid"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
	"github.com/ballast-bandits/ballast/robust"
)

var errOverflow = errors.New("the estimate overflows: rescale the features or the rewards")

// Model is an optimistic linear bandit on vectors. A short vector ends in
// zeros, and a longer one than any before adds coordinates, up to 256. Learn
// must not run at the same time as another method.
type Model struct {
	options  Options // with defaults
	rounds   int
	gram     *linalg.Cholesky // H
	theta    []float64
	moment   []float64       // Σ yφ/σ², for the ridge fits
	samples  []robust.Sample // for the other fits
	kept     int             // bytes of samples
	fittedAt float64         // log(det H / det λI) at the last fit
	fittedOn int             // samples at the last fit
	terms    int             // the most entries other than 0 in any φ
	// elastic lets the ball grow with the estimate, for a θ* of unknown length.
	elastic bool
	// pointwise leaves the practical β to the Policy: see [design.Bonus].
	pointwise bool
}

// NewModel returns a model that has learned nothing.
func NewModel(options Options) (*Model, error) {
	options.Algorithm = cmp.Or(options.Algorithm, AdaOFUL)
	if err := options.validate(); err != nil {
		return nil, err
	}
	return &Model{options: options.withDefaults(), gram: new(linalg.Cholesky)}, nil
}

// Theta returns a copy of the estimate θ.
func (m *Model) Theta() []float64 { return slices.Clone(m.theta) }

// Scores returns, for each action φ, the most that ⟨φ, θ⟩ can be within the
// confidence set, or −⟨φ, θ⟩ when minimizing. Play one of the highest.
func (m *Model) Scores(actions [][]float64) ([]float64, error) {
	score, err := m.scorer(1)
	if err != nil {
		return nil, err
	}
	scores := make([]float64, len(actions))
	for i, phi := range actions {
		if !linalg.Finite(phi) {
			return nil, fmt.Errorf("actions[%d] is not finite", i)
		}
		scores[i] = score(phi)
	}
	return scores, nil
}

// scorer returns line 3's maximum over θ as a function of φ, for a radius of
// optimism·β.
func (m *Model) scorer(optimism float64) (func(phi []float64) float64, error) {
	sign, radius := 1.0, optimism*m.radius()
	if m.options.Minimize {
		sign = -1
	}
	if m.options.Intersect {
		axes, err := m.axes()
		if err != nil {
			return nil, err
		}
		set := ellipsoid.NewInBall(axes, m.options.Ridge, m.theta, radius, m.options.Ball) // (2.2)
		return func(phi []float64) float64 { return set.Support(phi, sign) }, nil
	}
	work := make([]float64, len(m.theta))
	return func(phi []float64) float64 { return sign*m.mean(phi) + radius*m.width(phi, work) }, nil
}

// axes returns the eigenvectors of H.
func (m *Model) axes() (ellipsoid.Axes, error) {
	axes, ok := ellipsoid.NewAxes(m.gram.Matrix(), m.gram.Size(), m.options.Ridge)
	if !ok {
		return axes, errOverflow
	}
	return axes, nil
}

// split returns φ's known coordinates and the length of the others.
func split(phi []float64, known int) (head []float64, tail float64) {
	known = min(known, len(phi))
	return phi[:known], linalg.Norm(phi[known:])
}

func (m *Model) mean(phi []float64) float64 {
	head, _ := split(phi, len(m.theta))
	return linalg.Dot(head, m.theta)
}

// width returns ‖φ‖ in the H⁻¹ norm. On coordinates not yet seen, H is λI.
func (m *Model) width(phi, work []float64) float64 {
	head, tail := split(phi, len(m.theta))
	clear(work[copy(work, head):])
	return math.Hypot(m.gram.InverseNorm(work, work), tail/math.Sqrt(m.options.Ridge))
}

// dimension returns the d of the formulas.
func (m *Model) dimension() float64 { return float64(max(m.options.Dimension, len(m.theta), 1)) }

// activeTerms returns the d of the practical β and τ₀.
func (m *Model) activeTerms() int { return max(m.options.Dimension, m.terms, 1) }

// information returns log(det H / det λI).
func (m *Model) information() float64 {
	return max(0, m.gram.LogDet()-float64(len(m.theta))*math.Log(m.options.Ridge))
}

// radius returns β. For the ridge fits, the theory's is the self-normalised
// bound for noise that is σ-sub-Gaussian.
func (m *Model) radius() float64 {
	o := &m.options
	prior := math.Sqrt(o.Ridge) * o.Ball
	switch {
	case o.Radius != 0:
		return o.Radius
	case m.pointwise:
		return o.growth(float64(m.rounds + 1))
	case !o.Theory:
		return design.Radius(m.activeTerms()) * o.growth(float64(m.rounds+1))
	case o.Algorithm == HeavyOFUL, o.Algorithm == HvtUCB:
		return m.heavyRadius()
	case m.rounds == 0:
		return prior
	case o.Algorithm == AdaOFUL:
		return m.huberRadius() + 5*prior
	case o.Algorithm == TOFU:
		return m.truncatedRadius() + prior
	}
	return math.Sqrt(m.information()-2*math.Log(o.Delta)) + prior
}

// Learn takes in the reward of the action φ, and that reward's variance ν² or
// a bound on it. An error leaves the model as it was. The algorithms that
// keep every sample refuse more once they keep 512 MiB of them.
func (m *Model) Learn(phi []float64, reward, variance float64) error {
	outcome := ballast.Outcome{Action: ballast.Action{ID: "φ"}, Reward: reward, Variance: &variance}
	if err := outcome.Validate(); err != nil {
		return err
	}
	if len(phi) > design.MaxDimension {
		return fmt.Errorf("%d coordinates are more than the limit of %d", len(phi), design.MaxDimension)
	}
	if !linalg.Finite(phi) {
		return errors.New("the action is not finite")
	}
	return m.learn(slices.Clone(phi), reward, variance, 1)
}

// learn is lines 5 to 7, for a sample that counts weight times. It keeps phi.
func (m *Model) learn(phi []float64, reward, variance, weight float64) error {
	if m.kept >= design.MaxHistory {
		return design.ErrHistoryFull
	}
	next := m.grown(len(phi))
	next.terms = max(next.terms, design.Terms(phi))
	if next.elastic {
		next.stretchBall()
	}
	work := make([]float64, len(next.theta))
	sample := next.weigh(phi, reward, variance, next.width(phi, work))
	// k·ℓ(z) with threshold τ is ℓ(√k·z) with threshold √k·τ.
	sample.Sigma /= math.Sqrt(weight)
	sample.Tau *= math.Sqrt(weight)

	clear(work)
	linalg.AddScaled(work, 1/(sample.Sigma*math.Sqrt(m.options.StepSize)), phi)
	if !linalg.Finite(work) || !(sample.Sigma <= math.MaxFloat64 && sample.Tau > 0) {
		return errOverflow
	}
	if next.keepsSamples() {
		next.samples, next.kept = append(next.samples, sample), next.kept+design.SampleBytes(phi)
	} else if m.options.Algorithm != HvtUCB {
		linalg.AddScaled(next.moment, reward/sample.Sigma, work)
	}
	next.gram.Update(work)
	next.rounds++
	if err := next.estimate(sample); err != nil {
		return err
	}
	if !linalg.Finite(next.theta) {
		return errOverflow
	}
	*m = next
	return nil
}

// grown returns a copy to learn on, with at least n coordinates. It shares the
// samples so far, which never change.
func (m *Model) grown(n int) Model {
	next := *m
	added := make([]float64, max(0, n-len(m.theta)))
	next.theta, next.moment = slices.Concat(m.theta, added), slices.Concat(m.moment, added)
	next.gram = m.gram.Clone()
	next.gram.Grow(n, m.options.Ridge)
	return next
}

func (m *Model) keepsSamples() bool { return slices.Contains(keepers, m.options.Algorithm) }

// code writes or reads all but the options.
func (m *Model) code(c *modelfile.Codec) {
	c.Int(&m.rounds)
	m.gram.Code(c)
	c.Floats(&m.theta)
	c.Floats(&m.moment)
	c.Float(&m.fittedAt)
	if c.Version() > 1 {
		c.Int(&m.fittedOn)
		c.Int(&m.terms)
		c.Float(&m.options.Ball)
	}
	d := m.gram.Size()
	c.Require(m.terms >= 0 && m.terms <= d && m.options.Ball > 0, "terms or ball")
	c.Require(m.rounds >= 0 && d <= design.MaxDimension && len(m.theta) == d && len(m.moment) == d, "model size")
	c.Require(linalg.Finite(m.theta) && linalg.Finite(m.moment), "estimate")
	modelfile.Slice(c, &m.samples, func(s *robust.Sample) {
		c.Floats(&s.X)
		c.Float(&s.Y, &s.Sigma, &s.Tau)
		c.Require(len(s.X) <= d && s.Sigma > 0 && s.Tau > 0, "sample")
		if c.Reading() {
			m.kept += design.SampleBytes(s.X)
		}
	})
}
