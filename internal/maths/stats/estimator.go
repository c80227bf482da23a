package stats

import "fmt"

// Estimator names a way to estimate a policy's mean reward. Package ope describes them.
type Estimator string

// The estimators.
const (
	IPS      Estimator = "ips"
	SNIPS    Estimator = "snips"
	DM       Estimator = "dm"
	DR       Estimator = "dr"
	CatoniDR Estimator = "catoni-dr"
)

// Check reports a name that is no estimator's.
func (e Estimator) Check() error {
	switch e {
	case IPS, SNIPS, DM, DR, CatoniDR:
		return nil
	}
	return fmt.Errorf("no estimator is named %q: use %s, %s, %s, %s or %s", e, IPS, SNIPS, DM, DR, CatoniDR)
}

// UsesModel reports whether the estimator takes notice of a reward model.
func (e Estimator) UsesModel() bool { return e != IPS && e != SNIPS }

// Outcome is what a row earned, what a model predicted for the logged action,
// and what it predicted for a policy's choice.
type Outcome struct{ Observed, Predicted, Direct float64 }

// Score is a row's part in a policy's value, which is ΣTerm/ΣMass. Noise and
// NoiseMass are the parts of the two that are multiplied by Ratio.
type Score struct {
	Term, Mass, Noise, NoiseMass, Ratio float64
	// Direct is what the model alone would give for Term.
	Direct float64
}

// Score scores a row for a mean, given its importance weight.
func (e Estimator) Score(ratio float64, o Outcome) Score {
	s := Score{Mass: 1, Ratio: ratio, Direct: o.Direct}
	s.Term, s.Noise = e.term(ratio, o)
	if e == SNIPS {
		s.Mass, s.NoiseMass = ratio, ratio
	}
	return s
}

// ScoreRatio scores a row for the ratio of two outcomes' sums.
func (e Estimator) ScoreRatio(ratio float64, numerator, denominator Outcome) Score {
	s := Score{Ratio: ratio}
	s.Term, s.Noise = e.term(ratio, numerator)
	s.Mass, s.NoiseMass = e.term(ratio, denominator)
	return s
}

func (e Estimator) term(ratio float64, o Outcome) (term, noise float64) {
	if !e.UsesModel() {
		return ratio * o.Observed, ratio * o.Observed
	}
	// In this order, the logged policy's term is exactly its reward.
	return o.Direct - ratio*o.Predicted + ratio*o.Observed, ratio * (o.Observed - o.Predicted)
}

// Support is how much of a log bears on a policy.
type Support struct {
	// Played counts the rows with an importance weight that is not 0, Units their
	// units, and NonZero those of them with a reward that is not.
	Rows, Played, Units, NonZero int
	// The sums of the rows' weights, of those times the importance weights, and
	// of that's squares.
	Weight, Ratios, RatioSquares float64
	// Surpluses adds up, for each unit, the square of its part in Ratios − Weight.
	Surpluses float64

	// Of the open unit: that part, and whether it is among Units.
	surplus float64
	counted bool
}

// Add takes in a row.
func (s *Support) Add(weight, ratio, reward float64) {
	s.Rows++
	s.Weight += weight
	s.surplus += weight * (ratio - 1)
	if ratio == 0 {
		return
	}
	s.Played++
	s.Ratios += weight * ratio
	s.RatioSquares += weight * ratio * weight * ratio
	if reward != 0 {
		s.NonZero++
	}
	if !s.counted {
		s.Units, s.counted = s.Units+1, true
	}
}

// EndUnit follows the last row of each unit.
func (s *Support) EndUnit() {
	s.Surpluses, s.surplus, s.counted = s.Surpluses+s.surplus*s.surplus, 0, false
}

// Merge takes in the rows of other.
func (s *Support) Merge(other Support) {
	*s = Support{
		Rows: s.Rows + other.Rows, Played: s.Played + other.Played, Units: s.Units + other.Units, NonZero: s.NonZero + other.NonZero,
		Weight: s.Weight + other.Weight, Ratios: s.Ratios + other.Ratios, RatioSquares: s.RatioSquares + other.RatioSquares,
		Surpluses: s.Surpluses + other.Surpluses,
	}
}

// EffectiveRows is (Σw)²/Σw²: how many rows of the policy's own play would tell as much.
func (s Support) EffectiveRows() float64 {
	if s.RatioSquares == 0 {
		return 0
	}
	return s.Ratios / s.RatioSquares * s.Ratios
}

// MeanRatio is near 1 if the logged probabilities are right, and the log tries
// all that the policy plays.
func (s Support) MeanRatio() float64 { return s.Ratios / s.Weight }
